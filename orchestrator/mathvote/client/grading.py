"""`mathvote.grade`: marking in one call, with no model."""

from mathvote.answers.question import Question
from mathvote.domain.results import Grade
from mathvote.marking.marker import mark


def grade(answer: str | float, key: str | float, question: str | None = None) -> Grade:
    """Marks a bare answer or a whole reply against a key."""
    return mark(str(answer), str(key), Question(question or ""))
