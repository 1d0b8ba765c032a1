"""The numbers and the calculations in someone's working, or in a tool's formulas."""

import contextlib
import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from mathvote.answers.question import Question
from mathvote.answers.spelled import with_digits
from mathvote.marking.calculator import CalculatorError, Number, calculate
from mathvote.marking.working import grammar
from mathvote.marking.working.grammar import Unjudged
from mathvote.marking.working.labels import with_labels
from mathvote.marking.working.sides import Side, side_after, side_before
from mathvote.marking.working.tokens import Kind, plain_text, split

_MOST_CALCULATIONS, _MOST_PASSES = 40, 8
_SIGNS = {Kind.TIMES: "*", Kind.OF: "*", Kind.DIVIDE: "/", Kind.COLON: "/"}
_OWN_NUMBER = re.compile(
    r"""  # "Step 2:", "3." or "(4)" at the start of a line
    ^ [^\w\n(]{0,4} (?: (?:step\ ?|q)\d{1,3}\b | \(?\d{1,3}[.)] (?=\ +[^-+*/×÷=]) )
    """,
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
_STATEMENT = re.compile(
    r"""  # "total = rows * 7", "where rows = 12, bad = 4", "return total - bad" or a bare formula
    (?: ^\ *+(?:where\ |given\ |return\ |print(?=\())? | ,\ (?=\w++\ =) )
    (?: (?P<name>[^\W\d]\w*+) \ ?=\ ? )? (?P<formula> (?: [^,\#=\n] | ,(?!\ \w++\ =) )++ )
    """,
    re.VERBOSE | re.MULTILINE,
)


@dataclass(frozen=True)
class Calculation:
    """Numbers that were put together, and the result that they gave."""

    operands: tuple[Fraction, ...]
    result: Fraction

    def is_part_of(self, whole: "Calculation") -> bool:
        """Whether it adds some of the terms of `whole`, or multiplies some of its factors."""
        if not Counter(self.operands) < Counter(whole.operands):
            return False
        both = (self, whole)
        return all(sum(each.operands) == each.result for each in both) or all(
            math.prod(each.operands) == each.result for each in both
        )


def without_own_number(text: str) -> str:
    """The text without the number that the writer gave each line."""
    return _OWN_NUMBER.sub("", text).strip()


def numbers_in(text: str, question: Question, *, spelled: bool = True) -> list[Fraction]:
    """The numbers of a text, without their signs. With `spelled`, those in words too."""
    plain, decimal_comma = plain_text(without_own_number(text)), question.notation.decimal_comma
    tokens = split(with_digits(plain) if spelled else plain, decimal_comma=decimal_comma)
    return [each.values[0] for each in tokens if each.kind is Kind.NUMBER]


def calculations_in(text: str, question: Question, *, inner: bool = False) -> Iterator[Calculation]:
    """The calculations in prose. With `inner`, also 12 x 7 within "12 x 7 - 4 = 80"."""
    plain = plain_text(text)
    tokens = with_labels(split(plain, decimal_comma=question.notation.decimal_comma), plain)
    signs = [place for place, token in enumerate(tokens) if token.kind is Kind.EQUALS]
    for place in signs[:_MOST_CALCULATIONS]:
        with contextlib.suppress(Unjudged):
            left, right = side_before(tokens, place), side_after(tokens, place)
            if left.is_calculation:
                operands = tuple(each.values[0] for each in left.having(Kind.NUMBER))
                result = grammar.values((left if right.is_calculation else right).tree)[0]
                face_value = result.number * (100 if result.is_percentage else 1)
                yield Calculation(operands, abs(face_value))
                if inner and len(operands) > 2:
                    yield from calculations_of_formulas(_as_formula(left))


def _as_formula(side: Side) -> str:
    """The side as the calculator of formulas would be given it."""
    tokens = (each for each in side.tokens if each.kind is not Kind.LABEL)
    return " ".join(
        f"{float(each.values[0])!r}"
        if each.kind is Kind.NUMBER
        else _SIGNS.get(each.kind, each.text)
        for each in tokens
    )


def calculations_of_formulas(text: str) -> list[Calculation]:
    """Each step of a program's or an equation's formulas, as far as the calculator can follow."""
    found: list[Calculation] = []
    symbols: dict[str, Number] = {}

    def note(left: Fraction, right: Fraction, result: Fraction) -> None:
        found.append(Calculation((abs(left), abs(right)), abs(result)))

    def is_calculated(name: str, formula: str) -> bool:
        try:
            symbols[name] = calculate(formula, symbols.get, note)
        except CalculatorError:
            return False
        return True

    waiting = _STATEMENT.findall(text)
    for _ in range(_MOST_PASSES):  # An equation may use a symbol before it gives its value.
        count, waiting = len(waiting), [each for each in waiting if not is_calculated(*each)]
        if len(waiting) == count:
            break
    return list(dict.fromkeys(found))
