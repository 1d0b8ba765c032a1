"""The CPU that one call to an endpoint costs, against other ways to make the same call.

A scripted server in another process answers at once, so only the client's own work is counted.
"""

import asyncio
import statistics
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable
from typing import Any

import aiohttp
import openai

from mathvote import Message
from mathvote.models.backend import Request
from mathvote.models.endpoint import Endpoint
from tests.support import scripted
from tests.support.processes import Service

AT_ONCE, CALLS_EACH, ROUNDS = 16, 20, 5
# As long as a tool's prompt with its worked examples.
MESSAGES = (
    Message("system", "Solve the problem. " * 30),
    *(Message("user", "A problem. " * 15), Message("assistant", "Its work. " * 20)) * 5,
    Message("user", "20 and 22"),
)
IMPORT = "import time, {0}; t = time.process_time(); import {1}; print(time.process_time() - t)"


async def milliseconds_a_call(call: Callable[[], Awaitable[object]]) -> float:
    async def keep_calling() -> None:
        for _ in range(CALLS_EACH):
            await call()

    started = time.process_time()
    await asyncio.gather(*(keep_calling() for _ in range(AT_ONCE)))
    return (time.process_time() - started) * 1_000 / (AT_ONCE * CALLS_EACH)


async def compare(url: str) -> None:
    body: dict[str, Any] = {"model": "m", "messages": [vars(each) for each in MESSAGES]}
    endpoint = Endpoint(url, None, "m", 60, {})
    async with (
        aiohttp.ClientSession() as session,
        openai.AsyncOpenAI(base_url=url, api_key="none") as client,
    ):

        async def bare() -> object:
            async with session.post(f"{url}/chat/completions", json=body) as response:
                return await response.json()

        ways: dict[str, Callable[[], Awaitable[object]]] = {
            "aiohttp alone": bare,
            "mathvote": lambda: endpoint.send(Request(MESSAGES)),
            "openai as it comes": lambda: client.chat.completions.create(**body),
        }
        rounds = [[await milliseconds_a_call(way) for way in ways.values()] for _ in range(ROUNDS)]
    await endpoint.close()
    medians = [statistics.median(each) for each in zip(*rounds, strict=True)]
    print("| Client | CPU for a call | Against aiohttp alone |\n|---|---|---|")
    for name, median in zip(ways, medians, strict=True):
        print(f"| {name} | {median:.2f} ms | {median / medians[0]:.1f} |")


def main() -> None:
    with Service([sys.executable, scripted.__file__, "127.0.0.1", 0]) as server:
        asyncio.run(compare(server.address))
    script = IMPORT.format("mathvote.solver.core, aiohttp", "mathvote.models.endpoint")
    seconds = float(subprocess.check_output([sys.executable, "-c", script]))
    print(f"Loading openai takes {seconds:.2f} s of CPU, once in a process that calls an endpoint.")


if __name__ == "__main__":
    main()
