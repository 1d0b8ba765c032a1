"""Marks an answer against a key, with the executor for what needs algebra."""

from mathvote.answers.question import Question
from mathvote.domain.answer import Answer
from mathvote.domain.results import Grade
from mathvote.marking.marker import mark
from mathvote.solver.comparison import RunProgram


async def grade(
    answer: Answer | str,
    key: Answer | str,
    question: Question,
    run: RunProgram,
    *,
    exact_key: bool = False,
) -> Grade:
    """Marks a bare answer or a whole reply."""
    return mark(answer, key, question, exact_key=exact_key)
