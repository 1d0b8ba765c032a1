"""Solves the problems of a file that its run folder does not have yet."""

import asyncio
import contextlib
import json
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from importlib import metadata
from typing import Any
from weakref import WeakValueDictionary

from mathvote.answers.agreement import NO_PAIRS
from mathvote.answers.question import Question
from mathvote.domain.errors import Unavailable
from mathvote.jobs.resuming import check_resumable, check_reusable
from mathvote.jobs.solved import Solved
from mathvote.jobs.store import Store
from mathvote.jobs.variants import MAIN, Calibration, Variant
from mathvote.jobs.workers import Ledger, Worker
from mathvote.solver.comparison import Comparison
from mathvote.system.tasks import cancel_all
from mathvote.tables.collection import READING, Problems
from mathvote.tables.rows import Problem
from mathvote.telemetry import progress

_MOST_REMEMBERED = 10_000
# After this many problems in a row that met an outage, a harmless one tells whether all would.
_OUTAGES_IN_A_ROW = 12


@dataclass(frozen=True, kw_only=True)
class Batch:
    """A file to solve.

    Attributes:
        scoring: The facts by which it is scored. They may change when it is run again.
        follows_edits: The file may change between runs, and only new questions are then solved.
    """

    source: Problems
    scoring: dict[str, Any]
    variants: Mapping[str, Variant] = field(default_factory=lambda: {MAIN: Variant()})
    limit: int | None = None
    token_cap: int | None = None
    earlier: Store | None = None
    follows_edits: bool = False


def prepare(batch: Batch, worker: Worker, store: Store) -> None:
    """Reads the whole file into a new run, or checks that the run is the one being resumed."""
    reading = batch.source.identity()
    survey = batch.variants[MAIN]
    surveyed = {"survey": asdict(survey)} if isinstance(survey, Calibration) else {}
    identity = json.loads(json.dumps(worker.identity() | reading | surveyed))
    facts = {"limit": batch.limit, **batch.scoring, **worker.facts()}
    whole = {"settings": identity, "file": batch.source.path.name}
    if batch.earlier:
        check_reusable(batch.earlier, identity, facts)
        facts |= {"reused": True}
    if not store.has_work():
        facts |= whole | {"mathvote": metadata.version("mathvote")}
        store.record(facts, batch.source.problems())
        return
    check_resumable(store, identity, may_differ=READING if batch.follows_edits else ())
    before = store.facts()["settings"]
    if any(before.get(name) != identity.get(name) for name in READING):
        store.record(facts | whole | {"failures": {}}, batch.source.problems())
    else:
        store.record(facts | (whole if any(_pending(batch, store)) else {}))


async def solve_pending(batch: Batch, worker: Worker, store: Store) -> Unavailable | None:
    """Solves and saves each pending problem. Returns the outage that left some, if any did."""
    total = store.count(batch.limit) * len(batch.variants)
    done = total - sum(1 for _ in _pending(batch, store))
    ledger = Ledger(
        store, batch.token_cap, store.tokens_spent(), batch.earlier, batch.follows_edits
    )
    queue = _pending(batch, store)
    prompts = worker.identity().get("prompts")
    outage: Unavailable | None = None
    in_a_row, is_down = 0, False
    failures = _failures(store)

    turns: WeakValueDictionary[object, asyncio.Lock] = WeakValueDictionary()

    async def solve(problem: Problem, variant: str, stale: Solved | None) -> Solved:
        if stale and not (problem.working or stale.wrong_step["first_wrong_step"]):
            solved = replace(stale, is_stale=False)
        else:
            result = await worker.solve(problem, batch.variants[variant], ledger)
            solved = Solved.of(result, NO_PAIRS, prompts)
        comparison = Comparison(Question.of(problem.question), worker.executor.run)
        await comparison.add([problem.expected, *(each.value for each in solved.attempts)])
        return replace(solved, equal=comparison.agreement.equal)

    async def work() -> None:
        nonlocal done, outage, in_a_row, is_down
        for problem, variant, stale in queue:
            try:
                # Rows with one question take turns, so that all but the first find its replies.
                key = problem.question if batch.follows_edits else problem.number
                async with turns.setdefault(key, asyncio.Lock()):
                    store.save_solution(
                        problem.number, variant, await solve(problem, variant, stale)
                    )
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
    pending = _pending(batch, store) if failures else ()
    return sorted({problem.line for problem, *_ in pending if problem.number in failures})


def _failures(store: Store) -> Counter[int]:
    """How often each problem has met an outage."""
    return Counter({int(number): n for number, n in store.facts().get("failures", {}).items()})


def _pending(batch: Batch, store: Store) -> Iterator[tuple[Problem, str, Solved | None]]:
    """The problems and variants still to solve, each with its stale solution if it has one.

    Problems that have failed before come last, so that they cannot hold up the others.
    """
    failures, again = _failures(store), []
    # Variant by variant, so that a model's server can keep each prompt's examples cached.
    for variant in batch.variants:
        for problem, variants in store.problems(batch.limit):
            solved = variants.get(variant)
            if not problem.question or (solved and not solved.is_stale):
                continue
            if problem.number in failures:
                again.append((problem, variant, solved))
            else:
                yield problem, variant, solved
    yield from sorted(again, key=lambda each: failures[each[0].number])
