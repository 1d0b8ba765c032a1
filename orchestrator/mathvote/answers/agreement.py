"""When two answers count as the same."""

import math
import re
from fractions import Fraction
from typing import NamedTuple

from mathvote.answers.kinds import Answer

_FEWEST_ROUNDED_PLACES = 2
_LAYOUT = re.compile(r"\\(?:left|right|[,;! ])|[\s$]")


class _Reading(NamedTuple):
    value: Fraction
    rounded_to: int | None


def agree(first: Answer, second: Answer) -> bool:
    """Symmetric, and not transitive: 0.12 and 0.13 each agree with 1/8."""
    if first.kind == "text" or second.kind == "text":
        return first.kind == second.kind and _comparable(first) == _comparable(second)
    both = first.is_percentage != second.is_percentage
    return any(
        a.value == b.value or _rounds(a, b) or _rounds(b, a)
        for a in _readings(first, both)
        for b in _readings(second, both)
    )


def defers(answer: Answer, other: Answer) -> bool:
    """Whether `answer` only restates `other`, as a percentage or a rounding of it."""
    if "text" in (answer.kind, other.kind) or not agree(answer, other):
        return False
    if answer.is_percentage != other.is_percentage:
        return answer.is_percentage
    if answer.value == other.value:
        return answer.kind == "decimal" and other.kind == "exact"
    return _rounds(_readings(answer, False)[0], _readings(other, False)[0])


def _readings(answer: Answer, both: bool) -> list[_Reading]:
    assert answer.value is not None
    scales = (0, 2) if both and answer.is_percentage else (0,)
    return [
        _Reading(answer.value / 10**scale, answer.places + scale if answer.places else None)
        for scale in scales
    ]


def _rounds(rounded: _Reading, full: _Reading) -> bool:
    """Whether `full` rounds to `rounded`, half up or half even."""
    places = rounded.rounded_to
    if places is None or places < _FEWEST_ROUNDED_PLACES or rounded.value == 0:
        return False
    scaled = full.value * 10**places
    half_up = math.floor(abs(scaled) + Fraction(1, 2)) * (1 if scaled > 0 else -1)
    return bool(rounded.value * 10**places in (half_up, round(scaled)))


def _comparable(answer: Answer) -> str:
    return _LAYOUT.sub("", answer.written).casefold().rstrip(".")
