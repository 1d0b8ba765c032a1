"""How well the default model refuses damaged questions, and finds the first wrong step.

It takes the first --rows of the reporting rows of each set, or with --develop of the others.
"""

import argparse
import asyncio
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from benchmarks.working import is_for_tuning, rows_of, show
from mathvote import AsyncSolver

_KEPT_FOR_DEVELOPING = 150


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
    questions = rows_of("missing_premise/gsm8k_first300.jsonl")
    part = slice(_KEPT_FOR_DEVELOPING) if options.develop else slice(_KEPT_FOR_DEVELOPING, None)
    workings = rows_of("wrong_working/stepwise.jsonl")
    workings = [row for row in workings if is_for_tuning(row["problem"]) == options.develop]
    async with AsyncSolver(seed=1, concurrency=32) as solver:
        await refusing(solver, questions[part][: options.rows])
        await checking(solver, workings[: options.rows])


if __name__ == "__main__":
    asyncio.run(main())
