"""The rounding that a question asks for."""

import re
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from mathvote.answers.amounts import Amount, round_half_up
from mathvote.answers.conversion import convert
from mathvote.answers.numerals import as_decimal
from mathvote.answers.spelled import with_digits
from mathvote.answers.units import read_unit, unit_end
from mathvote.domain.answer import Answer

__all__ = ["Rounding", "find_rounding", "round_half_up"]

_PLACES = {"tenth": 1, "hundredth": 2, "thousandth": 3, "ten-thousandth": 4, "ten thousandth": 4}
_PLACES |= {"ten": -1, "hundred": -2, "thousand": -3, "ten thousand": -4, "million": -6}
_PLACES |= {"hundred thousand": -5}
_PLACES |= dict.fromkeys(("whole", "integer", "unit", "percent", "percentage", "number"), 0)
_PLACE_NAMES = "|".join(map(re.escape, sorted(_PLACES, key=len, reverse=True)))
_REQUEST = re.compile(
    rf"""
    \b (?: (?P<places>\d\d?)\ ?(?:decimal(?:\ places?|s)\b|d\.?p\b|(?:nach)?kommastellen?)  # 2 d.p.
         | (?P<figures>[1-9]\d?)\ ?(?:significant\ (?:figure|digit)|sig\.?\ fig|s\.?f\b)
         | nearest\ (?: (?P<word>{_PLACE_NAMES})s?\b
                      | (?P<step>1(?:,?0){{0,9}}|0\.0{{0,9}}1)(?![\d,]|\.\d) )? )
    """,
    re.VERBOSE | re.IGNORECASE,
)
_CUE = re.compile(r"decimal|nearest|sig|d\.?p|s\.?f|komma")
_SPELLED_COUNT = re.compile(r"\b[a-z]{3,5}(?= decimal| sig)", re.IGNORECASE)
_BEFORE_THE_UNIT = re.compile(r"(?: of an?)? ?")
# What is rounded is a step on the way, or it is not rounded to the nearer side.
_NOT_THE_ANSWER = re.compile(
    r"\bround(?:s|ed|ing)? (?:[\w']+ ){0,3}?(?:each|every|both|all|up|down)\b"
    r"|\b(?:estimat|before|if (?:\w+ ){1,3}round|by rounding|after rounding|then\b)"
    r"|\b(?:(?:small|larg|great|low|high)est|least) (?:\w+ )?number",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Rounding:
    """To `places` decimal places (-1 for the nearest ten), or to significant `figures`.

    Attributes:
        unit: The unit in which to round, as for "the nearest minute".
        of_percentage: A percentage is wanted, so a bare 0.667 may well mean 66.7%.
    """

    places: int = 0
    figures: int | None = None
    unit: str | None = None
    of_percentage: bool = False

    def places_for(self, value: Fraction) -> int:
        if not self.figures:
            return self.places
        return self.figures - 1 - (Decimal(value.numerator) / value.denominator).adjusted()

    def of(self, amount: Amount) -> Amount:
        """The amount, rounded. It stays as it is where that could change what it means."""
        value, unit, wanted = amount.value, amount.unit, read_unit(self.unit)
        is_share = self.of_percentage and not amount.is_percentage and abs(value) < 1
        if not value or is_share or (amount.is_percentage and not self.of_percentage):
            return amount
        if unit and wanted and (converted := convert(value, unit, wanted)) != {value}:
            if len(converted) != 1:
                return amount
            value, unit = converted.pop(), wanted
        scale = Fraction(10) ** self.places_for(value)
        return Amount(round_half_up(value * scale) / scale, None, unit, amount.is_percentage)

    def apply(self, answer: Answer) -> Answer:
        """The same for a stored answer. It returns that very answer if nothing changes."""
        if not answer.value:
            return answer
        given = Amount(answer.value, None, read_unit(answer.unit), answer.is_percentage)
        if (rounded := self.of(given)) == given:
            return answer
        unit, sign = (
            answer.unit if rounded.unit == given.unit else self.unit,
            "%" * given.is_percentage,
        )
        if (places := self.places_for(rounded.value or given.value)) > 0:
            return Answer("decimal", as_decimal(rounded.value, places) + sign, unit)
        return Answer("exact", Answer.exact(rounded.value).written + sign, unit)


def find_rounding(request: str, unit: str | None) -> Rounding | None:
    """`request` is the part of a question that asks, and `unit` the one that it asks for."""
    if not _CUE.search(request.lower()):
        return None
    request = _SPELLED_COUNT.sub(lambda count: with_digits(count[0]), request)
    matches = list(_REQUEST.finditer(request))
    if len(matches) != 1 or _NOT_THE_ANSWER.search(request):
        return None
    match, percent = matches[0], re.search(r"(?i)percent|in %", request) is not None
    if match["figures"]:
        return Rounding(figures=int(match["figures"]), of_percentage=percent)
    start = (_BEFORE_THE_UNIT.match(request, match.end()) or match).end()
    named = request[start : unit_end(request, start)] if not match["places"] else ""
    if match["places"]:
        places = int(match["places"])
    elif match["step"]:
        places = -Decimal(match["step"].replace(",", "")).adjusted()
    elif match["word"] or named:
        places = _PLACES.get((match["word"] or "").lower(), 0)
    else:
        return None  # "The nearest town", or "the nearest half".
    if named.lower().rstrip("s") in ("cent", "penny") and not (unit or "").startswith(
        ("cent", "pen")
    ):
        return Rounding(places + 2, unit="dollars" if named[0] in "cC" else None)
    return Rounding(places, unit=named if named not in ("", "in") else unit, of_percentage=percent)
