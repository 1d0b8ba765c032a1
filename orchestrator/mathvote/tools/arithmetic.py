"""Works the sums in step-by-step reasoning again, and carries a correction through to its end."""

import math
import re
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from mathvote.answers.agreement import agree
from mathvote.answers.numerals import Notation, find_numerals, simplify
from mathvote.answers.reading import notation_of
from mathvote.domain.answer import Answer
from mathvote.tools.calculator import CalculatorError, calculate

_TAIL = 4_000
_NUMBER = r"\d++(?:\.\d++)?+"
_TERM = rf"\(*+{_NUMBER}\)*+"
# Only a sum of bare numbers that is whole: nothing next to it could be a part of it.
_SUM = re.compile(
    rf"(?<![-+*/×÷^x\w.,()%])(?<![-+*/×÷^\d)%] )(?<!\b[x] )(?<!\bof )"
    rf"({_TERM}(?: ?[-+*/×÷x] ?{_TERM})++) ?= ?(-?{_NUMBER})"
    r"(?![\w/^(%:]|,\d| ?[-+*/×÷^%万亿]| [x\d]\b| (?:\d|r\b|R\b|remainder|with|and|percent))",
    re.ASCII,  # Chinese puts no space between a word and a sum.
)


class Correction(NamedTuple):
    answer: Answer
    steps: list[str]


def recheck(reasoning: str, stated: Answer, question: str) -> Correction | None:
    """None unless `stated` is the result of a sum that is wrong, or that builds on a wrong one."""
    if stated.value is None or stated.is_percentage:
        return None
    notation = notation_of(question)
    given = {numeral.answer.value for numeral in find_numerals(simplify(question), notation)}
    text = _plain_numbers(simplify(reasoning[-_TAIL:]), notation)
    wrong: dict[Fraction, Fraction] = {}
    steps = []

    def mended(number: re.Match[str]) -> str:
        value = Fraction(number[0])
        return f"({wrong[value]})" if value in wrong and value not in given else number[0]

    for formula, written in _SUM.findall(text):
        if len(formula) + len(written) > 200:
            return None
        try:
            value = calculate(re.sub(_NUMBER, mended, formula), lambda _: None).value
        except CalculatorError:
            continue
        if _passes_for(written, value):
            wrong.pop(Fraction(written), None)
        else:
            wrong[Fraction(written)] = value
            steps.append(f"{formula} gives {Answer.exact(value)}, not {written}")
    if stated.value not in wrong:
        return None
    return Correction(Answer.exact(wrong[stated.value]), steps)


def _plain_numbers(text: str, notation: Notation) -> str:
    """Without currencies or thousands separators, and with a point as the decimal mark."""

    def plain(digits: re.Match[str]) -> str:
        numeral = next(find_numerals(digits[0], notation), None)
        return numeral.answer.written if numeral else digits[0]

    if notation.decimal_comma:
        text = re.sub(r"\d++(?:[.,]\d++)++", plain, text)
    return re.sub(r"[$€£]|(?<=\d),(?=\d{3}\b)", "", text)


def _passes_for(written: str, value: Fraction) -> bool:
    """A whole number may be a quotient that was rounded on purpose, and 3 - 8 = 5 means the gap."""
    if value < 0 and Fraction(written) == -value:
        return True
    if "." not in written:
        return int(written) in (math.floor(value), math.ceil(value))
    return agree(Answer.decimal(Decimal(written)), Answer.exact(value))
