"""When two numbers, each with or without a unit, are the same quantity."""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from mathvote.answers.conversion import convert
from mathvote.answers.rounding import round_half_up
from mathvote.answers.units import Unit, read_unit
from mathvote.answers.values import read_compound
from mathvote.domain.answer import Answer

FEWEST_ROUNDED_PLACES = 2


class Quantity(NamedTuple):
    """`places` is how many decimal places were written, if the number may have been rounded."""

    value: Fraction
    places: int | None = None
    unit: Unit | None = None


def as_quantities(answer: Answer, *, as_share: bool = False) -> Iterator[Quantity]:
    """The ways to take an answer as one quantity. There are none for most text.

    A compound is taken in its first unit and in its last. With `as_share`, 25% is also 0.25.
    """
    if answer.value is not None:
        for shift in (0, 2) if as_share and answer.is_percentage else (0,):
            places = answer.places + shift if answer.places else None
            yield Quantity(answer.value / 10**shift, places, read_unit(answer.unit))
        return
    pieces = [each for piece in read_compound(answer.written) for each in as_quantities(piece)]
    sign = -1 if answer.written.startswith("-") else 1
    for unit in (piece.unit for piece in pieces[:1] + pieces[-1:] if piece.unit):
        amounts = [convert(abs(each.value), each.unit or unit, unit) for each in pieces]
        if all(amounts):
            yield Quantity(sign * sum(map(min, amounts), Fraction()), None, unit)


def are_equal(first: Quantity, second: Quantity) -> bool:
    return first.value in _in_unit_of(first, second)


def is_rounding(rounded: Quantity, full: Quantity) -> bool:
    """Whether `full` rounds to `rounded`, half up or half even."""
    places = rounded.places
    if places is None or places < FEWEST_ROUNDED_PLACES or rounded.value == 0:
        return False
    scaled = (value * 10**places for value in _in_unit_of(rounded, full))
    return any(rounded.value * 10**places in (round_half_up(each), round(each)) for each in scaled)


def are_same(first: Quantity, second: Quantity) -> bool:
    return are_equal(first, second) or is_rounding(first, second) or is_rounding(second, first)


def _in_unit_of(model: Quantity, other: Quantity) -> set[Fraction]:
    """A bare number has whatever unit the other has."""
    if model.unit is None or other.unit is None:
        return {other.value}
    return convert(other.value, other.unit, model.unit)
