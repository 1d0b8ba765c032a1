"""gRPC's `ipv4:` target stands for a name with several addresses. tests/cluster covers DNS."""

import asyncio
from contextlib import ExitStack

from mathvote.executors.client import DEFAULT_LIMITS, ExecutorClient, Remote
from tests.support.processes import eventually, start_executor
from tests.support.sandbox import Sandbox


def test_runs_spread_and_survive_a_full_or_dead_executor():
    async def scenario(executors):
        target = "ipv4:" + ",".join(each.address for each in executors)
        client = ExecutorClient(Remote(target), None, DEFAULT_LIMITS)

        async def values(count):
            return {(await client.run("result = 1")).value for _ in range(count)}

        assert await values(20) == {"1"}
        assert all(each.metric("mathvote_executor_runs_total") >= 5 for each in executors)

        hog = Sandbox(executors[0].address).start("import time; time.sleep(30)", 30)
        eventually(lambda: executors[0].metric("mathvote_executor_running"))
        assert await values(6) == {"1"}
        assert executors[0].metric("mathvote_executor_requests_total", "RESOURCE_EXHAUSTED")
        hog.cancel()
        eventually(lambda: not any(e.metric("mathvote_executor_running") for e in executors))

        def busy():
            return [each for each in executors if each.metric("mathvote_executor_running")]

        slow = asyncio.create_task(client.run("import time; time.sleep(1.5); result = 2"))
        (await asyncio.to_thread(eventually, busy))[0].process.kill()
        assert (await slow).value == "2"
        await client.close()

    with ExitStack() as stack:
        flags = ("--slots", 1, "--queue-size", 0)
        asyncio.run(scenario([stack.enter_context(start_executor(*flags)) for _ in range(2)]))
