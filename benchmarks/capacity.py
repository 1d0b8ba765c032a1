"""What one replica serves as its load rises to five times its capacity, and how fast it refuses.

Requests arrive at a fixed rate, whatever becomes of the earlier ones. The model is scripted, and
takes 1 s a call. Each rate is counted over a window that opens once the load is steady.
"""

import sys
import time
from dataclasses import dataclass, field
from functools import partial
from statistics import median
from typing import Any

import grpc

from benchmarks.measures import p99
from benchmarks.service import cpu_seconds
from mathvote_proto import solver_pb2 as pb
from mathvote_proto.solver_pb2_grpc import SolverServiceStub
from tests.support import scripted
from tests.support.processes import Service, eventually, start_executor, start_orchestrator

LEAD_SECONDS, WINDOW_SECONDS = 3, 8
RISING_RATES = (60, 90, 120, 150, 200)
REQUEST = pb.SolveRequest(question="20 and 22")


@dataclass
class Outcomes:
    """The delays of the calls that ended in the window."""

    served: list[float] = field(default_factory=list)
    refused: list[float] = field(default_factory=list)
    others: int = 0


def offer(stub: Any, rate: float, window: float = WINDOW_SECONDS) -> Outcomes:
    outcomes, ended, begun = Outcomes(), [], time.perf_counter()

    def note(started: float, call: Any) -> None:
        now = time.perf_counter()
        if LEAD_SECONDS <= now - begun < LEAD_SECONDS + window:
            if call.code() is grpc.StatusCode.RESOURCE_EXHAUSTED:
                outcomes.refused.append(now - started)
            elif call.code() is grpc.StatusCode.OK and call.result().answer == "42":
                outcomes.served.append(now - started)
            else:
                outcomes.others += 1
        ended.append(now)

    count = int(rate * (LEAD_SECONDS + window))
    for number in range(count):
        due = begun + number / rate  # Delays count from here, even if this process is late.
        time.sleep(max(due - time.perf_counter(), 0))
        stub.Solve.future(REQUEST).add_done_callback(partial(note, due))
    eventually(lambda: len(ended) == count)
    return outcomes


def measure(server: Service) -> None:
    with grpc.insecure_channel(server.address) as channel:
        stub = SolverServiceStub(channel)

        def served(rate: float) -> float:
            before = cpu_seconds(server)
            outcomes = offer(stub, rate)
            cpu = (cpu_seconds(server) - before) / (LEAD_SECONDS + WINDOW_SECONDS)
            refusals = outcomes.refused if len(outcomes.refused) > 1 else [0.0, 0.0]
            print(
                f"| {rate:.0f} | {len(outcomes.served) / WINDOW_SECONDS:.0f} "
                f"| {median(outcomes.served):.2f} s | {len(outcomes.refused) / WINDOW_SECONDS:.0f} "
                f"| {1000 * median(refusals):.0f} ms, {1000 * p99(refusals):.0f} ms "
                f"| {outcomes.others} | {cpu:.0%} |",
                flush=True,
            )
            return len(outcomes.served) / WINDOW_SECONDS

        offer(stub, 10, window=0)
        print("| Offered a second | Served | Median delay | Refused | Median, p99 | Failed | CPU |")
        peak = max(served(float(rate)) for rate in sys.argv[1:] or RISING_RATES)
        print(f"At five times its capacity it serves {served(5 * peak) / peak:.0%} of it")


def main() -> None:
    with (
        Service([sys.executable, scripted.__file__, "127.0.0.1", 0, 1]) as model,
        start_executor() as executor,
        start_orchestrator(model.address, "--executor", executor.address) as server,
    ):
        measure(server)


if __name__ == "__main__":
    main()
