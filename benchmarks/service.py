"""One orchestrator and one executor, with keys, and a scripted model that takes 1 s a call."""

import asyncio
import re
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any

import aiohttp
import grpc
import psutil

from benchmarks.measures import MIB, family
from mathvote.gateway.tenants import Entry, editing
from mathvote_proto import solver_pb2 as pb
from mathvote_proto.solver_pb2_grpc import SolverServiceStub
from tests.support import scripted
from tests.support.processes import Service, start_executor, start_orchestrator

# The longest chain of model calls, in seconds, for a problem on which the tools agree.
CHAIN = {"paper": 2, "adaptive": 1}


@dataclass
class Load:
    """Sends one tenant's requests, and records how they went."""

    stub: Any
    key: str
    strategy: str = "adaptive"
    delays: list[float] = field(default_factory=list)
    refusals: list[float] = field(default_factory=list)
    codes: Counter[str] = field(default_factory=Counter)

    async def once(self) -> None:
        request = pb.SolveRequest(
            question="20 and 22", options=pb.SolveOptions(strategy=self.strategy)
        )
        started = time.perf_counter()
        try:
            response = await self.stub.Solve(
                request, metadata=[("authorization", f"Bearer {self.key}")]
            )
            assert {attempt.answer for attempt in response.attempts} == {"42"}
            self.delays.append(time.perf_counter() - started)
        except grpc.aio.AioRpcError as error:
            self.refusals.append(time.perf_counter() - started)
            self.codes[error.code().name] += 1

    async def by_callers(self, callers: int, each: int) -> float:
        """Returns the requests a second, as each caller sees it. They start spread over 1 s."""

        async def call(place: int) -> float:
            await asyncio.sleep(place / callers)
            started = time.perf_counter()
            for _ in range(each):
                await self.once()
            return each / (time.perf_counter() - started)

        return sum(await asyncio.gather(*map(call, range(callers))))

    async def at_rate(self, rate: float, seconds: float) -> None:
        started = time.perf_counter()
        async with asyncio.TaskGroup() as requests:
            for number in range(int(rate * seconds)):
                await asyncio.sleep(started + number / rate - time.perf_counter())
                requests.create_task(self.once())


@dataclass
class WebLoad(Load):
    """`stub` is an HTTP session, and `route` a path, a body and what is accepted."""

    route: tuple[str, Any, str] = ("", None, "")

    async def once(self) -> None:
        (path, body, accepted), started = self.route, time.perf_counter()
        headers = {"authorization": f"Bearer {self.key}", "accept": accepted}
        async with self.stub.post(path, json=body, headers=headers) as response:
            assert re.search(r'"answer": ?"42"', await response.text())
        self.delays.append(time.perf_counter() - started)


def cpu_seconds(service: Service) -> float:
    return float(sum(sum(each.cpu_times()[:4]) for each in family(service.process.pid)))


async def throughput(stub: Any, keys: dict[str, str], server: Service, executor: Service) -> None:
    await Load(stub, keys["calm"]).by_callers(8, 1)
    for strategy, chain in CHAIN.items():
        alone, many = (Load(stub, keys["calm"], strategy) for _ in range(2))
        await alone.by_callers(1, 5)
        before = cpu_seconds(server), cpu_seconds(executor)
        rate = await many.by_callers(64, 6 // chain)
        ours, theirs = (
            1000 * (cpu_seconds(each) - start) / len(many.delays)
            for each, start in zip((server, executor), before, strict=True)
        )
        print(
            f"{strategy}: one Solve takes {median(alone.delays) / chain:.3f} times its chain\n"
            f"  64 callers: {rate / (64 / chain):.1%} of the ideal, {many.codes.total()} errors\n"
            f"  CPU for a problem: orchestrator {ours:.1f} ms, executor {theirs:.1f} ms"
        )
    process = psutil.Process(server.process.pid)
    first = process.memory_info().rss / MIB
    await Load(stub, keys["calm"]).by_callers(64, 27)
    last = process.memory_info().rss / MIB
    print(
        f"Memory: {first:.0f} MiB, and {last / first:.3f} times that after three times the requests"
    )


async def protocols(server: Service, stub: Any, key: str) -> None:
    """Each through a plain client, so that the figures are the server's."""
    question = "20 and 22"
    call = {"name": "solve", "arguments": {"question": question}}
    chat = {"messages": [{"role": "user", "content": question}]}
    json, events = "application/json", "text/event-stream"
    routes = {
        "JSON": ("/v1/solve", {"question": question}, json),
        "events": ("/v1/solve", {"question": question}, events),
        "OpenAI": ("/v1/chat/completions", chat, json),
        "MCP": (
            "/mcp",
            {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call},
            f"{json}, {events}",
        ),
    }
    async with aiohttp.ClientSession(server.web) as session:
        loads = {"gRPC": Load(stub, key)} | {
            n: WebLoad(session, key, route=r) for n, r in routes.items()
        }
        figures = {}
        for name, load in loads.items():
            await load.by_callers(1, 4)
            figures[name] = delay, rate = median(load.delays), await load.by_callers(64, 5)
            delay_ratio, share = delay / figures["gRPC"][0], rate / figures["gRPC"][1]
            print(f"{name}: {delay_ratio:.3f} times gRPC's delay, {share:.1%} of its throughput")


async def measure(keys: dict[str, str], server: Service, executor: Service) -> None:
    async with grpc.aio.insecure_channel(server.address) as channel:
        stub = SolverServiceStub(channel)
        await throughput(stub, keys, server, executor)
        await protocols(server, stub, keys["calm"])


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        tenants = Path(folder, "tenants.json")
        with editing(tenants, create=True) as file:
            file.tenants["calm"] = Entry()
            keys = {name: file.issue(name) for name in file.tenants}
        with (
            Service([sys.executable, scripted.__file__, "127.0.0.1", 0, 1]) as model,
            start_executor() as executor,
            start_orchestrator(
                model.address,
                "--executor",
                executor.address,
                "--tenants",
                tenants,
                "--web-listen",
                "127.0.0.1:0",
                *sys.argv[1:],
            ) as server,
        ):
            asyncio.run(measure(keys, server, executor))


if __name__ == "__main__":
    main()
