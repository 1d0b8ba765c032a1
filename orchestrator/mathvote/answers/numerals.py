"""Reads the numbers that are written with digits in normalized text."""

import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from mathvote.answers.notation import DEFAULT_NOTATION, Notation
from mathvote.answers.units import unit_end
from mathvote.answers.values import Number, NumberForm
from mathvote.domain.answer import MAX_DIGITS, Answer

SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
SCALES |= {"trillion": 10**12, "lakh": 10**5, "crore": 10**7, "dozen": 12, "dutzend": 12}
SCALES |= {"millionen": 10**6, "milliarden": 10**9, "millones": 10**6, "万": 10**4, "亿": 10**8}
_MONEY_SCALES = {"k": 10**3, "m": 10**6, "mn": 10**6, "b": 10**9, "bn": 10**9}

CURRENCY = r"(?:US|CA?|AU?|NZ)?\$\ ?|[€£¥₹]\ ?|(?:Rs|Fr)\.?\ ?|(?:USD|EUR|GBP|CHF|INR)\ "
_NUMBER = rf"""
    (?P<currency>{CURRENCY})? (?P<minus> (?<=[$€£¥₹])- )?
    (?:                                                             # 2 1/2, or 2,000/3
        (?: (?P<whole>\d++)\ (?:and\ )? (?=\d{{1,3}}/\d{{1,3}}\b(?!,\d{{3}})) )?
        (?P<top> \d{{1,3}}(?:COMMA\d{{3}}){{1,9}} | \d++ ) \ ?/\ ?
        (?P<bottom> [1-9]\d{{0,2}}(?:COMMA\d{{3}}){{1,9}}(?![\d/]) | (?=0*+[1-9])\d++ )
        (?! \.\d | \ ?(?:\^|\*\*) | ! )
      | (?P<head> \d*+\.\d*+ )                                      # 0.1\overline{{6}}, or 0.1(6)
        (?: \\(?:overline|bar|dot)\ ?\{{?(?P<period>\d{{1,40}})\}}?
            (?: (?P<middle>\d{{0,40}}) \\dot\{{(?P<last>\d)\}} )?
          | \((?P<period_in_brackets>\d{{1,40}})\)
          | (?<=\d)[\u0305\u0307] (?P<dotted> (?:\d{{1,40}}[\u0305\u0307]){{0,40}} ) )
      | (?P<digits> \d{{1,3}}(?:[\ ']\d{{3}})++(?![\d/])(?:(?:\.|COMMA)\d++)?   # 1 200,5
                  | \d++(?:(?:\.|COMMA)\d++)*+ | \.\d++ )
        (?: e(?P<exponent>[-+]?\d{{1,4}})\b                         # 3.2e4, or 6 × 10^{{3}}
          | \ ?(?:[x×*·]|\\times|\\cdot)\ ?10(?:\^|\*\*)
            (?P<bracket>[{{(])? (?P<power>[-+]?\d{{1,4}}+) (?(bracket)[}})]) (?!\^|\.\d)
          | (?P<dots>\.\.\.)
          | \ \(?(?P<repeating>repeating|recurring)\b\)?
          | (?P<and_a_half>\ and\ a\ half\b) )?
    )
    (?: \ ?(?P<percent> % | (?:percent|per\ cent|prozent|pour\ cent|por\ ciento)\b )
      | \ ?(?P<scale>{"|".join(SCALES)})s?(?![a-z])
      | (?P<money_scale>[kmb]|[mb]n)(?![a-z\d]|\ ?[-+*/=^\\])
        (?(currency)|(?=\ dollars|\ euros|\ pounds))
    )?
"""
# With commas within the number, and without.
_PATTERNS = {
    has_commas: re.compile(_NUMBER.replace("COMMA", comma), re.VERBOSE | re.IGNORECASE)
    for has_commas, comma in ((True, ","), (False, "(?!)"))
}
_START = re.compile(
    rf"""
    (?<![A-Za-z_\d]) (?P<minus> (?<![)%])- | negative\ | (?<![\d%]\ )minus\ )?
    (?<!\d\.) (?= (?:(?:{CURRENCY})-?)? \.?\d )
    """,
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


class Reading(NamedTuple):
    """A number, the currency sign before it, and its place in the text."""

    number: Number
    currency: str | None
    start: int
    end: int

    @property
    def answer(self) -> Answer:
        return number_as_answer(self.number).with_unit(self.currency)


def read_numeral(
    text: str, start: int, notation: Notation, *, has_commas: bool = True
) -> Reading | None:
    """The number that begins at `start`. None if the digits there are not one number."""
    match = _PATTERNS[has_commas].match(text, start)
    try:
        return _reading(match, notation) if match else None
    except ValueError:
        return None


def find_numerals(text: str, notation: Notation = DEFAULT_NOTATION) -> Iterator[Reading]:
    """Each number with its sign. It passes over digits that are no one number, such as a date."""
    end = 0
    while opening := _START.search(text, end):
        match = _PATTERNS[True].match(text, opening.end())
        end = match.end() if match else opening.end() + 1
        if found := read_numeral(text, opening.end(), notation):
            number = negated(found.number) if opening["minus"] else found.number
            yield found._replace(number=number, start=opening.start())


def negated(number: Number) -> Number:
    text = number.text[1:] if number.text.startswith("-") else f"-{number.text}"
    return replace(number, value=-number.value, text=text)


def as_decimal(value: Fraction, places: int) -> str:
    """The digits of a value that has at most that many decimal places."""
    scaled = Decimal(int(value * 10**places)).as_tuple()
    return f"{Decimal((scaled.sign, scaled.digits, -places)):f}"


def number_as_answer(number: Number) -> Answer:
    """The form in which a number is stored."""
    spelling = None if number.form in ("whole", "decimal", None) else number.text
    sign = "%" * number.is_percentage
    if number.places > 0:
        return Answer("decimal", as_decimal(number.value, number.places) + sign, None, spelling)
    return Answer("exact", Answer.exact(number.value).written + sign, None, spelling)


def _reading(match: re.Match[str], notation: Notation) -> Reading:
    if len(match[0]) > MAX_DIGITS // 3:
        raise ValueError("too many digits")
    number, end = _unscaled(match, notation), match.end()
    scale = Fraction(1)
    if word := match["scale"] or match["money_scale"]:
        scale = Fraction((SCALES | _MONEY_SCALES).get(word.lower(), 1))
        scale /= SCALES.get(notation.given_scale, 1)
    elif notation.k_is_thousand and re.match(r"[kK]\b", match.string[end : end + 2]):
        scale, end = Fraction(1_000), end + 1
    if scale != 1:
        number = _plain(number.value * scale)
    if match["percent"]:
        number = replace(number, is_percentage=True, text=f"{number.text}%")
    currency = match["currency"] and match["currency"].strip()
    return Reading(negated(number) if match["minus"] else number, currency, match.start(), end)


def _plain(value: Fraction) -> Number:
    """The value with no more decimal places than it needs, or else as a fraction."""
    answer = Answer.exact(value)
    if "/" in (text := str(answer)):
        return Number(value, None, text=text)
    places = len(text.partition(".")[2])
    return Number(value, "decimal" if places else "whole", places, text=text)


def _unscaled(match: re.Match[str], notation: Notation) -> Number:
    if match["top"]:
        top, bottom = (int(match[name].replace(",", "")) for name in ("top", "bottom"))
        return fraction(int(match["whole"] or 0), top, bottom)
    if head := match["head"]:
        period = match["period"] or match["period_in_brackets"]
        if not period:  # The marks stand over the digits.
            head, period = head[:-1], head[-1] + re.sub(r"\D", "", match["dotted"])
        return _repeating(head, period + (match["middle"] or "") + (match["last"] or ""))
    digits = match["digits"]
    if not digits.isdecimal():
        after = match.end("digits") + match.string.startswith(" ", match.end("digits"))
        is_measured = match["currency"] or match["percent"] or unit_end(match.string, after) > after
        digits = _without_separators(digits, notation, bool(is_measured))
    whole, _, places = digits.partition(".")
    if match["and_a_half"] and not places:
        return fraction(int(whole), 1, 2)
    if (match["dots"] or match["repeating"]) and 0 < len(places) <= _LONGEST_REPEATING:
        shown = places * 2 if match["repeating"] and len(places) == 1 else places
        if ending := _REPEATED_ENDING.fullmatch(shown):
            return _repeating(f"{whole}.{ending['lead']}", ending["period"])
        if match["repeating"]:
            raise ValueError("it is unclear which digits repeat")
    value = Fraction(int(whole + places), 10 ** len(places))
    if exponent := match["exponent"] or match["power"]:
        power = int(exponent)
        if abs(power) > MAX_DIGITS // 3:
            raise ValueError("too many digits")
        text = f"{digits} × 10^{power}"
        return Number(
            value * Fraction(10) ** power,
            "scientific",
            len(places) - power,
            leading=value,
            text=text,
        )
    if places and len((whole + places).lstrip("0")) >= _FLOAT_PRINTOUT:
        return _plain(Answer.from_float(Decimal(digits)).value or value)
    form: NumberForm = "decimal" if places else "whole"
    return Number(value, form, len(places), text=digits)


def fraction(whole: int, top: int, bottom: int) -> Number:
    """A fraction as it was written, or a mixed number if `whole` is not zero."""
    text = f"{whole} {top}/{bottom}" if whole else f"{top}/{bottom}"
    form: NumberForm = "mixed" if whole else "fraction"
    return Number(whole + Fraction(top, bottom), form, fraction=(top, bottom), text=text)


def _repeating(head: str, period: str) -> Number:
    """The value of `head`, such as "0.1", with `period` after it for ever."""
    places = len(head.partition(".")[2])
    value = Fraction(f"0{head}0") + Fraction(int(period), (10 ** len(period) - 1) * 10**places)
    return Number(value, "repeating", text=f"{head}({period})")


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
