"""Marks an answer against a key, with the executor for what only algebra can settle."""

import asyncio

from mathvote.answers.question import Question
from mathvote.domain.answer import Answer
from mathvote.domain.results import Grade
from mathvote.marking.marker import Marker
from mathvote.solver.comparison import Comparison, RunProgram


async def grade(
    answer: Answer | str,
    key: Answer | str,
    question: Question,
    run: RunProgram,
    *,
    exact_key: bool = False,
) -> Grade:
    """Marks a bare answer or a whole reply, as `marking.marker.mark` does, off the event loop.

    `run` is called only for a sum, an integral or a limit, and may then raise Unavailable.
    """
    marker = Marker(question, exact_key)
    result = await asyncio.to_thread(marker.mark, answer, key)
    if result.verdict != "unsure" or not marker.open_pairs:
        return result
    comparison = Comparison(question, run)
    await comparison.settle(marker.open_pairs)
    marker = Marker(question, exact_key, comparison.agreement.equal)
    return await asyncio.to_thread(marker.mark, answer, key)
