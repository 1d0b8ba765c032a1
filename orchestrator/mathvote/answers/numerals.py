"""Finds the numbers that are written with digits in normalized text."""

import re
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from mathvote.answers.notation import DEFAULT_NOTATION, Notation
from mathvote.answers.units import unit_end
from mathvote.domain.answer import MAX_DIGITS, Answer

SCALES = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "trillion": 12}
SCALES |= {"lakh": 5, "crore": 7, "millionen": 6, "milliarden": 9, "万": 4, "亿": 8}
_MONEY_SCALES = {"k": 3, "m": 6, "mn": 6, "b": 9, "bn": 9}

_NUMERAL = re.compile(
    r"""
    (?<![A-Za-z_\d])
    (?P<minus> (?<![)%])- | negative\ | (?<![\d%]\ )minus\ )?
    (?P<currency> (?:US|CA?|AU?|NZ)?\$\ ? | [€£¥₹]\ ? | (?:Rs|Fr)\.?\ ?
      | (?:USD|EUR|GBP|CHF|INR)\ )?
    (?P<late_minus> (?<=[$€£¥₹])- )?
    (?<![A-Za-z_\d](?=\d)) (?<!\d\.)
    (?:                                                             # 2 1/2, or 2,000/3
        (?: (?P<whole>\d++)\ (?:and\ )? (?=\d{1,3}/\d{1,3}\b(?!,\d)) )?
        (?P<top> \d{1,3}(?:,\d{3}){1,9} | \d++ ) \ ?/\ ?
        (?P<bottom> [1-9]\d{0,2}(?:,\d{3}){1,9}(?!\d) | (?=0*+[1-9])\d++ ) (?!\.\d)
      | (?P<head> \d*+\.\d*+ )                                      # 0.1\overline{6}, or 0.1(6)
        (?: \\(?:overline|bar|dot)\{(?P<period>\d{1,40})\} | \((?P<period_in_brackets>\d{1,9})\)
          | (?<=\d)[\u0305\u0307] )
      | (?P<digits> \d{1,3}(?:[\ ']\d{3})++(?![\d/])(?:[.,]\d++)?   # 1 200,5
                  | \d++(?:[.,]\d++)*+ | \.\d++ )
        (?: e(?P<exponent>[-+]?\d{1,4})\b                           # 3.2e4, or 6 × 10^{3}
          | \ ?(?:[x×*·]|\\times|\\cdot)\ ?10\^[{(]?(?P<power>-?\d{1,4})[})]?
          | (?P<dots>\.\.\.)
          | \ \(?(?P<repeating>repeating|recurring)\b\)?
          | (?P<and_a_half>\ and\ a\ half\b) )?
    )
    (?: \ ?(?P<percent> % | percent\b | per\ cent\b | prozent\b )
      | \ ?(?P<scale>SCALES)s?(?![a-z])
      | (?P<money_scale>[kmb]|[mb]n)(?![a-z\d]|\ ?[-+*/=^\\])
        (?(currency)|(?=\ dollars|\ euros|\ pounds))
    )?
    """.replace("SCALES", "|".join(SCALES)),
    re.VERBOSE | re.IGNORECASE,
)
_GROUPED = {
    ",": re.compile(r"[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3}"),  # Also as in India.
    ".": re.compile(r"[1-9]\d{0,2}(?:\.\d{3})+"),
}
_REPEATED_ENDING = re.compile(r"(?P<lead>\d*?)(?P<period>\d{1,9}?)(?P=period)+")
# A float that was printed in full has at least this many digits.
_FLOAT_PRINTOUT = 16
_LONGEST_REPEATING = 40


class Numeral(NamedTuple):
    """A number and its place in the text. A currency sign before it is its answer's unit."""

    answer: Answer
    start: int
    end: int


def find_numerals(text: str, notation: Notation = DEFAULT_NOTATION) -> Iterator[Numeral]:
    """Passes over digits that are no one number, such as a date or 0.36 repeating."""
    for match in _NUMERAL.finditer(text):
        try:
            yield _numeral(match, notation)
        except ValueError:
            continue


def _numeral(match: re.Match[str], notation: Notation) -> Numeral:
    if len(match[0]) > MAX_DIGITS:
        raise ValueError("too many digits")
    sign = -1 if match["minus"] or match["late_minus"] else 1
    power, end = int(match["exponent"] or match["power"] or 0), match.end()
    if word := match["scale"] or match["money_scale"]:
        power += (SCALES | _MONEY_SCALES)[word.lower()] - notation.given_scale
    elif notation.k_is_thousand and re.match(r"[kK]\b", match.string[end : end + 2]):
        power, end = power + 3, end + 1
    value = _value(match, notation)
    if isinstance(value, Fraction):
        answer = Answer.exact(sign * value * Fraction(10) ** power)
    else:
        number = Decimal(f"{'-' if sign < 0 else ''}{value}e{power}")
        answer = Answer.decimal(number)
        if not answer.places:
            answer = Answer.exact(int(number))
        elif len(number.as_tuple().digits) >= _FLOAT_PRINTOUT:
            answer = Answer.from_float(number)
    written = answer.written + "%" * bool(match["percent"])
    currency = match["currency"] and match["currency"].strip()
    return Numeral(Answer(answer.kind, written, currency), match.start(), end)


def _value(match: re.Match[str], notation: Notation) -> Fraction | str:
    """A fraction, or digits with a point as the decimal mark."""
    if match["top"]:
        top, bottom = (int(match[name].replace(",", "")) for name in ("top", "bottom"))
        return int(match["whole"] or 0) + Fraction(top, bottom)
    if head := match["head"]:
        period = match["period"] or match["period_in_brackets"]
        return _repeating(head, period) if period else _repeating(head[:-1], head[-1])
    after = match.end("digits") + match.string.startswith(" ", match.end("digits"))
    is_measured = match["currency"] or match["percent"] or unit_end(match.string, after) > after
    digits = _without_separators(match["digits"], notation, bool(is_measured))
    whole, _, places = digits.partition(".")
    if match["and_a_half"]:
        return Fraction(digits) + Fraction(1, 2)
    if (match["dots"] or match["repeating"]) and 0 < len(places) <= _LONGEST_REPEATING:
        shown = places * 2 if match["repeating"] and len(places) == 1 else places
        if ending := _REPEATED_ENDING.fullmatch(shown):
            return _repeating(f"{whole}.{ending['lead']}", ending["period"])
        if match["repeating"]:
            raise ValueError("it is unclear which digits repeat")
    return digits


def _repeating(head: str, period: str) -> Fraction:
    """The value of `head`, such as "0.1", with `period` after it for ever."""
    places = len(head.partition(".")[2])
    return Fraction(f"0{head}0") + Fraction(int(period), (10 ** len(period) - 1) * 10**places)


def _without_separators(digits: str, notation: Notation, is_measured: bool) -> str:
    digits = re.sub("[ ']", "", digits)
    marks = re.findall("[.,]", digits)
    if not marks:
        return digits
    last, other = (".", ",") if marks[-1] == "." else (",", ".")
    groups_thousands = len(marks) > 1 or (last == ".") == notation.decimal_comma
    if groups_thousands and _GROUPED[last].fullmatch(digits):
        return digits.replace(last, "")
    whole, _, places = digits.rpartition(last)
    is_pair = last == "," and notation.comma_separates and not is_measured
    if is_pair or (len(marks) > 1 and not _GROUPED[other].fullmatch(whole)):
        raise ValueError(f"{digits} is not one number")
    return f"{whole.replace(other, '')}.{places}"
