"""When two answers count as the same."""

import math
import re
from fractions import Fraction
from typing import NamedTuple

from mathvote.domain.answer import Answer

# Answers found equal by other means, such as algebra in the executor.
Pairs = frozenset[frozenset[Answer]]
NO_PAIRS: Pairs = frozenset()

_FEWEST_ROUNDED_PLACES = 2
_OPTION = re.compile(r"(?:option|choice)\(?(\w)\)?|\(([a-e])\)")
_TIME = re.compile(r"0?(\d\d?)(?::(\d\d))?(?:([ap])\.?m)?")
_ARTICLE = re.compile(r"^(?:the|an?) (?=\w{3})")
_SYNONYMS = {"true": "yes", "false": "no"}  # As a program puts it.
_LAYOUT = re.compile(r"\\(?:left|right|[,;! ])|[\s$]")


class _Reading(NamedTuple):
    value: Fraction
    rounded_to: int | None


def agree(first: Answer, second: Answer, equal: Pairs = NO_PAIRS) -> bool:
    """Symmetric, and not transitive: 0.12 and 0.13 each agree with 1/8."""
    if first.kind == "text" or second.kind == "text":
        if first.kind == second.kind and _texts_agree(first.written, second.written):
            return True
        return frozenset((first, second)) in equal
    both = first.is_percentage != second.is_percentage
    return any(
        a.value == b.value or _rounds(a, b) or _rounds(b, a)
        for a in _readings(first, both)
        for b in _readings(second, both)
    )


def defers(answer: Answer, other: Answer, equal: Pairs = NO_PAIRS) -> bool:
    """Whether `answer` only restates `other`, as a percentage or a rounding of it."""
    if not agree(answer, other, equal):
        return False
    if "text" in (answer.kind, other.kind):
        return answer.kind == "decimal" and answer.places >= _FEWEST_ROUNDED_PLACES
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


def _texts_agree(*texts: str) -> bool:
    first, second = map(_comparable, texts)
    if first == second:
        return True
    one, other = _TIME.fullmatch(first), _TIME.fullmatch(second)
    if one and other:
        # 3:00 pm is 15:00, and may be 3:00. It is not 3:00 am.
        on_the_dial = not (one[3] and other[3]) and one[1] == other[1]
        same_hour = on_the_dial or _hour_of_day(one) == _hour_of_day(other)
        return same_hour and (one[2] or "00") == (other[2] or "00")
    return False


def _hour_of_day(time: re.Match[str]) -> int:
    return int(time[1]) % 12 + 12 * (time[3] == "p") if time[3] else int(time[1])


def _comparable(text: str) -> str:
    text = _LAYOUT.sub("", _ARTICLE.sub("", text.casefold())).rstrip(".")
    option = _OPTION.fullmatch(text)
    return option[1] or option[2] if option else _SYNONYMS.get(text, text)
