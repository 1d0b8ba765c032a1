"""Works the sums in step-by-step reasoning again. A slip is evidence, and changes no answer."""

import math
import re
from fractions import Fraction

from mathvote.answers.notation import normalize
from mathvote.answers.numerals import find_numerals
from mathvote.answers.question import Question
from mathvote.answers.units import unit_end
from mathvote.domain.answer import Answer
from mathvote.marking.calculator import CalculatorError, calculate

_TAIL = 4_000
_MOST_SLIPS = 10
_NUMBER = r"\d{1,20}+(?:\.\d{1,20}+)?+"
_TERM = rf"\({{0,3}}+{_NUMBER}\){{0,3}}+"
_SUM = re.compile(
    rf"""  # 17 * 3 = 41, if nothing next to it could be a part of it
    (?<![-+*/×÷^x\w.,()%{{}}]) (?<![-+*/×÷^\d)%}}]\ ) (?<!\bx\ ) (?<!\bof\ )
    (?P<formula> {_TERM} (?:\ ?[-+*/×÷x]\ ?{_TERM}){{1,20}}+ ) \ ?=\ ? (?P<result>-?{_NUMBER})
    (?! [\w/^(%:] | ,\d | \.\.\. | \ ?[-+*/×÷^%万亿\\] | \ [x\d]\b
      | \ (?:\d|r\b|R\b|remainder|with|and|percent|thousand|million|billion) )
    """,
    re.VERBOSE | re.ASCII,  # Chinese puts no space between a word and a sum.
)
_TIGHT_FRACTION = re.compile(r"(?<=[/÷] )\d+/\d+")
_AS_ARITHMETIC = (
    (re.compile(r"\\frac\{(\d+)\}\{(\d+)\}"), r"(\1/\2)"),
    (re.compile(r"\\times|\\cdot"), "*"),
    (re.compile(r"\\div"), "÷"),
    (re.compile(r"[$€£]|(?<=\d),(?=\d{3}\b)"), ""),
)
# A result with a unit may have been converted on the way, as in 3 / 4 = 75 cm.
_CONVERSIONS = (3, 7, 10, 12, 16, 24, 60, 100, 1_000, 3_600)


def find_slips(reasoning: str, question: Question) -> list[str]:
    """A sentence for each sum of bare numbers whose result is wrong."""
    text = _as_arithmetic(normalize(reasoning[-_TAIL:]), question)
    slips = []
    for match in _SUM.finditer(text):
        formula, written = match["formula"], match["result"]
        try:
            value = calculate(_TIGHT_FRACTION.sub(r"(\g<0>)", formula), lambda _: None).value
        except CalculatorError:
            continue
        has_unit = unit_end(text, match.end() + 1) > match.end() + 1
        factors = [Fraction(n) ** p for n in _CONVERSIONS for p in (1, -1)] if has_unit else []
        rounded = question.rounding.apply(Answer.exact(value)).value if question.rounding else None
        is_meant = Fraction(written) in (rounded, *(value * factor for factor in factors))
        if not is_meant and not _passes_for(written, value):
            slips.append(f"{formula} gives {Answer.exact(value)}, not {written}")
    return slips[:_MOST_SLIPS]


def _as_arithmetic(text: str, question: Question) -> str:
    """Without LaTeX, currencies or thousands separators, and with a point as the decimal mark."""

    def with_point(digits: re.Match[str]) -> str:
        numeral = next(find_numerals(digits[0], question.notation), None)
        return numeral.answer.written if numeral else digits[0]

    if question.notation.decimal_comma:
        text = re.sub(r"(?<!\d)\d++(?:[.,]\d++)++", with_point, text)
    for pattern, replacement in _AS_ARITHMETIC:
        text = pattern.sub(replacement, text)
    return text


def _passes_for(written: str, value: Fraction) -> bool:
    """A result may be rounded either way on purpose, and 3 - 8 = 5 means the gap."""
    scale = 10 ** len(written.partition(".")[2])
    meant = abs(value) if Fraction(written) > 0 else value
    return Fraction(written) * scale in (math.floor(meant * scale), math.ceil(meant * scale))
