"""A quiet tenant's delay, the event loop's lag and the server's memory, beside each kind of flood.

A flood comes from a process of its own, so that it does not delay the quiet tenant's client.
"""

import asyncio
import json
import multiprocessing
import re
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import aiohttp
import grpc

from benchmarks.measures import MIB, p99
from benchmarks.service import Load
from mathvote.gateway.tenants import Entry, Limits, SandboxLimits, editing
from mathvote_proto import solver_pb2 as pb
from mathvote_proto.solver_pb2_grpc import SolverServiceStub
from tests.support import scripted
from tests.support.processes import Service, start_executor, start_orchestrator

QUIET_RATE, SECONDS, LEAD_SECONDS = 8, 7, 2
SLOW_PROGRAM = "import time; time.sleep(1)"


class Flood(NamedTuple):
    """Callers that each repeat one request at once: to a gRPC method, or else to an HTTP path."""

    callers: int
    target: str
    body: Callable[[], Any]
    limits: Limits = Limits()


def problem() -> pb.SolveRequest:
    return pb.SolveRequest(question="20 and 22")


FLOODS = {
    "problems": Flood(
        160, "Solve", problem, Limits(requests_per_minute=600, concurrent_requests=16)
    ),
    "problems-unlimited": Flood(160, "Solve", problem),
    "programs": Flood(512, "Run", lambda: pb.RunRequest(code="result = 1")),
    "large-programs-grpc": Flood(
        32, "Run", lambda: pb.RunRequest(code=SLOW_PROGRAM, stdin="1\n" * 7 * MIB)
    ),
    "large-programs-http": Flood(
        32, "/v1/run", lambda: {"code": SLOW_PROGRAM, "stdin": "1,\n" * 5 * MIB}
    ),
    "malformed-1-MB": Flood(64, "/v1/chat/completions", lambda: {"messages": [1] * 300_000}),
    "unknown-fields": Flood(64, "/v1/solve", lambda: dict.fromkeys(range(9_000))),
}


def flood(name: str, address: str, web: str, key: str, results: Any) -> None:
    kind, headers = FLOODS[name], {"authorization": f"Bearer {key}"}
    body, outcomes = kind.body(), Counter[str]()

    async def repeat(once: Callable[[], Awaitable[str]]) -> None:
        while True:
            outcomes[await once()] += 1

    async def run() -> None:
        async with (
            grpc.aio.insecure_channel(address) as channel,
            aiohttp.ClientSession(web) as http,
        ):
            is_http = isinstance(body, dict)
            content = json.dumps(body).encode() if is_http else body.SerializeToString()
            method: Any = channel.unary_unary(f"/mathvote.v1.SolverService/{kind.target}")

            async def once() -> str:
                if not is_http:
                    call = method(content, metadata=tuple(headers.items()))
                    return str((await call.code()).name)
                try:
                    async with http.post(kind.target, data=content, headers=headers) as response:
                        return str(response.status)
                except aiohttp.ClientError as error:
                    return type(error).__name__

            results.put("started")
            callers = [asyncio.create_task(repeat(once)) for _ in range(kind.callers)]
            await asyncio.sleep(LEAD_SECONDS + SECONDS + 1)
            for caller in callers:
                caller.cancel()

    asyncio.run(run())
    results.put(dict(outcomes))


def quiet_load(server: Service, key: str, seconds: float) -> Load:
    async def run() -> Load:
        async with grpc.aio.insecure_channel(server.address) as channel:
            load = Load(SolverServiceStub(channel), key)
            await load.at_rate(QUIET_RATE, seconds)
        return load

    return asyncio.run(run())


def lag_buckets(server: Service) -> dict[float, float]:
    pattern = r'mathvote_event_loop_lag_seconds_bucket{le="(.+)"} (.+)'
    return {float(top): float(n) for top, n in re.findall(pattern, server.get("/metrics")[1])}


def longest_lag(before: dict[float, float], after: dict[float, float]) -> float:
    """The top of the histogram's highest bucket that has gained a sample."""
    gained = {top: after[top] - before[top] for top in after}
    return min(top for top, count in gained.items() if count == max(gained.values()))


def peak_mib(server: Service) -> int:
    status = Path(f"/proc/{server.process.pid}/status").read_text("utf-8")
    return int(status.partition("VmHWM:")[2].split()[0]) // 1024


def measure(server: Service, keys: dict[str, str]) -> None:
    quiet_load(server, keys["quiet"], 1)
    alone = quiet_load(server, keys["quiet"], SECONDS).delays
    print(f"Alone, the server has held {peak_mib(server)} MiB at most")
    print("| Flood | Quiet median | p99 | Refused | Longest lag | Peak so far | The flood got |")
    processes = multiprocessing.get_context("spawn")
    for name in sys.argv[1:] or FLOODS:
        results = processes.SimpleQueue()
        process = processes.Process(
            target=flood, args=(name, server.address, server.web, keys[name], results)
        )
        before = lag_buckets(server)
        process.start()
        results.get()
        time.sleep(LEAD_SECONDS)
        beside = quiet_load(server, keys["quiet"], SECONDS)
        outcomes = results.get()
        process.join()
        print(
            f"| {name} | {median(beside.delays) / median(alone):.2f} "
            f"| {p99(beside.delays) / p99(alone):.2f} | {len(beside.refusals)} "
            f"| under {1000 * longest_lag(before, lag_buckets(server)):g} ms "
            f"| {peak_mib(server)} MiB | {outcomes} |",
            flush=True,
        )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        tenants = Path(folder, "tenants.json")
        with editing(tenants, create=True) as file:
            file.tenants["quiet"] = Entry()
            for name, kind in FLOODS.items():
                file.tenants[name] = Entry(limits=kind.limits, sandbox=SandboxLimits())
            keys = {name: file.issue(name) for name in file.tenants}
        flags = ("--tenants", tenants, "--web-listen", "127.0.0.1:0")
        with (
            Service([sys.executable, scripted.__file__, "127.0.0.1", 0, 1]) as model,
            start_executor() as executor,
            start_orchestrator(model.address, "--executor", executor.address, *flags) as server,
        ):
            measure(server, keys)


if __name__ == "__main__":
    main()
