"""A quiet tenant's delay alone, beside 160 callers that retry at once, and beside bursts of runs.

The flood comes from a process of its own, so that it does not delay the quiet tenant's client.
"""

import asyncio
import multiprocessing
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import grpc

from benchmarks.measures import p99
from benchmarks.service import Load
from mathvote.gateway.tenants import Entry, Limits, SandboxLimits, editing
from mathvote_proto import solver_pb2 as pb
from mathvote_proto.solver_pb2_grpc import SolverServiceStub
from tests.support import scripted
from tests.support.processes import Service, start_executor, start_orchestrator

CALLERS, QUIET_RATE, SECONDS, LEAD_SECONDS = 160, 8, 12, 4
BURST = 512
FLOODERS = {
    "limited": Limits(requests_per_minute=600, concurrent_requests=16),
    "unlimited": Limits(),
    "bursting": Limits(),
}


async def quiet_delays(address: str, key: str, seconds: float) -> Load:
    async with grpc.aio.insecure_channel(address) as channel:
        load = Load(SolverServiceStub(channel), key)
        await load.at_rate(QUIET_RATE, seconds)
    return load


def flood(address: str, key: str) -> None:
    async def retry_at_once(load: Load, until: float) -> None:
        while time.monotonic() < until:
            await load.once()

    async def run() -> None:
        async with grpc.aio.insecure_channel(address) as channel:
            load, until = (
                Load(SolverServiceStub(channel), key),
                time.monotonic() + SECONDS + LEAD_SECONDS,
            )
            await asyncio.gather(*(retry_at_once(load, until) for _ in range(CALLERS)))
        print(f"  the flood: {len(load.delays)} served, {len(load.refusals)} refused", flush=True)

    asyncio.run(run())


def bursts(address: str, key: str) -> None:
    async def run() -> None:
        until, metadata = (
            time.monotonic() + SECONDS + LEAD_SECONDS,
            [("authorization", f"Bearer {key}")],
        )
        async with grpc.aio.insecure_channel(address) as channel:
            stub, request, count = SolverServiceStub(channel), pb.RunRequest(code="result = 1"), 0
            while time.monotonic() < until:  # A refusal would raise.
                count += len(
                    await asyncio.gather(
                        *(stub.Run(request, metadata=metadata) for _ in range(BURST))
                    )
                )
        print(f"  the bursts: {count} programs served, none refused", flush=True)

    asyncio.run(run())


def measure(address: str, keys: dict[str, str]) -> None:
    asyncio.run(quiet_delays(address, keys["quiet"], 1))
    alone = asyncio.run(quiet_delays(address, keys["quiet"], SECONDS)).delays
    for name in FLOODERS:
        process = multiprocessing.get_context("spawn").Process(
            target=bursts if name == "bursting" else flood, args=(address, keys[name])
        )
        process.start()
        time.sleep(LEAD_SECONDS)
        beside = asyncio.run(quiet_delays(address, keys["quiet"], SECONDS))
        print(
            f"Beside the {name} tenant: median {median(beside.delays) / median(alone):.2f} times, "
            f"p99 {p99(beside.delays) / p99(alone):.2f} times, {len(beside.refusals)} refused",
            flush=True,
        )
        process.join()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        tenants = Path(folder, "tenants.json")
        with editing(tenants, create=True) as file:
            file.tenants |= {"quiet": Entry()} | {
                n: Entry(limits=each, sandbox=SandboxLimits()) for n, each in FLOODERS.items()
            }
            keys = {name: file.issue(name) for name in file.tenants}
        with (
            Service([sys.executable, scripted.__file__, "127.0.0.1", 0, 1]) as model,
            start_executor() as executor,
            start_orchestrator(
                model.address, "--executor", executor.address, "--tenants", tenants
            ) as server,
        ):
            measure(server.address, keys)


if __name__ == "__main__":
    main()
