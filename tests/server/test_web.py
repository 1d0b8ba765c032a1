"""What is particular to the web port and to each of its protocols."""

import asyncio
import json
import os
import socket
import ssl
import subprocess
import sys
from dataclasses import asdict

import httpx2
import mcp
import openai
import pytest
import sandbox_fusion as fusion

from mathvote import Client, MathvoteError, Run, Solver
from mathvote.server import schemas
from mathvote.server.settings import ServeSettings
from mathvote.transport import certificates
from mathvote_proto import solver_pb2 as pb
from tests.server.protocols import Json, Mcp
from tests.support.needs import need_programs
from tests.support.processes import ROOT, eventually, mathvote, start_orchestrator
from tests.support.profiles import write_profile
from tests.support.scripted import ScriptedModel

FRIEND = "https://app.example"
ASK = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "20 and 22"}]
WEB = ("--web-listen", "127.0.0.1:0")


@pytest.fixture(scope="module")
def server(executor, tmp_path_factory):
    folder, model = tmp_path_factory.mktemp("web"), ScriptedModel()
    models = {"other": {"profile": str(write_profile(folder / "other.json", "other", weights={}))}}
    flags = ["--executor", executor.address, "--allow-origin", FRIEND, *WEB, "--allow-model=bare"]
    flags += ["--profile", write_profile(folder / "profile.json")]
    with start_orchestrator(
        model.url, *flags, env={"MATHVOTE_MODELS": json.dumps(models)}
    ) as server:
        yield server
    model.close()


@pytest.fixture
def http(server):
    with httpx2.Client(base_url=server.web, trust_env=False, timeout=60) as client:
        yield client


@pytest.fixture
def chat(server):
    with openai.OpenAI(base_url=f"{server.web}/v1", api_key="none", max_retries=0) as client:
        yield client


def test_the_document_describes_what_is_really_sent(http, wiring):
    paths = http.get("/openapi.json").json()["paths"]
    assert {"/v1/solve", "/v1/check", "/v1/run", "/v1/chat/completions", "/run_code"} <= set(paths)
    with Solver(**wiring) as solver:
        check = solver.check("1 and 2", 3).to_dict()
    assert json.loads(schemas.Check(**check).model_dump_json()) == check
    assert schemas.Run.model_fields.keys() == asdict(Run(status="ok")).keys()
    assert set(schemas.Options.model_fields) == set(pb.SolveOptions.DESCRIPTOR.fields_by_name)


def test_attempts_arrive_as_events(http):
    response = http.post(
        "/v1/solve", json={"question": "1 and 2"}, headers={"accept": "text/event-stream"}
    )
    names = [line for line in response.text.splitlines() if line.startswith("event")]
    assert names == ["event: attempt", "event: attempt", "event: solution"]


@pytest.mark.parametrize(
    ("options", "confidence"),
    [
        ({}, 0.953),
        ({"model": "other"}, 0.5),
        ({"model": "bare"}, None),
        ({"priority": "cot"}, None),
        ({"shots": 1}, None),
        ({"profile": "none"}, None),
    ],
)
def test_each_model_has_its_profile_which_steps_aside_for_a_callers_options(
    http, server, options, confidence
):
    body = {"question": "1 and 2", "options": options | {"max_calls": 2}}
    assert http.post("/v1/solve", json=body).json()["confidence"] == confidence
    with Client(server.address) as client:
        assert client.solve("1 and 2", max_calls=2, **options).confidence == confidence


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


def test_a_chat_reply_is_work_that_ends_in_the_answer(chat):
    earlier = [{"role": "user", "content": "1 and 1"}, {"role": "assistant", "content": "2"}]
    reply = chat.chat.completions.create(model="gpt-4o", messages=earlier + ASK, temperature=1)
    content = reply.choices[0].message.content
    assert (
        "    result = 42" in content,
        content.endswith("Confidence: 95%.\nThe answer is 42."),
    ) == (True, True)
    assert (reply.usage.total_tokens, reply.solution["confidence"]) == (220, 0.953)
    *chunks, last = chat.chat.completions.create(
        model="mathvote", messages=ASK, stream=True, stream_options={"include_usage": True}
    )
    streamed = "".join(chunk.choices[0].delta.content or "" for chunk in chunks)
    assert (sorted(streamed), last.usage.total_tokens) == (sorted(content), 220)
    assert [each.id for each in chat.models.list()] == ["mathvote", "bare", "other", "scripted"]
    for limit in ({"stop": ["\n"]}, {"max_tokens": 16}):
        short = chat.chat.completions.create(model="mathvote", messages=ASK, **limit)
        assert short.choices[0].message.content == "The answer is 42."


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        (
            {
                "messages": [
                    {
                        "role": "user",
                        "content": [{"type": "image_url", "image_url": {"url": "data:,"}}],
                    }
                ]
            },
            "no image",
        ),
        ({"tools": [{"type": "function", "function": {"name": "f"}}]}, "call tools"),
        ({"n": 2}, "one choice"),
        ({"response_format": {"type": "json_object"}}, "response format"),
        ({"messages": ASK[:1]}, "no user message"),
    ],
)
def test_a_chat_request_that_cannot_be_honoured_is_refused(chat, request_, cause):
    with pytest.raises(openai.BadRequestError, match=cause) as refused:
        chat.chat.completions.create(**{"model": "mathvote", "messages": ASK} | request_)
    assert refused.value.type == "invalid_request_error"


@pytest.mark.parametrize("over", ["stdio", "http"])
def test_mcp_tools_are_typed_and_report_progress(server, flags, over):
    command = mcp.StdioServerParameters(
        command=sys.executable, args=["-m", "mathvote", "mcp", *flags]
    )
    progress = []

    async def note(done, total, message):
        progress.append(message)

    async def scenario():
        async with mcp.Client(command) if over == "stdio" else Mcp(server).client() as client:
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            assert list(tools["check"].input_schema["properties"]) == [
                "question",
                "answer",
                "working",
            ]
            assert "confidence" in tools["solve"].output_schema["properties"]
            return (
                await client.call_tool("solve", {"question": "20 and 22"}, progress_callback=note),
                await client.call_tool("check", {"question": "20 and 22", "answer": 41}),
                await client.call_tool("run_python", {"code": "result = input()", "stdin": "hi"}),
            )

    solved, checked, ran = (each.structured_content for each in asyncio.run(scenario()))
    assert (solved["answer"], checked["verdict"], ran["value"]) == ("42", "disputed", "hi")
    assert sorted(progress) == ["Solving", "code: 42", "cot: 42"]


@pytest.mark.parametrize(
    ("code", "more", "outcome"),
    [
        (
            "print(input()[::-1])",
            {"stdin": "abc", "run_timeout": 9e9},
            ("Success", "Finished", 0, "cba\n", ""),
        ),
        ("print(1)\n1 / 0", {}, ("Failed", "Finished", 1, "1\n", "ZeroDivisionError")),
        ("raise SystemExit(3)", {}, ("Failed", "Finished", 3, "", "")),
        ("while True: pass", {"run_timeout": 0.2}, ("Failed", "TimeLimitExceeded", None, "", "")),
    ],
)
def test_sandbox_fusions_own_client(server, code, more, outcome):
    response = fusion.run_code(
        fusion.RunCodeRequest(code=code, language="python", **more), server.web, 1
    )
    run = response.run_result
    assert (
        response.status,
        run.status,
        run.return_code,
        run.stdout,
        run.stderr.split(":")[0],
    ) == outcome


@pytest.mark.parametrize(
    ("more", "cause"),
    [({"language": "cpp"}, "only the language"), ({"files": {"a": "YQ=="}}, "no files")],
)
def test_other_languages_and_files_are_refused(http, more, cause):
    response = http.post("/run_code", json={"code": "", "language": "python"} | more).json()
    assert (response["status"], cause in response["message"]) == ("SandboxError", True)


def test_a_burst_as_verl_sends_it_waits_its_turn(server):
    async def burst():
        async with Json(server).http(limits=httpx2.Limits(max_connections=None)) as client:
            fixed = {
                "compile_timeout": 10,
                "run_timeout": 10,
                "memory_limit_MB": 1024,
                "language": "python",
            }
            fixed |= {"code": "print(input())", "files": {}, "fetch_files": []}
            calls = (client.post("/run_code", json=fixed | {"stdin": str(n)}) for n in range(512))
            return [each.json()["run_result"]["stdout"] for each in await asyncio.gather(*calls)]

    assert asyncio.run(burst()) == [f"{n}\n" for n in range(512)]


def test_a_tenant_is_granted_the_sandbox_and_its_time_is_counted(replica, tenants, tmp_path):
    key, file = tenants.add("lab"), f"--tenants={tenants.path}"
    server = replica()
    (tmp_path / "double.py").write_text("result = 2 * int(input())")
    command = ["exec", tmp_path / "double.py", "--stdin=-", "--server", server.address]

    def execute():
        return mathvote(*command, input="21", env={"MATHVOTE_API_KEY": key})

    assert "may not run programs" in execute().stderr
    assert json.loads(tenants.path.read_bytes())["version"] == 1
    mathvote("tenants", "set", "lab", "--sandbox", "--cpu-seconds-per-day=1", file)
    eventually(lambda: execute().stdout == "result = 42\n")
    with (
        Client(server.address, api_key=key) as client,
        pytest.raises(MathvoteError, match="CPU a day"),
    ):
        all(client.run("while True: pass", timeout=3_600).status == "time_limit" for _ in range(50))
    (row,) = json.loads(mathvote("usage", file, "--json").stdout)["usage"]
    assert (row["model"], row["runs"] > 1, 900 <= row["cpu_milliseconds"] < 1_200) == (
        "sandbox",
        True,
        True,
    )
    quota = mathvote("usage", "--server", server.address, "--json", env={"MATHVOTE_API_KEY": key})
    assert json.loads(quota.stdout)["cpu_seconds_per_day"]["left"] == 0
