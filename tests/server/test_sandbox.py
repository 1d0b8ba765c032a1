"""The routes that run a caller's program."""

import asyncio
import base64
import json
import uuid

import httpx2
import pytest
import sandbox_fusion as fusion

from mathvote import Client, MathvoteError
from tests.server.protocols import Json
from tests.support.processes import eventually, mathvote


@pytest.mark.parametrize(
    ("code", "more", "outcome"),
    [
        (
            "print(input()[::-1])",
            {"stdin": "abc", "run_timeout": 9e9},
            ("Success", "Finished", 0, "cba\n", ""),
        ),
        ("print(1)\n1 / 0", {}, ("Failed", "Finished", 1, "1\n", "ZeroDivisionError")),
        ("exit('0 solutions')", {}, ("Failed", "Finished", 1, "", "0 solutions")),
        ("result = 'x' * 10**6", {}, ("Success", "Finished", 0, "", "")),
        ("bytes(2 << 30)", {}, ("Failed", "Finished", 1, "", "mathvote")),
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
        run.stderr.rstrip().rpartition("\n")[2].split(":")[0],
    ) == outcome


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ({"language": "cpp"}, "only the language"),
        ({"files": {"a": "no base64!"}}, "base64"),
        ({"fetch_files": ["../a"]}, "inside"),
    ],
)
def test_other_languages_and_bad_files_are_refused(http, more, cause):
    response = http.post("/run_code", json={"code": "", "language": "python"} | more).json()
    assert (response["status"], cause in response["message"]) == ("SandboxError", True)


def test_files_and_lowered_limits_in_sandbox_fusions_protocol(server):
    request = fusion.RunCodeRequest(
        code="open('b', 'wb').write(open('a', 'rb').read()[::-1])",
        language="python",
        run_timeout=60,
        files={"a": base64.b64encode(b"\xff\xfe\xfb").decode(), "none": None},
        fetch_files=["b"],
    )
    response = fusion.run_code(request, server.web, 1)
    assert (response.status, response.files) == ("Success", {"b": "+/7/"})
    assert response.message == "the time limit was lowered from 60 to 30 s"


def test_a_contests_input_passes_and_cut_output_fails(http):
    def run(code, stdin):
        body = {"code": code, "stdin": stdin, "language": "python", "run_timeout": 30}
        return http.post("/run_code", json=body).json()

    stdin = "1234567\n" * (2 << 20)
    whole = run("print(open(0).read(), end='')", stdin)
    assert (whole["status"], whole["run_result"]["stdout"] == stdin) == ("Success", True)
    cut = run("print('x' * (18 << 20))", "")
    assert (cut["status"], cut["run_result"]["return_code"]) == ("Failed", 1)
    assert "cut at 17,825,792 bytes" in cut["run_result"]["stderr"]


def test_nemo_skills_protocol(http):
    name = str(uuid.uuid4())

    def execute(code, **more):
        body = {"generated_code": code, "std_input": "", "timeout": 10, "language": "ipython"}
        body |= {"max_output_characters": 200, "traceback_verbosity": "Plain"} | more
        headers = {"X-Session-ID": name} if body["language"] == "ipython" else {}
        return tuple(http.post("/execute", json=body, headers=headers).json().values())

    assert http.get("/health").status_code == 200
    assert execute("x = 6") == ("completed", "", "", True)
    assert execute("x * 7") == ("completed", "42\n", "", False)
    assert execute("'é' * 900")[:2] == ("completed", f"'{'é' * 199}<output cut>")
    status, _, stderr, _ = execute("y")
    assert (status, stderr.endswith("'y' is not defined\n")) == ("error", True)
    assert execute("while True: pass", timeout=0.2)[0] == "timeout"
    assert execute("x")[::3] == ("error", True)
    assert [http.delete(f"/sessions/{name}").status_code for _ in range(2)] == [200, 404]
    script = execute("print(input())\n1", language="python", std_input="a")
    assert script == ("completed", "a\n", "")
    assert execute("", language="lean4")[:2] == ("error", "")


def test_sessions_and_batches_in_json(http):
    session = http.post("/v1/run", json={"code": "x = 2", "session": "new"}).json()["session"]
    further = {"code": "result = x", "session": session}
    assert http.post("/v1/run", json=further).json()["value"] == "2"
    assert http.delete(f"/v1/sessions/{session}").json() == {"existed": True}
    lost = http.post("/v1/run", json=further)
    assert (lost.status_code, lost.json()["reason"]) == (404, "SESSION_LOST")
    batch = {"code": "print(6 // int(input()))", "inputs": list("2301"), "stop_at_failure": True}
    runs = http.post("/v1/run_many", json=batch).json()["runs"]
    assert [run["stdout"] or run["exception"] for run in runs] == [
        "3\n",
        "2\n",
        "ZeroDivisionError",
    ]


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
            calls = (client.post("/run_code", json=fixed | {"stdin": str(n)}) for n in range(256))
            return [each.json()["run_result"]["stdout"] for each in await asyncio.gather(*calls)]

    assert asyncio.run(burst()) == [f"{n}\n" for n in range(256)]


def test_a_tenant_is_granted_the_sandbox_and_its_time_is_counted(replica, tenants, tmp_path):
    key, file = tenants.add("lab"), f"--tenants={tenants.path}"
    server = replica()
    (tmp_path / "double.py").write_text("result = 2 * int(input())")
    command = ["exec", tmp_path / "double.py", "--stdin=-", "--server", server.address]

    def execute():
        return mathvote(*command, input="21", env={"MATHVOTE_API_KEY": key})

    assert "may not run programs" in execute().stderr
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
