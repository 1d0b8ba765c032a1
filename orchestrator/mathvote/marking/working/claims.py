"""What an equals sign claims, and all the ways in which a loosely written claim may still hold."""

import itertools
import math
from dataclasses import dataclass, replace
from fractions import Fraction

from mathvote.answers.conversion import convert
from mathvote.marking.working import grammar
from mathvote.marking.working.grammar import Value
from mathvote.marking.working.sides import Found, Side, Tokens
from mathvote.marking.working.tokens import Kind, Token

# How many of one unit make a larger one, for where only one side names a unit: 3 x 45 = £1.35.
_STEPS = {
    "money": (100,),
    "time": (4, 5, 7, 12, 24, 30, 52, 60, 365, 1_440, 3_600),
    "length": (3, 10, 12, 36, 100, 1_000, 1_760, 5_280, 100_000),
    "mass": (14, 16, 100, 1_000, 2_000),  # A pound may be money.
    "volume": (2, 4, 8, 10, 16, 100, 128, 1_000),
    "degrees": (),
}
_OTHER_STEPS = (8, 100, 1_000, 1_024, 10_000, 1_000_000)
# A word that is not known as a unit may be one in another language: 90 x 2 = 3 horas.
_STEPS_OF_A_NOUN = (60, 100, 1_000)
_DIVISIONS = (Kind.DIVIDE, Kind.COLON, Kind.FRACTION)
# The ways to write a share of a whole: 10%, 1/4, (1/4) and \frac{1}{4}.
_SHARES = {
    (Kind.NUMBER, Kind.PERCENT),
    (Kind.NUMBER, Kind.DIVIDE, Kind.NUMBER),
    (Kind.OPEN, Kind.NUMBER, Kind.DIVIDE, Kind.NUMBER, Kind.CLOSE),
    (Kind.FRACTION, *(Kind.OPEN, Kind.NUMBER, Kind.CLOSE) * 2),
}


@dataclass(frozen=True)
class Claim:
    """The two sides of an equals sign.

    Attributes:
        is_rough: The writer or the question speaks of rounding or estimating.
    """

    left: Found
    right: Found
    is_rough: bool

    def may_hold(self, *, as_printed: bool) -> bool:
        """Whether some reading makes it true. Raises Unjudged if a side has no sure value.

        Args:
            as_printed: The left side is the question's own sum, which has one reading only.
        """
        lefts, rights = self.left.sides, self.right.sides
        # "1 box = 12" and "5 = 20 sweets" say what something stands for, and calculate nothing.
        if not all(side.is_calculation for side in lefts):
            return True
        if _has_variable(lefts[0], rights[0]) or _is_ratio(lefts[0], rights[0]):
            return True
        pairs = itertools.product(lefts[:1] if as_printed else lefts, rights)
        return any(self._may_be_equal(left, right, as_printed) for left, right in pairs)

    def _may_be_equal(self, left: Side, right: Side, as_printed: bool) -> bool:
        has_hundred = any(each.text in ("100", "0.01", ".01") for each in left.tokens)
        at_face = has_hundred or bool(left.having(Kind.PERCENT) and right.having(Kind.PERCENT))
        values = grammar.values(left.tree, as_printed=as_printed, percent_at_face=at_face)
        results = grammar.values(right.tree, percent_at_face=True)
        if ending := self.right.ending:
            pairs = itertools.product(values, results)
            return any(_ends_so(value, result.number, *ending) for value, result in pairs)
        if not as_printed:
            values += _as_gaps(values, left) + _with_neighbour(values[0], self.left.neighbour)
            values += _in_mixed_units(left, right)
            results += _with_neighbour(results[0], self.right.neighbour)
        for value, result in itertools.product(values, results):
            if any(self._rounds_to(each, result, left, right) for each in _in_units(value, result)):
                return True
        if as_printed:
            return False
        excuses = (_is_share, _may_hide_a_rate, _is_on_a_clock)
        if any(excuse(values[0], results[0], left, right) for excuse in excuses):
            return True
        # After a change of unit, only a decimal may have been rounded: 50 minutes = 0.83 hours.
        may_round = any(each.places for each in right.tokens)
        return any(
            self._rounds_to(value.number * factor, result, left, right)
            if may_round
            else value.number * factor == result.number
            for factor, value, result in itertools.product(_factors(left, right), values, results)
        )

    def _rounds_to(self, number: Fraction, result: Value, left: Side, right: Side) -> bool:
        """Whether the result is `number`, or `number` as someone would round it."""
        gap = abs(number - result.number)
        if gap <= abs(number) / 10**10:
            return True
        places = max(each.places for each in right.tokens)
        has_division = bool(left.having(*_DIVISIONS, Kind.ROOT))
        if right.is_calculation:  # It may carry on with a rounded number.
            return places > 0 and has_division and gap <= abs(number) / 100
        if any("/" in each.text for each in right.having(Kind.NUMBER)):  # A mixed number is exact.
            return False
        is_carried = any(each.places > 2 for each in left.tokens) and bool(left.having(Kind.TIMES))
        if is_carried and gap <= abs(number) / 1_000:  # The writer kept digits that are not shown.
            return True
        step = Fraction(1, 10 ** (places + 2 * result.is_percentage))
        if result.number % step and not right.having(Kind.JOIN):
            return False  # It is not the reading that has those places.
        if self.is_rough:
            return gap < step or (not places and _is_round(result.number, gap))
        # A quotient or a count may be rounded up or down: 53 / 4 = 14 cars.
        may_cut = has_division or places > 1 or bool(right.nouns)
        return gap < step if may_cut else gap <= step / 2


def _is_round(number: Fraction, gap: Fraction) -> bool:
    """Whether a number may be an estimate that is off by `gap`."""
    return number % 5 == 0 and gap <= abs(number) / 4


def _has_variable(left: Side, right: Side) -> bool:
    """Whether a letter that could be a unit is more likely an unknown: 2m + 3 = 11."""

    def has_letter(term: Tokens) -> bool:
        labels = (each.text for each in term if each.kind is Kind.LABEL)
        return any(len(text) == 1 and text.isascii() and text.isalpha() for text in labels)

    terms = [*left.terms, *right.terms]
    return any(map(has_letter, terms)) and not all(map(_is_labelled, terms))


def _is_labelled(term: Tokens) -> bool:
    return any(each.kind is Kind.LABEL for each in term)


def _is_ratio(left: Side, right: Side) -> bool:
    """Whether a colon may compare and not divide: 2 : 3 : 5, or 2 : 3 = 5 parts."""
    colons = left.having(Kind.COLON)
    if len(colons) != 1:
        return bool(colons)
    if right.having(Kind.COLON):
        return len(left.terms) + len(right.terms) > 2
    if len(left.having(Kind.NUMBER)) > 2:
        return False
    quotient = grammar.values(left.tree)[0]
    return quotient.divisor == 1 or quotient.number < 1 or bool(right.having(Kind.LABEL))


def _ends_so(value: Value, result: Fraction, ending: Kind, number: Fraction) -> bool:
    """Whether the value is the result with this remainder or carry, or in this modulus."""
    if ending is Kind.MODULO:
        return not number or (value.number - result) % number == 0
    if ending is Kind.CARRY:  # The sum may include an earlier carry that is not written.
        return value.number == result or 0 <= result + 10 * number - value.number <= 1
    if not value.divisor:
        return math.floor(value.number) == result
    return number < value.divisor and result + number / value.divisor == value.number


def _as_gaps(values: list[Value], left: Side) -> list[Value]:
    """A difference the other way round may mean the gap, or a range: pages 10 - 20 are 11."""
    if left.tokens[0].kind is Kind.MINUS or len(left.terms) < 2:
        return []
    ends = (0, 1) if len(left.having(Kind.NUMBER)) == 2 else (0,)
    return [replace(v, number=end - v.number) for v in values if v.number < 0 for end in ends]


def _with_neighbour(value: Value, neighbour: Fraction | None) -> list[Value]:
    """The value with a number from the prose counted in: "5, and 3 + 4 = 12", "= 3 out of 4"."""
    if not neighbour:
        return []
    number = value.number
    results = (neighbour + number, neighbour - number, neighbour * number, number / neighbour)
    return [replace(value, number=each) for each in results]


def _in_mixed_units(left: Side, right: Side) -> list[Value]:
    """Two bare terms may count different units of the result's kind: 5 - 135 = £3.65."""
    terms = [Side.of(each) for each in left.terms] if len(left.terms) == 2 else []
    if left.units or not right.units or not terms or None in terms:
        return []
    first, second = (grammar.values(each.tree)[0].number for each in terms if each)
    second *= -1 if left.tokens[len(left.terms[0])].kind is Kind.MINUS else 1
    counts = [grammar.SMALL_CHANGE.get(family, 1) for family in right.families]
    scales = [scale for count in counts for scale in (Fraction(count), Fraction(1, count))]
    return [Value(n) for s in scales for n in (first * s + second, first + second * s)]


def _is_on_a_clock(value: Value, result: Value, left: Side, right: Side) -> bool:
    """Whether it holds with a point between hours and minutes: 9.40 + 35 minutes = 10.15."""

    def minutes(number: Token) -> Fraction:
        hours, rest = divmod(number.values[0], 1)
        return 60 * hours + 100 * rest if number.places == 2 else number.values[0]

    numbers = [*left.having(Kind.NUMBER), *right.having(Kind.NUMBER)]
    if len(numbers) != 3 or len(left.terms) != 2 or (left.families | right.families) - {"time"}:
        return False
    if not any(each.places == 2 for each in numbers) or any(
        n.values[0] % 1 >= 0.6 for n in numbers
    ):
        return False
    first, second, total = map(minutes, numbers)
    return total == (first - second if left.having(Kind.MINUS) else first + second)


def _in_units(value: Value, result: Value) -> set[Fraction]:
    """The value's number as it stands, and in the result's unit."""
    if value.unit and result.unit and value.unit != result.unit and value.number != result.number:
        return {value.number} | convert(value.number, value.unit, result.unit)
    return {value.number}


def _factors(left: Side, right: Side) -> set[Fraction]:
    """What a side may have been multiplied by, to change a unit that the other does not name."""
    is_one_measure = len(left.families) == 1 and left.families == right.families
    if is_one_measure and (left.units == right.units or not left.having(Kind.TIMES, Kind.POWER)):
        return set()
    powers = {1, *(unit.power for unit in right.units | left.units)}
    factors = {
        Fraction(step) ** (sign * power)
        for family in left.families | right.families
        for step in _STEPS.get(family, _OTHER_STEPS)
        for power, sign in itertools.product(powers, (1, -1))
    }
    if right.nouns - left.nouns:
        factors |= {Fraction(1, step) for step in _STEPS_OF_A_NOUN}
    is_like_money = [each.places for each in right.having(Kind.NUMBER)] == [2]
    if is_like_money and not any(each.places for each in left.tokens):
        factors.add(Fraction(1, 100))
    return factors


def _is_share(value: Value, result: Value, left: Side, right: Side) -> bool:
    """Whether the left side is a share of a whole, and the right what it comes to: 1/4 = 5."""
    is_part = 0 < value.number < 1 and left.having(*_DIVISIONS) and not left.having(Kind.LABEL)
    if is_part and right.nouns and result.number > 1:  # 3 x 1/4 = 15 pupils
        return True
    terms = [[each for each in term if each.kind is not Kind.LABEL] for term in left.terms]
    shapes = {tuple(t.kind for t in term) for term in terms if [t.text for t in term] != ["1"]}
    if not shapes or not shapes <= _SHARES or value.number <= 0 or right.having(Kind.PERCENT):
        return False
    if right.having(*_DIVISIONS) and result.number < 2 and not right.having(Kind.LABEL):
        return False
    if left.having(Kind.PERCENT):
        return True
    if value.number > 1:  # 5/4 = 25 may be a share, but 12/4 = 4 is a division.
        return value.number < 2 and result.number > left.having(Kind.NUMBER)[0].values[0]
    whole = result.number / value.number
    return bool(right.having(Kind.LABEL)) or result.number > 1 or whole.denominator == 1


def _may_hide_a_rate(value: Value, result: Value, left: Side, right: Side) -> bool:
    """Whether what is counted changes, with a rate left out: 3 cars + 2 bikes = 16 wheels.

    A result too near to the plain value for any such rate is still a slip.
    """
    if not left.having(Kind.LABEL):
        return False
    if right.families - left.families or (len(left.terms) > 1 and left.nouns and left.units):
        return True
    gap = abs(result.number - value.number)
    if len(left.terms) == 1:
        is_steady = bool(right.nouns & left.nouns or right.units) or not (left.nouns or right.nouns)
        return not is_steady and gap >= abs(value.number) / 2
    is_steady = left.nouns == right.nouns and len(left.nouns) <= 1
    is_steady = is_steady and (not left.nouns or all(map(_is_labelled, left.terms)))
    return not is_steady and gap >= min(each.values[0] for each in left.having(Kind.NUMBER)) / 2
