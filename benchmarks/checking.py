"""How well the default model refuses damaged questions, and finds the first wrong step.

It takes the first --rows of the reporting rows of each set, or with --develop of the others.
"""

import argparse
import asyncio
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from mathvote import AsyncSolver
from mathvote.evaluation.intervals import wilson
from tests.support.needs import DATA

SETS = {"missing_premise/gsm8k_first300.jsonl": 150, "wrong_working/stepwise.jsonl": 300}


def show(what: str, outcomes: Iterable[object]) -> None:
    found = list(map(bool, outcomes))
    low, high = wilson(sum(found), len(found))
    print(f"{what}: {sum(found)} of {len(found)} ({low:.1%} to {high:.1%})", flush=True)


async def refusing(solver: AsyncSolver, rows: Sequence[dict[str, Any]]) -> None:
    damaged, sound = await asyncio.gather(
        *(
            asyncio.gather(*(solver.solve(row[column]) for row in rows))
            for column in ("insufficient_question", "question")
        )
    )
    show("Damaged questions that get no answer", (each.answer is None for each in damaged))
    show("  and that name a fact", (each.unanswerable_detail for each in damaged))
    show(
        "  that get one, at 0.9 or more", (s.answer and (s.confidence or 0) >= 0.9 for s in damaged)
    )
    show("Sound originals called unanswerable", (each.unanswerable for each in sound))


async def checking(solver: AsyncSolver, rows: Sequence[dict[str, Any]]) -> None:
    async def check_all(workings: Iterable[list[str]]) -> list[Any]:
        """Each working ends in a line that holds only its answer."""
        pairs = zip(rows, workings, strict=True)
        return await asyncio.gather(
            *(solver.check(row["problem"], lines[-1], "\n".join(lines)) for row, lines in pairs)
        )

    wrong = await check_all(row["student_incorrect_solution"] for row in rows)
    print("Wrong workings:", dict(Counter(each.verdict for each in wrong)))
    show("Wrong answers confirmed", (each.verdict == "confirmed" for each in wrong))
    show("A step is named", (each.first_wrong_step for each in wrong))
    steps = zip(wrong, rows, strict=True)
    show(
        "The teachers' step is named",
        (c.first_wrong_step == r["incorrect_index"] + 1 for c, r in steps),
    )
    right = await check_all(row["reference_solution"].splitlines() for row in rows)
    print("Reference solutions:", dict(Counter(each.verdict for each in right)))
    show(
        "A step of a reference solution is called wrong", (each.first_wrong_step for each in right)
    )


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100)
    parser.add_argument("--develop", action="store_true")
    options = parser.parse_args()
    async with AsyncSolver(seed=1, concurrency=32) as solver:
        for measure, (name, kept_for_developing) in zip(
            (refusing, checking), SETS.items(), strict=True
        ):
            rows = list(map(json.loads, (DATA / name).read_bytes().splitlines()))
            part = rows[:kept_for_developing] if options.develop else rows[kept_for_developing:]
            await measure(solver, part[: options.rows])


if __name__ == "__main__":
    asyncio.run(main())
