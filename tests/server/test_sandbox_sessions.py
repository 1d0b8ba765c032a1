"""Sessions, batches and figures through the orchestrator, and what a tenant is charged."""

import asyncio
import base64
from contextlib import ExitStack

import pytest

from mathvote import AsyncClient, Client, MathvoteError, Solver
from mathvote.domain.program import Program
from mathvote.executors.client import DEFAULT_LIMITS, ExecutorClient, Remote
from mathvote.executors.replicas import Replicas
from mathvote.gateway.tenants import SandboxLimits, editing
from tests.server.protocols import Mcp
from tests.support.needs import need
from tests.support.processes import eventually, refusing_address, start_executor


@pytest.mark.parametrize("where", ["here", "on a server"])
def test_the_python_api(server, wiring, where):
    with Solver(**wiring) if where == "here" else Client(server.address) as client:
        first = client.run("x = 2", session="new")
        further = client.run("result = x", session=first.session, timeout=60)
        assert (first.new_session, further.value, further.session) == (True, "2", first.session)
        assert further.notices == ("the time limit was lowered from 60 to 30 s",)
        assert client.end_session(first.session)
        with pytest.raises(MathvoteError, match="ended on request") as lost:
            client.run("x", session=first.session)
        assert lost.value.reason == "SESSION_LOST"
        runs = client.run_many("print(6 // int(input()))", list("301"))
        assert [(run.stdout, run.succeeded) for run in runs] == [
            ("2\n", True),
            ("", False),
            ("6\n", True),
        ]
        large = "1234567\n" * (2 << 20)
        assert client.run("print(open(0).read(), end='')", large, timeout=30).stdout == large


def test_an_agent_keeps_variables_and_sees_its_figure(server, sandbox):
    need("guards", sandbox.describe().has_scratch, "needs Landlock")

    async def scenario():
        async with Mcp(server).client() as client:
            code = "import matplotlib.pyplot as plt\nprint(1)"
            first = await client.call_tool("run_python", {"code": code, "session": "new"})
            further = {"code": "plt.plot([1])", "session": first.structured_content["session"]}
            return first, await client.call_tool("run_python", further | {"timeout": 30})

    first, second = asyncio.run(scenario())
    assert (first.is_error, first.structured_content["error"]) == (False, None)
    assert base64.b64decode(second.content[1].data).startswith(b"\x89PNG")


def test_any_replica_finds_a_session_among_several_executors(executor):
    async def scenario(other, dead):
        target = Remote(f"ipv4:{executor.address},{other.address},{dead}")
        one, two = (ExecutorClient(target, None, DEFAULT_LIMITS) for _ in range(2))
        sessions = []
        while len(sessions) < 4 or not other.metric("mathvote_executor_sessions"):
            sessions.append(
                (await one.execute(Program(f"x = {len(sessions)}", session="new"))).session
            )
        further = [Program("result = x", session=session) for session in sessions]
        values = [(await two.execute(program)).value for program in further]
        assert values == [str(number) for number in range(len(sessions))]

        there = other.metric("mathvote_executor_sessions")
        other.process.kill()
        other.process.wait()
        endings = await asyncio.gather(*map(two.execute, further), return_exceptions=True)
        assert [each.reason for each in endings if isinstance(each, Exception)] == [
            "SESSION_LOST"
        ] * int(there)
        await asyncio.gather(one.close(), two.close())

    with ExitStack() as stack:
        other, dead = stack.enter_context(start_executor()), stack.enter_context(refusing_address())
        asyncio.run(scenario(other, dead))


def test_a_name_stands_for_each_of_its_addresses():
    assert "127.0.0.1:7" in asyncio.run(Replicas("dns:///localhost:7", None).addresses())


def test_tenants_are_kept_apart_and_pay_for_processor_time_alone(replica, tenants, executor):
    limits = SandboxLimits(cpu_seconds_per_day=10**6)
    keys = [tenants.add(name, limits) for name in ("owner", "stranger")]
    server = replica("--waiting-mib", 16)

    def waiting():
        return executor.metric("mathvote_executor_queued")

    async def scenario(owner, stranger):
        session = (await owner.run("canary = 1", session="new")).session
        with pytest.raises(MathvoteError, match="are gone"):
            await stranger.run("canary", session=session)
        assert not await stranger.end_session(session)

        flood = "print('x' * (15 << 20))"  # More than this replica can hold.
        with pytest.raises(MathvoteError, match="too large"):
            await owner.run(flood, timeout=30)
        cut = await owner.run(flood, timeout=30, session=session)
        assert (cut.succeeded, cut.session, "left out" in cut.notices[0]) == (False, session, True)

        sleep = "import time\ntime.sleep(30)"
        calls = [asyncio.create_task(stranger.run(sleep, timeout=30)) for _ in range(100)]
        await asyncio.to_thread(eventually, lambda: waiting() > 20)
        await asyncio.sleep(0.5)
        with editing(tenants.path) as file:
            file.tenants["stranger"].keys.clear()
        endings = await asyncio.gather(*calls, return_exceptions=True)
        assert {each.reason for each in endings} == {"API_KEY_INVALID"}
        await asyncio.to_thread(eventually, lambda: not waiting())

    async def with_clients():
        async with (
            AsyncClient(server.address, api_key=keys[0]) as owner,
            AsyncClient(server.address, api_key=keys[1]) as stranger,
        ):
            await scenario(owner, stranger)

    asyncio.run(with_clients())
    charged = [
        entry.get("cpu_seconds", 0)
        for entry in server.entries()
        if entry.get("tenant") == "stranger"
    ]
    assert len(charged) > 100
    assert 0 < sum(charged) < 1
