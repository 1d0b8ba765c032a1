"""What is particular to the web port."""

import asyncio
import os
import socket
import ssl
import subprocess

import pytest

from mathvote.server.settings import ServeSettings
from mathvote.transport import certificates
from tests.server.harness import FRIEND, WEB
from tests.server.protocols import Json
from tests.support.needs import need_programs
from tests.support.processes import ROOT, eventually, mathvote, start_orchestrator


@pytest.mark.parametrize(
    ("path", "content", "status", "cause"),
    [
        ("/v1/solve", b"{", 400, "JSON object"),
        ("/v1/solve", b"\xff\xfe{", 400, "JSON object"),
        ("/v1/solve", b"[" * 100_000, 400, "JSON object"),
        ("/v1/solve", b'{"question": 5}', 400, "question is wrong"),
        ("/v1/solve", b'{"question": "\\ud800"}', 400, "nicode"),
        ("/v1/solve", b'{"question": "1", "options": {"shot": 1}}', 400, "options.shot"),
        ("/v1/solve", b'{"question": "1", "options": {"profile": "/etc/x"}}', 400, "offers: none"),
        ("/v1/solve", b'{"question": "1", "options": {"escalate_to": "dear"}}', 400, "offers"),
        (
            "/v1/solve",
            b'{"question": "1", "options": {"shots": 1, "min_confidence": 0.5}}',
            400,
            "profile",
        ),
        ("/v1/run", b'{"code": "", "timeout": -1}', 400, "time limit"),
        ("/v1/solve", b" " * (2**20 + 1), 413, "1 MiB"),
        ("/v1/nothing", b"{}", 404, "no such route"),
        ("/", b"{}", 405, "no such route"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_gets_its_status_and_cause(http, path, content, status, cause):
    response = http.post(path, content=content)
    assert (response.status_code, cause in response.json()["error"]) == (status, True), (
        response.text
    )


@pytest.mark.parametrize("path", ["/v1/solve", "/v1/chat/completions", "/mcp", "/run_code"])
@pytest.mark.parametrize(
    "headers",
    [{"host": "rebound.example"}, {"origin": "https://other.example"}, {"origin": "null"}],
)
def test_without_keys_another_site_is_refused(http, path, headers):
    response = http.post(path, json={"question": "1 and 2"}, headers=headers)
    assert (response.status_code, "access-control-allow-origin" in response.headers) == (403, False)


def test_only_a_listed_site_gets_cors(http):
    for origin, allowed in ((FRIEND, FRIEND), ("https://other.example", None)):
        asking = {"origin": origin, "access-control-request-method": "POST"}
        assert (
            http.options("/v1/solve", headers=asking).headers.get("access-control-allow-origin")
            == allowed
        )
    response = http.post("/v1/solve", json={"question": "1 and 2"}, headers={"origin": FRIEND})
    assert (response.json()["answer"], response.headers["access-control-allow-origin"]) == (
        "3",
        FRIEND,
    )


def test_a_slow_caller_is_dropped(server):
    host, port = server.web.removeprefix("http://").split(":")
    with socket.create_connection((host, port), 60) as slow:
        slow.sendall(b"POST /v1/solve HTTP/1.1\r\n")
        assert slow.recv(1) == b""


def test_beyond_loopback_it_needs_tls_and_keys_and_the_sandbox_its_flag(flags):
    assert (
        "reachable from other machines"
        in mathvote("serve", "--web-listen=0.0.0.0:0", *flags).stderr
    )
    exposed = {"web_listen": "0.0.0.0:0", "insecure": True}
    cases = ({}, exposed, exposed | {"open_sandbox": True}, {"open_sandbox": False})
    assert [ServeSettings(**each).anyone_may_run for each in cases] == [True, False, True, False]


def test_retry_after_a_renewed_certificate_and_the_examples(model, executor, tenants, tls):
    need_programs("curl", "node")
    once, free = tenants.add("a", requests_per_minute=1), tenants.add("b")
    flags = ["--executor", executor.address, "--tenants", tenants.path, *WEB]
    flags += ["--tls-cert", tls / "server.crt", "--tls-key", tls / "server.key"]
    with start_orchestrator(model.url, *flags) as server:
        env = os.environ | {"MATHVOTE_URL": server.web, "MATHVOTE_API_KEY": free}
        env |= dict.fromkeys(("CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"), str(tls / "ca.crt"))
        for example, shown in (
            (["sh", "curl.sh"], '"answer": "42"'),
            (["node", "solve.mjs"], "cot: 42"),
        ):
            done = subprocess.run(
                [*example, "20 and 22"],
                cwd=ROOT / "examples",
                env=env,
                capture_output=True,
                text=True,
            )
            assert shown in done.stdout, done.stderr

        async def twice():
            async with Json(server, once, tls / "ca.crt").http() as client:
                return [await client.post("/v1/solve", json={"question": "1"}) for _ in range(2)][1]

        refused = asyncio.run(twice())
        assert (refused.status_code, 0 < int(refused.headers["retry-after"]) <= 60) == (429, True)
        address = ("127.0.0.1", int(server.web.rpartition(":")[2]))
        before = ssl.get_server_certificate(address)
        certificates.write_all(tls, [], [], 2)
        eventually(lambda: ssl.get_server_certificate(address) != before)
