"""Writes an answer for people to read."""

from collections.abc import Iterable

from mathvote.answers import values
from mathvote.answers.question import Question
from mathvote.domain.answer import Answer

with_unit, written_in_full = values.with_unit, values.written_in_full


def display(answer: Answer, question: Question, others: Iterable[Answer | None] = ()) -> str:
    """The answer in the form that the question asks for, or else as the tools wrote it."""
    return with_unit(answer)
