"""The closed set of types into which an answer is parsed."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal, NamedTuple

from mathvote.answers.terms import Term


@dataclass(frozen=True)
class _Written:
    """`text` reads back as the same value. It always has a point as its decimal mark."""

    text: str = field(compare=False, kw_only=True)


NumberForm = Literal["whole", "decimal", "fraction", "mixed", "scientific", "repeating"]


@dataclass(frozen=True)
class Number(_Written):
    """A number's exact value, and how it was written.

    Attributes:
        value: At face value for a percentage.
        form: None for a fraction that a tool computed and nobody wrote.
        places: The decimal places, or for scientific notation those of the number in full.
            They are negative for 4.7 × 10^4.
        fraction: The numerator and denominator as they were written.
        leading: The 4.7 of 4.7 × 10^4.
    """

    value: Fraction
    form: NumberForm | None = "whole"
    places: int = 0
    is_percentage: bool = False
    fraction: tuple[int, int] | None = None
    leading: Fraction = Fraction()


@dataclass(frozen=True)
class Expression(_Written):
    """A formula such as 2√3 or 3x + 12. `other` is a second reading, as 1/2x has."""

    term: Term
    other: Term | None = None


@dataclass(frozen=True)
class Quantity(_Written):
    """An amount of a unit or a counted noun. `rest` is the 15 minutes of 2 hours 15 minutes."""

    amount: Number | Expression
    unit: str
    rest: tuple["Quantity", ...] = ()


@dataclass(frozen=True)
class Numeral(_Written):
    """The digits of a number in another base, which may go unnamed."""

    digits: str
    base: int | None


@dataclass(frozen=True)
class Ratio(_Written):
    """3:4. In words, as "3 to 4", it may also be a range."""

    items: tuple["Value", ...]
    in_words: bool = False


@dataclass(frozen=True)
class TimeOfDay(_Written):
    """If `is_dial`, the hour may be before noon or after it."""

    hour: int
    minute: int
    is_dial: bool


@dataclass(frozen=True)
class Equation(_Written):
    """An equation that does not just name a value, such as 2x + y = 2."""

    left: Term
    right: Term


@dataclass(frozen=True)
class Inequality(_Written):
    """Terms from the least to the greatest. `strict` says for each gap whether it is <, or ≤."""

    terms: tuple[Term, ...]
    strict: tuple[bool, ...]


class Span(NamedTuple):
    """A stretch of the number line. An end that is None is infinite."""

    low: "Value | None"
    high: "Value | None"
    has_low: bool = False
    has_high: bool = False


@dataclass(frozen=True)
class Interval(_Written):
    """A union of spans, from interval notation, set-builder form or a solved inequality."""

    spans: tuple[Span, ...]
    variable: str | None = None


@dataclass(frozen=True)
class Set(_Written):
    """Several values.

    Attributes:
        has_braces: Without them it is a list, whose order the question may care about.
        is_either: It was written with "or", or as values of one variable, and so has no order.
        is_of_signs: It was written as one value with a ±.
    """

    items: tuple["Value", ...]
    has_braces: bool = False
    is_either: bool = field(default=False, compare=False)
    is_of_signs: bool = False


@dataclass(frozen=True)
class Tuple(_Written):
    """Values in order. A pair may also be an interval. `brackets` is "R" for 3 remainder 4."""

    items: tuple["Value", ...]
    brackets: Literal["()", "[]", "R"] = "()"


@dataclass(frozen=True)
class Matrix(_Written):
    """Rows of values."""

    rows: tuple[tuple["Value", ...], ...]


@dataclass(frozen=True)
class Parts(_Written):
    """One or more labelled values: x = 3, area = 21, or (a) 20. A label may be empty."""

    labels: tuple[str, ...]
    items: tuple["Value", ...]


@dataclass(frozen=True)
class Option(_Written):
    """A choice by its letter or number, in lower case, and what was written after that."""

    key: str
    content: "Value | None" = field(default=None, compare=False)


@dataclass(frozen=True)
class Truth(_Written):
    """Yes or no."""

    value: bool


@dataclass(frozen=True)
class Text(_Written):
    """Anything else, such as a name.

    Attributes:
        words: Its tokens, without case, layout or a leading article.
        needs_algebra: It is a sum, an integral or a limit, which only the executor works out.
    """

    words: tuple[str, ...]
    needs_algebra: bool = False


Value = (
    Number
    | Expression
    | Quantity
    | Numeral
    | Ratio
    | TimeOfDay
    | Equation
    | Inequality
    | Interval
    | Set
    | Tuple
    | Matrix
    | Parts
    | Option
    | Truth
    | Text
)

NO_SOLUTION = Set((), has_braces=True, text="no solution")


def as_term(value: Value) -> Term | None:
    """A number or an expression as a term. None for any other type."""
    if isinstance(value, Expression):
        return value.term
    if not isinstance(value, Number):
        return None
    if value.value < 0 and not value.fraction:
        term = -Term.of(-value.value)
    elif value.form == "fraction" and value.fraction:
        term = Term.of(value.fraction[0]) / Term.of(value.fraction[1])
        term = -term if value.value < 0 else term
    else:
        term = Term.of(value.value)
    return term / Term.of(100) if value.is_percentage else term


def unlabelled(value: Value) -> Value:
    """The 8 of "x = 8". Any other value stays as it is."""
    while isinstance(value, Parts) and len(value.items) == 1:
        value = value.items[0]
    return value


def items_of(value: Value) -> tuple[Value, ...]:
    """The parts of a value that has several, and otherwise none."""
    value = unlabelled(value)
    return value.items if isinstance(value, Set | Tuple | Parts) else ()
