"""Solves the problems of a file that its run folder does not have yet."""

import asyncio
import contextlib
import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import metadata
from typing import Any

from mathvote.domain.errors import Unavailable
from mathvote.evaluation import paper
from mathvote.evaluation.resuming import check_resumable, check_reusable
from mathvote.evaluation.store import Solved, Store
from mathvote.evaluation.workers import Ledger, Worker
from mathvote.solver.comparison import Comparison
from mathvote.system.tasks import cancel_all
from mathvote.tables.problems import ProblemFile
from mathvote.tables.rows import Problem
from mathvote.telemetry import progress

_MOST_REMEMBERED = 10_000
# After this many problems in a row that met an outage, a harmless one tells whether all would.
_OUTAGES_IN_A_ROW = 12


@dataclass(frozen=True, kw_only=True)
class Batch:
    source: ProblemFile
    priority: str
    min_agreement: int = 1
    limit: int | None = None
    token_cap: int | None = None
    paper_table: bool = False
    earlier: Store | None = None

    @property
    def variants(self) -> dict[str, dict[str, Any]]:
        return paper.VARIANTS if self.paper_table else {paper.MAIN: {}}


def prepare(batch: Batch, worker: Worker, store: Store) -> None:
    """Reads the whole file into a new run, or checks that the run is the one being resumed."""
    identity = json.loads(json.dumps(worker.identity() | batch.source.identity()))
    facts = {"limit": batch.limit, "priority": batch.priority, "paper_table": batch.paper_table}
    facts |= {"min_agreement": batch.min_agreement}
    if batch.earlier:
        check_reusable(batch.earlier, identity)
        facts |= {"reused": True}
    if not store.has_work():
        facts |= {"settings": identity, "file": batch.source.path.name}
        store.record(facts | {"mathvote": metadata.version("mathvote")}, batch.source.problems())
        return
    check_resumable(store, identity)
    if any(_pending(batch, store)):
        facts |= {"settings": identity}
    store.record(facts)


async def solve_pending(batch: Batch, worker: Worker, store: Store) -> Unavailable | None:
    """Returns the outage that left problems pending, if any did."""
    total = store.count(batch.limit) * len(batch.variants)
    done = total - sum(1 for _ in _pending(batch, store))
    ledger = Ledger(store, batch.token_cap, store.tokens_spent(), batch.earlier)
    queue = _pending(batch, store)
    prompts = worker.identity().get("prompts")
    outage: Unavailable | None = None
    in_a_row, is_down = 0, False
    failures = _failures(store)

    async def work() -> None:
        nonlocal done, outage, in_a_row, is_down
        for problem, variant in queue:
            try:
                solution = await worker.solve(problem, batch.variants[variant], ledger)
                comparison = Comparison(problem.question, worker.executor.run)
                await comparison.add([problem.expected, *(a.value for a in solution.attempts)])
                solved = Solved(
                    solution.attempts, solution.seconds, comparison.agreement.equal, prompts
                )
                store.save_solution(problem.number, variant, solved)
            except Unavailable as error:
                in_a_row += 1
                if not error.permanent and len(failures) < _MOST_REMEMBERED:
                    failures[problem.number] += 1
                    with contextlib.suppress(Unavailable):  # The next save reports a full disk.
                        store.record({"failures": failures})
                outage = outage if outage and outage.permanent else error
            else:
                done, in_a_row = done + 1, 0
                report(done)
            # Nothing is cancelled: a call in flight is paid for, so its reply is worth keeping.
            if in_a_row >= _OUTAGES_IN_A_ROW and not (is_down or (outage and outage.permanent)):
                in_a_row = 0
                is_down = not await worker.still_works()
            if is_down or (outage and outage.permanent):
                return

    if done < total:
        with progress.track("Solving", total) as report:
            report(done)
            tasks = [asyncio.create_task(work()) for _ in range(worker.concurrency)]
            try:
                await asyncio.gather(*tasks)
            finally:
                await cancel_all(tasks)
    return outage


def failed_rows(batch: Batch, store: Store) -> list[int]:
    """The file's rows that are pending although they were tried."""
    failures = _failures(store)
    return (
        sorted({p.line for p, _ in _pending(batch, store) if p.number in failures})
        if failures
        else []
    )


def _failures(store: Store) -> Counter[int]:
    """How often each problem has met an outage."""
    return Counter({int(number): n for number, n in store.facts().get("failures", {}).items()})


def _pending(batch: Batch, store: Store) -> Iterator[tuple[Problem, str]]:
    """Problems that have failed before come last, so that they cannot hold up the others."""
    failures, again = _failures(store), []
    # Variant by variant, so that a model's server can keep each prompt's examples cached.
    for variant in batch.variants:
        for problem, solved in store.problems(batch.limit):
            if variant not in solved and problem.number in failures:
                again.append((problem, variant))
            elif variant not in solved:
                yield problem, variant
    yield from sorted(again, key=lambda each: failures[each[0].number])
