"""What a solved problem costs beside the first release, and what is served under overload."""

import asyncio
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import grpc

from benchmarks.service import Load, cpu_seconds
from mathvote_proto.solver_pb2_grpc import SolverServiceStub
from tests.compatibility.versions import RELEASES, TODAY, Version, released
from tests.support import scripted
from tests.support.processes import Service, start_executor, start_orchestrator

SECONDS = 6
RISING_RATES = (100, 125, 150, 200)


@contextmanager
def pair(version: Version, url: str) -> Iterator[tuple[Service, Service]]:
    with (
        start_executor(env=version.environment) as executor,
        start_orchestrator(url, "--executor", executor.address, env=version.environment) as server,
    ):
        yield server, executor


async def cpu_for_a_problem(services: tuple[Service, Service]) -> list[float]:
    """Milliseconds in each service, with 40 callers."""
    async with grpc.aio.insecure_channel(services[0].address) as channel:
        await Load(SolverServiceStub(channel), "").by_callers(8, 1)
        load, before = Load(SolverServiceStub(channel), ""), list(map(cpu_seconds, services))
        await load.by_callers(40, SECONDS)
    spent = (cpu_seconds(each) - start for each, start in zip(services, before, strict=True))
    return [1000 * seconds / len(load.delays) for seconds in spent]


async def overload(server: Service) -> None:
    async def served(rate: float) -> float:
        async with grpc.aio.insecure_channel(server.address) as channel:
            load, started = Load(SolverServiceStub(channel), ""), asyncio.get_running_loop().time()
            await load.at_rate(rate, SECONDS)
            # The last request begins a model call's time before the end.
            seconds = max(asyncio.get_running_loop().time() - started - 1.5, SECONDS)
        print(
            f"Offered {rate:.0f} a second: served {len(load.delays) / seconds:.0f}, "
            f"in a median of {median(load.delays):.2f} s; refused {dict(load.codes)}"
        )
        return len(load.delays) / seconds

    peak = max([await served(rate) for rate in RISING_RATES])
    print(f"At five times the saturating load: {await served(5 * peak) / peak:.0%} of the peak")


def main() -> None:
    command = [sys.executable, scripted.__file__, "127.0.0.1", 0, 1]
    with tempfile.TemporaryDirectory() as folder, Service(command) as model:
        totals = []
        for name, version in (("release", released(RELEASES[0], Path(folder))), ("today", TODAY)):
            with pair(version, model.address) as services:
                server, executor = asyncio.run(cpu_for_a_problem(services))
                totals.append(server + executor)
                print(f"{name}: orchestrator {server:.1f} ms, executor {executor:.1f} ms")
                if version is TODAY:
                    print(f"CPU for a problem: {totals[1] / totals[0]:.2f} times the release's")
                    asyncio.run(overload(services[0]))


if __name__ == "__main__":
    main()
