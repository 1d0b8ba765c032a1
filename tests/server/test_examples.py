"""Builds each example, and runs it against the real pair."""

import os
import shutil
import subprocess
import sys

import pytest

from mathvote import Client
from tests.server.harness import Caller
from tests.support.needs import need, need_programs
from tests.support.processes import ROOT, eventually, mathvote, start_orchestrator
from tests.support.scripted import adding

EXAMPLES = ROOT / "examples"
DEBIAN_GO = "/usr/share/gocode"


def build_go(folder):
    need_programs("go", "protoc", "protoc-gen-go", "protoc-gen-go-grpc")
    # Debian's default, version 1.3 of this library, cannot read today's generated code.
    recent = os.path.exists(f"{DEBIAN_GO}/src/github.com/golang/protobuf/proto/registry.go")
    need("programs", recent, "needs Debian's Go libraries: see .ci/install")
    source = shutil.copytree(EXAMPLES / "go", folder / "src/mathvote")
    (folder / "proto").symlink_to(ROOT / "proto")
    env = os.environ | {"GO111MODULE": "off", "GOPATH": f"{folder}:{DEBIAN_GO}"}
    for step in (["generate", "main.go"], ["build", "-o", "client"]):
        subprocess.run(["go", *step], cwd=source, env=env, check=True)
    return source / "client"


def build_rust(folder):
    need_programs("cargo", "protoc")
    target = EXAMPLES / "rust/target"
    subprocess.run(
        ["cargo", "build", "--quiet", "--target-dir", target], cwd=target.parent, check=True
    )
    return target / "debug/mathvote-example"


def find_grpcurl(folder):
    need_programs("grpcurl")
    return EXAMPLES / "grpcurl.sh"


@pytest.mark.timeout(900)
@pytest.mark.parametrize("build", [build_go, build_rust, find_grpcurl])
def test_a_client_uses_tls_and_a_key_and_handles_a_quota(
    build, model, executor, tenants, tls, tmp_path
):
    program = build(tmp_path)
    once, narrow = tenants.add("a", requests_per_minute=1), tenants.add("b", concurrent_requests=1)
    flags = ["--executor", executor.address, "--tenants", tenants.path]
    flags += ["--tls-cert", tls / "server.crt", "--tls-key", tls / "server.key"]
    with start_orchestrator(model.url, *flags) as server:

        def start(key):
            env = os.environ | {"MATHVOTE_SERVER": server.address, "MATHVOTE_API_KEY": key}
            env["MATHVOTE_SERVER_CA"] = str(tls / "ca.crt")
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
            return subprocess.Popen([program, "20 and 22"], env=env, text=True, **pipes)

        answer, complaint = start(once).communicate()
        assert ("42" in answer, "DECISION_UNANIMOUS" in answer) == (True, True), complaint
        refused = start(once)
        assert ("1 requests a minute" in refused.communicate()[1], refused.returncode) == (True, 1)
        if build is not find_grpcurl:
            model.delay, model.calls = 60, []
            holder = Caller(server, narrow, tls / "ca.crt").start()
            eventually(lambda: len(model.calls) == 2)
            model.delay, patient = 0, start(narrow)
            assert "CONCURRENCY_LIMIT: trying again" in patient.stderr.readline()
            holder.cancel()
            assert patient.communicate()[0].startswith("42 ")


def test_an_installed_plugin_joins_the_vote_the_service_and_the_report(model, executor, tmp_path):
    need_programs("uv")
    site = tmp_path / "site"
    install = ["uv", "pip", "install", "--quiet", "--no-deps", "--python", sys.executable]
    subprocess.run([*install, "--target", site, EXAMPLES / "plugin"], check=True)
    model.script = lambda c: "20 + 22" if "one Python expression" in str(c.body) else adding(c)
    flags = ("--executor", executor.address, "--tools", "math,code,cot,expression")
    with start_orchestrator(model.url, *flags, env={"PYTHONPATH": str(site)}) as server:
        with Client(server.address) as client:
            assert client.solve("20 and 22").candidates[0].tools == ("code", "cot", "expression")
        (tmp_path / "in.csv").write_text("question,answer\n20 and 22,42\n")
        mathvote("eval", tmp_path / "in.csv", "--out", tmp_path, "--server", server.address)
    assert '<th scope="row">expression' in (tmp_path / "report.html").read_text("utf-8")
