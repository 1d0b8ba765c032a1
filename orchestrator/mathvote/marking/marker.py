"""Marks an answer against a key."""

from mathvote.answers.agreement import NO_PAIRS, Agreement, Pairs
from mathvote.answers.near_misses import near_miss
from mathvote.answers.question import Question
from mathvote.answers.reading import read_answer
from mathvote.domain.answer import Answer
from mathvote.domain.results import Grade


def mark(
    answer: Answer | str,
    key: Answer | str,
    question: Question,
    *,
    exact_key: bool = False,
    equal: Pairs = NO_PAIRS,
) -> Grade:
    """Marks a bare answer or a whole reply."""
    given, right = (
        read_answer(each, question) if isinstance(each, str) else each for each in (answer, key)
    )
    if given is None or right is None:
        return Grade(verdict="unsure", reason="unreadable")
    agreement = Agreement(question, equal)
    if agreement.holds(given, right):
        return Grade(verdict="correct")
    return Grade(verdict="incorrect", reason=near_miss(given, right, agreement))
