import os
import shutil
import subprocess
from contextlib import closing

import pytest

from mathvote.executors.tunnel import Tunnel
from tests.containers.harness import container, gvisor_daemon, until_listening
from tests.guards.suite import Suite, assert_guards_hold
from tests.support import images
from tests.support.needs import need
from tests.support.sandbox import Sandbox


def assert_files_work_within_their_limit(sandbox):
    """A front that is not root must still see deleted files, and notice a folder that is shut."""
    code = "import os, pandas, pylab\npylab.plot([1])\npandas.Series([1]).to_csv('a')"
    run = sandbox.run(code, 30, fetch_files=["a"])
    assert (dict(run.files), len(run.figures)) == ({"a": b",0\n0,1\n"}, 1), run.stderr
    code = "import tempfile, time\nkept = [tempfile.TemporaryFile() for _ in 'ab']\n"
    code += "for file in kept: file.truncate(40 << 20)\ntime.sleep(20)"
    assert "passed 64 MiB" in sandbox.run(code, 10).error
    assert "hid its files" in sandbox.run("import os\nos.mkdir('shut', 0o300)").error


def guard(*flags, known_gap=None):
    """Returns the layers that the executor reports."""
    command = ("--listen", "unix:/tmp/socket", *flags)
    with container(images.EXECUTOR, *command, network_mode="none") as started:
        box = until_listening(started)
        beside = ["docker", "exec", "-i", box.id, "python3"]
        assert (
            subprocess.check_output([*beside, "-c", "import os; print(os.getuid())"]) == b"10001\n"
        )
        with closing(Tunnel(box.client.api, box.id, "/tmp/socket")) as tunnel:
            sandbox = Sandbox(tunnel.address)
            with Suite(sandbox, beside) as suite:
                findings = suite.check_all()
            assert_guards_hold({name: each for name, each in findings.items() if name != known_gap})
            run = sandbox.run("import numpy, sympy; result = sympy.solve('2*x - 14')[0]", 30)
            assert run.value.text == "7", run.error
            if sandbox.describe().landlock_abi:
                assert_files_work_within_their_limit(sandbox)
            return list(sandbox.describe().layers)


@pytest.mark.parametrize("flag", ["--landlock", "--no-landlock"])
def test_the_guards_hold_for_an_ordinary_user(flag, sandbox):
    expected = flag == "--landlock" and "landlock" in sandbox.describe().layers
    assert ("landlock" in guard(flag)) == expected


def test_the_guards_hold_under_gvisor(tmp_path_factory, monkeypatch):
    possible = os.geteuid() == 0 and shutil.which("runsc") and shutil.which("dockerd")
    need("docker", possible, "needs runsc, dockerd and root")
    folder = tmp_path_factory.mktemp("gvisor")
    with gvisor_daemon(folder, images.EXECUTOR) as address:
        monkeypatch.setenv("DOCKER_HOST", address)
        # gVisor does not report page tables: see "What remains" in docs/sandbox.md.
        layers = guard(known_gap="hold memory in page tables")
        assert layers == ["rlimits", "no_capabilities", "seccomp"]


def test_the_executors_image_has_nothing_of_the_orchestrators():
    names = ("aiohttp", "docker", "pydantic", "valkey", "onnx", "cryptography", "grpc")
    script = f"import importlib.util as u; print(*[n for n in {names} if u.find_spec(n)])"
    assert (
        images.docker("run", "--rm", "--entrypoint=python3", images.EXECUTOR, "-c", script)
        == "grpc"
    )
