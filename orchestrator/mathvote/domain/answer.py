"""An answer, as a tool returns it and as it is stored and sent."""

import math
import re
from dataclasses import dataclass, field, replace
from decimal import MAX_PREC, Context, Decimal
from fractions import Fraction
from functools import cached_property
from typing import Literal, Self

MAX_DIGITS = 10_000
MAX_TEXT = 1_000
MAX_UNIT = 100

_FLOAT_DIGITS = 12
# A terminating fraction is printed as a decimal up to this many places.
_PRINTED_PLACES = 20
_EXACTLY = Context(prec=MAX_PREC)
_WRITTEN_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+|/0*[1-9][0-9]*)?%?")


@dataclass(frozen=True)
class Answer:
    """One answer. Build it with `exact`, `decimal`, `from_float` or `text`.

    Attributes:
        kind: "exact" for a number known in full, "decimal" for one that may have been rounded,
            "text" for anything else.
        written: The answer in a form that loses nothing: "26/3", "8.70", "25%", "12:30".
        unit: The unit as it was written, such as "cm", "$" or "pears", if one was given.
        spelling: How the number was written, if `written` does not show it: "2 3/4", "6/8" or
            "4.7 × 10^4". It is the only field that `==` leaves aside.
    """

    kind: Literal["exact", "decimal", "text"]
    written: str
    unit: str | None = None
    spelling: str | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        if self.unit is not None and not 0 < len(self.unit) <= MAX_UNIT:
            raise ValueError(f"a unit must have 1 to {MAX_UNIT} characters")
        if self.kind == "text":
            if not 0 < len(self.written) <= MAX_TEXT:
                raise ValueError(f"a text answer must have 1 to {MAX_TEXT} characters")
        elif len(self.written) > MAX_DIGITS:
            raise ValueError(f"the number has more than {MAX_DIGITS} digits")
        elif not _WRITTEN_NUMBER.fullmatch(self.written):
            raise ValueError(f"{self.written[:40]!r} is not a number")

    @classmethod
    def exact(cls, value: Fraction | int) -> Self:
        # Through Decimal, because str() refuses integers of more than 4,300 digits.
        top, bottom = (f"{Decimal(part):f}" for part in value.as_integer_ratio())
        return cls("exact", top if bottom == "1" else f"{top}/{bottom}")

    @classmethod
    def decimal(cls, value: Decimal) -> Self:
        """A number as someone wrote it. Its places count: 8.70 is finer than 8.7."""
        _check_printable(value)
        return cls("decimal", f"{value if value else abs(value):f}")

    @classmethod
    def from_float(cls, value: float | Decimal) -> Self:
        """Drops floating-point noise: keeps 12 significant digits, and every whole digit."""
        number = Decimal(str(value))
        _check_printable(number)
        rounding = Context(prec=max(_FLOAT_DIGITS, number.adjusted() + 1))
        return cls.decimal(number.normalize(rounding))

    @classmethod
    def text(cls, value: str) -> Self:
        return cls("text", " ".join(value.split()))

    def with_unit(self, unit: str | None) -> Self:
        """The same answer in `unit`, such as "km/h". Nothing is converted."""
        return replace(self, unit=unit)

    @cached_property
    def value(self) -> Fraction | None:
        """The number, at face value for a percentage. None for text."""
        if self.kind == "text":
            return None
        top, _, bottom = self.written.removesuffix("%").partition("/")
        return Fraction(Decimal(top)) / Fraction(Decimal(bottom or 1))

    @property
    def number(self) -> float | None:
        """The nearest float, or None for text and for a number beyond a float's range."""
        try:
            return None if self.value is None else float(self.value)
        except OverflowError:
            return None

    @property
    def is_percentage(self) -> bool:
        return self.kind != "text" and self.written.endswith("%")

    @property
    def places(self) -> int:
        """How many decimal places were written."""
        return len(self.written.removesuffix("%").partition(".")[2])

    def __str__(self) -> str:
        if self.value is None:
            return self.written
        digits = self.written.removesuffix("%")
        if 10**_PRINTED_PLACES % self.value.denominator == 0:
            scaled = Decimal(math.trunc(self.value * 10**_PRINTED_PLACES))
            digits = f"{scaled.scaleb(-_PRINTED_PLACES, _EXACTLY):f}"
        if "." in digits:
            digits = digits.rstrip("0").removesuffix(".")
        return digits + "%" * self.is_percentage


def _check_printable(value: Decimal) -> None:
    if not value.is_finite():
        raise ValueError(f"{str(value).lower()} is not a number")
    if abs(value.adjusted()) > MAX_DIGITS:
        raise ValueError(f"the number has more than {MAX_DIGITS} digits")
