"""How a wrong answer can come close to the right one."""

import math
from fractions import Fraction
from typing import Literal

from mathvote.answers.agreement import Agreement
from mathvote.answers.units import read_unit
from mathvote.domain.answer import Answer

NearMiss = Literal["unit", "rounding", "part"]

_UNIT_FACTORS = (60, 100, 1_000, 3_600)


def near_miss(given: Answer, right: Answer, agreement: Agreement) -> NearMiss | None:
    """For two answers that do not agree."""
    if agreement.holds(given.with_unit(None), right.with_unit(None)):
        return "unit"
    parts, own = agreement.parts_of(right), agreement.parts_of(given) or [given]
    if any(agreement.holds(one, part) for one in own for part in parts):
        return "part"
    if not (given.value and right.value):
        return None
    ratio = given.value / right.value
    if read_unit(right.unit) and not given.unit and max(ratio, 1 / ratio) in _UNIT_FACTORS:
        return "unit"
    in_one_unit = agreement.holds(right, right.with_unit(given.unit))
    is_rounding = _rounds(right.value, given) or (right.places and _rounds(given.value, right))
    return "rounding" if is_rounding and in_one_unit else None


def _rounds(full: Fraction, short: Answer) -> bool:
    """Whether `short` is `full` rounded or cut off, at the places that it was written with."""
    scaled = full * 10**short.places
    ways = (math.floor(scaled), math.ceil(scaled))
    return (short.value or 0) * 10**short.places in ways
