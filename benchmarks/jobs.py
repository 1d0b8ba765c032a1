"""Jobs with a scripted model: their growth, their spread over replicas, and their neighbours.

Each part prints a ratio to a baseline of the same run. Name parts to run only those.
"""

import argparse
import contextlib
import itertools
import re
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.measures import MIB, timed
from mathvote.gateway.tenants import Entry, editing
from tests.jobs.batches import Customer, answers_to_sums, sums
from tests.jobs.postgres import Postgres
from tests.server.harness import WEB
from tests.support import scripted
from tests.support.processes import MATHVOTE, Service, start_executor

PATIENCE_SECONDS = 3_600
PLACES_A_REPLICA, ROUNDS = 16, 48
# Long enough for a job to take back all of its places after each call.
RARE_CALL_SECONDS = 2.5


@dataclass
class Bench:
    """What the parts share. Each row makes one model call, so that the job's own cost shows."""

    rows: int
    outage: float
    model_seconds: float
    executor: Any
    tenants: Path
    keys: list[str]

    @contextlib.contextmanager
    def servers(self, count: int, model_seconds: float, *flags: object) -> Iterator[list[Any]]:
        """Fresh servers with a model of their own, whose job engines have started."""
        with contextlib.ExitStack() as stack:
            script = [sys.executable, scripted.__file__, "127.0.0.1", 0, model_seconds]
            model = stack.enter_context(Service(script))
            command = [*MATHVOTE, "serve", "--base-url", model.address, "--model", "scripted", *WEB]
            command += ["--executor", self.executor.address, "--tenants", self.tenants]
            servers = []
            for _ in range(count):
                data = ["--data-dir", stack.enter_context(tempfile.TemporaryDirectory())]
                servers.append(stack.enter_context(Service.start([*command, *data, *flags], None)))
                Customer(servers[-1], self.keys[0]).api.files.list()
            yield servers


def run_job(customer: Any, rows: int, poll_seconds: float = 0.1) -> float:
    """Seconds from the upload to the job's end. Every row must come back once, and right."""
    lines, started = sums(rows), time.perf_counter()
    batch = customer.submit(lines)
    while (batch := customer.api.batches.retrieve(batch.id)).status != "completed":
        assert batch.status != "failed"
        assert time.perf_counter() - started < PATIENCE_SECONDS
        time.sleep(poll_seconds)
    seconds = time.perf_counter() - started
    assert customer.answers(batch) == answers_to_sums(rows)
    return seconds


def peak_mib(server: Any) -> float:
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024


def growth(bench: Bench) -> None:
    figures = []
    for rows in (bench.rows // 10, bench.rows):
        with bench.servers(1, 0) as (server,):
            figures.append((run_job(Customer(server, bench.keys[0]), rows), peak_mib(server)))
        seconds, memory = figures[-1]
        print(f"  {rows:,} rows: {seconds:.1f} s, {rows / seconds:.0f} a second, {memory:.0f} MiB")
    times, memories = (large / small for small, large in zip(*figures, strict=True))
    print(f"Ten times the rows: {times:.1f} times the time, {memories:.2f} times the memory")


def replicas(bench: Bench) -> None:
    rates, rows = [], PLACES_A_REPLICA * ROUNDS
    with Postgres(is_durable=True) as postgres:
        for count in (1, 3):
            flags = ("--job-store", postgres.new_database(), "--job-concurrency", PLACES_A_REPLICA)
            with bench.servers(count, 1, *flags) as servers:
                rates.append(rows / run_job(Customer(servers[0], bench.keys[0]), rows))
            print(f"  {count} of them, with calls of 1 s: {rates[-1]:.1f} rows a second")
    print(f"Three replicas against one: {rates[1] / rates[0]:.2f} times the rows a second")


def neighbours(bench: Bench) -> None:
    with bench.servers(1, bench.model_seconds) as (server,):
        large, small = (Customer(server, key) for key in bench.keys)
        numbers = itertools.count()

        def calls(count: int, gap: float) -> float:
            def call() -> None:
                question = {"question": f"{next(numbers)} and 2"}
                small.api.post("/solve", body=question, cast_to=object)

            delays = []
            for _ in range(count):
                time.sleep(gap)
                delays.append(timed(call))
            return median(delays)

        calls(2, 0)
        steady, rare = calls(15, 0), calls(5, RARE_CALL_SECONDS)
        time.sleep(RARE_CALL_SECONDS)
        alone = median(run_job(small, 10) for _ in range(3))
        batch = large.submit(sums(bench.rows))
        at_once = run_job(small, 10)
        large.when(batch, lambda now: now.request_counts.completed > 100)
        later = max(run_job(small, 10) for _ in range(3))
        print(
            f"Ten rows: {alone:.1f} s alone, {at_once:.1f} s right behind {bench.rows:,}, "
            f"and at most {later:.1f} s while those run"
        )
        for name, before, after in (
            ("Rare calls", rare, calls(5, RARE_CALL_SECONDS)),
            ("Steady calls", steady, calls(15, 0)),
        ):
            slower = after / before - 1
            print(f"{name}: {before:.3f} s alone, {after:.3f} s beside the job ({slower:+.0%})")
        assert large.api.batches.retrieve(batch.id).status == "in_progress", "give more --rows"


def outage(bench: Bench) -> None:
    rows = 1_000
    with (
        Postgres(is_durable=True) as postgres,
        bench.servers(2, 0.2, "--job-store", postgres.new_database()) as servers,
    ):
        customer = Customer(servers[0], bench.keys[0])
        batch = customer.submit(sums(rows))
        done = customer.when(batch, lambda now: now.request_counts.completed > 100)
        postgres.crash()
        time.sleep(bench.outage)
        postgres.start()
        assert done.request_counts
        further = done.request_counts.completed + 300
        wait = timed(lambda: customer.when(batch, lambda b: b.request_counts.completed > further))
        assert customer.answers(customer.ended(batch)) == answers_to_sums(rows)
        charged = sum(server.metric("mathvote_tokens_total") for server in servers) / 110
    print(
        f"The store away for {bench.outage:.0f} s: 300 more rows {wait:.1f} s after its return, "
        f"each of {rows:,} rows once, and {charged:,.0f} calls charged"
    )


def uploads(bench: Bench) -> None:
    count, content = 40, bytes(8 * MIB)
    with bench.servers(1, 0) as (server,), ThreadPoolExecutor(count) as threads:
        customer, idle = Customer(server, bench.keys[0]), peak_mib(server)
        seconds = timed(lambda: list(threads.map(customer.upload, [content] * count)))
        peak = peak_mib(server)
    print(
        f"{count} uploads of {len(content) // MIB} MiB at once, in {seconds:.0f} s: a peak of "
        f"{peak:.0f} MiB, {peak / idle:.2f} times that of the idle server"
    )


PARTS = {part.__name__: part for part in (growth, replicas, neighbours, outage, uploads)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}")
    parser.add_argument("--rows", type=int, default=50_000, help="of the large job")
    parser.add_argument("--outage", type=float, default=30, help="seconds without the store")
    parser.add_argument(
        "--model-seconds", type=float, default=0.5, help="of a call, for neighbours"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, start_executor() as executor:
        with editing(tenants := Path(folder) / "tenants.json", create=True) as file:
            file.tenants = {"large": Entry(), "small": Entry()}
            keys = list(map(file.issue, file.tenants))
        for name in options.parts or PARTS:
            PARTS[name](
                Bench(options.rows, options.outage, options.model_seconds, executor, tenants, keys)
            )


if __name__ == "__main__":
    main()
