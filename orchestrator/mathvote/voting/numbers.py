"""Sets the numbers in an attempt's work beside those of the question."""

import itertools
import re
from collections.abc import Iterable
from fractions import Fraction

from mathvote.answers.question import Question
from mathvote.domain.results import Attempt, StepKind

_MOST_READ, _MOST_GIVEN = 4_000, 24
_CALCULATIONS = (StepKind.PROGRAM, StepKind.EQUATION)
_LITERAL = re.compile(r"(?<![\w.])\d{1,15}(?:\.\d{1,15})?(?![\w.])")
_COMMENT = re.compile(r"#.*")
# Small counts, and what converts one everyday unit to another.
_COMMON = {
    *map(Fraction, ("0", "1", "2", "0.5", "0.25", "0.1", "0.05", "0.01", "7", "12", "24", "30")),
    *map(Fraction, ("52", "60", "100", "180", "360", "365", "1000", "3600")),
}


def made_up_numbers(attempt: Attempt, question: Question) -> set[Fraction]:
    """The numbers of a program or a formula that are neither given nor one step from the given."""
    texts = (step.text for step in attempt.work if step.kind in _CALCULATIONS)
    written = _LITERAL.findall(_COMMENT.sub("", "\n".join(texts)[:_MOST_READ]))
    given = {abs(value) for value, _ in question.given if value}
    # A bare result is the model's mental arithmetic, and no fact.
    unknown = (
        set(map(Fraction, written)) - given - _COMMON - {attempt.value and attempt.value.value}
    )
    return unknown - set(_one_step_from(given)) if unknown and len(given) <= _MOST_GIVEN else set()


def _one_step_from(given: set[Fraction]) -> Iterable[Fraction]:
    for one in given:
        yield from (one / 100, 1 + one / 100, 1 - one / 100, 2 * one, one / 2)
        yield from map(Fraction, one.as_integer_ratio())
    for one, other in itertools.permutations(given, 2):
        yield from (one + other, one - other, one * other, one / other)
