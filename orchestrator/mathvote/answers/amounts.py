"""Numbers, constant expressions and quantities, as amounts that can be converted and rounded."""

import math
from fractions import Fraction
from typing import NamedTuple

from mathvote.answers.conversion import convert
from mathvote.answers.evaluation import Undefined, evaluate, real_value
from mathvote.answers.terms import Term
from mathvote.answers.units import Unit, read_unit
from mathvote.answers.values import Expression, Number, Quantity, Value

FEWEST_ROUNDED_PLACES = 2

_DEGREES_IN_A_RADIAN = Term.of(180) / Term.symbol("pi")


class Amount(NamedTuple):
    """A real number, perhaps of a unit.

    Attributes:
        places: The decimal places that were written, if it may be a rounding.
        error: How far an irrational number may be from `value`.
    """

    value: Fraction
    places: int | None = None
    unit: Unit | None = None
    is_percentage: bool = False
    error: Fraction = Fraction()

    def as_share(self) -> "Amount":
        """0.25 for 25%."""
        places = self.places + 2 if self.places is not None else None
        return Amount(self.value / 100, places)

    def in_unit_of(self, model: "Amount") -> set[Fraction]:
        """What it comes to in the other's unit. A bare number has whatever unit the other has."""
        if self.unit is None or model.unit is None:
            return {self.value}
        families = self.unit.family, model.unit.family
        if sorted(families) == ["angle", "degrees"] and (pi := real_value(_DEGREES_IN_A_RADIAN)):
            return {self.value * pi.real if families[0] == "angle" else self.value / pi.real}
        return convert(self.value, self.unit, model.unit)

    def equals(self, other: "Amount") -> bool:
        if self.value == other.value and (
            self.unit == other.unit or not (self.unit and other.unit)
        ):
            return True
        error = self.error + other.error
        if error and self.unit != other.unit:  # Converting scales the error too.
            error = max(error, abs(self.value) / 10**40)
        return any(abs(each - self.value) <= error for each in other.in_unit_of(self))

    def is_rounding_of(self, full: "Amount") -> bool:
        """Whether `full` rounds to it, half up or half even."""
        if self.places is None or not self.value:
            return False
        scale = Fraction(10) ** self.places
        scaled = (value * scale for value in full.in_unit_of(self))
        return any(self.value * scale in (round_half_up(each), round(each)) for each in scaled)


def round_half_up(value: Fraction) -> int:
    """Half away from zero, as at school."""
    return math.floor(abs(value) + Fraction(1, 2)) * (-1 if value < 0 else 1)


def amounts_of(value: Value) -> list[Amount]:
    """The ways to take a value as one real amount: a compound in its first unit and its last.

    There are none for most types. Raises TooLarge for an expression that cannot be worked out.
    """
    if isinstance(value, Number):
        return [Amount(value.value, _rounded_places(value), None, value.is_percentage)]
    if isinstance(value, Expression) and not value.term.variables:
        try:
            result = evaluate(value.term)
        except Undefined:
            return []
        return [] if result.imaginary else [Amount(result.real, error=result.error)]
    if not isinstance(value, Quantity):
        return []
    pieces = [
        each._replace(unit=read_unit(piece.unit))
        for piece in (value, *value.rest)
        for each in amounts_of(piece.amount)
    ]
    if len(pieces) < 2:
        return pieces
    sign = -1 if value.text.startswith("-") else 1
    totals = []
    for model in (pieces[0], pieces[-1]):
        converted = [each._replace(value=abs(each.value)).in_unit_of(model) for each in pieces]
        if all(converted):
            totals.append(Amount(sign * sum(map(min, converted), Fraction()), None, model.unit))
    return totals


def as_angles(first: Value, one: Amount, other: Amount) -> tuple[Amount, Amount]:
    """Gives the first amount radians if it is a bare multiple of π, and the other is in degrees."""
    is_in_pi = isinstance(first, Expression) and "pi" in first.term.symbols
    if is_in_pi and other.unit and other.unit.family == "degrees":
        return one._replace(unit=read_unit("rad")), other
    return one, other


def _rounded_places(number: Number) -> int | None:
    places = number.places
    if number.form == "scientific":  # 6.02 × 10^23 has two places where it counts.
        leading = number.value * Fraction(10) ** places
        return places if abs(leading) >= 100 or places >= FEWEST_ROUNDED_PLACES else None
    return places if places >= FEWEST_ROUNDED_PLACES else None
