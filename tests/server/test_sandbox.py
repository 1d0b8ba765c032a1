"""The routes that run a caller's program."""

import asyncio
import json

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
