"""What can be seen in an attempt and in an answer, before any profile says what it is worth."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from mathvote.answers.question import Question
from mathvote.domain.answer import Answer
from mathvote.domain.results import Attempt, Cause, StepKind
from mathvote.voting.features import Kind
from mathvote.voting.numbers import made_up_numbers
from mathvote.voting.profile_keys import CallKey
from mathvote.voting.sources import Call, Turn

_CARRIES_MEANING = re.compile(r"[\d*/+]|(?<![a-z])-")
_HAS_DECIMAL = re.compile(r"\d,\d\d?\b|\d\.\d")
_HAS_FRACTION = re.compile(rf"{_HAS_DECIMAL.pattern}|\d/\d\d?\b|%|[¼-¾⅐-⅞]")
# A subtraction written out, algebra, or a scale that runs below zero.
_INVITES_NEGATIVE = re.compile(
    r"(?<![^\W\d])[-−–] ?[\d(]|[=°]|minus|negativ|below|temperat|balance|net change|integer", re.I
)
_PLACES = 3


def surprisal(tokens: Iterable[tuple[str, float]]) -> float:
    """Minus the log probability of a reply's numbers and signs. Its wording tells far less."""
    return -sum(max(chance, -20) for text, chance in tokens if _CARRIES_MEANING.search(text))


@dataclass(frozen=True)
class Observation:
    """One attempt, without its answer and its text.

    Attributes:
        cause: Why it failed, if it did.
        doubt: The surprisal, on a scale where a step means as much for a sure reply as for an
            unsure.
        length: The logarithm of the tokens that it wrote.
    """

    call: CallKey
    cause: Cause | None = None
    doubt: float | None = None
    length: float | None = None
    flaws: tuple[Kind, ...] = ()

    @classmethod
    def of(cls, attempt: Attempt, call: Call, question: Question) -> Self:
        if attempt.value is None:
            return cls(call, attempt.cause)
        surprise, tokens = attempt.surprisal, attempt.usage.completion_tokens
        found = {
            Kind.REPAIRED: call.turn is Turn.REPAIR,
            Kind.SLIP: attempt.shows(StepKind.RECALCULATED),
            Kind.MADE_UP: made_up_numbers(attempt, question),
        }
        return cls(
            call,
            doubt=None if surprise is None else round(math.log(surprise + 0.05), _PLACES),
            length=round(math.log(tokens), _PLACES) if tokens else None,
            flaws=tuple(kind for kind, is_there in found.items() if is_there),
        )


def shape_of(answer: Answer, question: Question) -> tuple[Kind, ...]:
    """The ways in which an answer is not what such a question usually has."""
    value = answer.value or 0
    is_fraction = value.denominator > 1
    found = {
        Kind.NEGATIVE: value < 0 and not _INVITES_NEGATIVE.search(question),
        Kind.NOT_WHOLE: is_fraction,
        Kind.NOT_WHOLE_FROM_WHOLE: is_fraction and not _HAS_FRACTION.search(question),
        Kind.NOT_WHOLE_FROM_DECIMALS: is_fraction and _HAS_DECIMAL.search(question),
    }
    return tuple(kind for kind, is_there in found.items() if is_there)
