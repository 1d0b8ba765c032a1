"""Marks one amount against the key's: its unit, its percent sign and its rounding."""

import itertools
import math
import re
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from mathvote.answers.amounts import Amount, amounts_of, as_angles
from mathvote.answers.outcomes import Outcome, any_of
from mathvote.answers.question import Question
from mathvote.answers.units import Unit, read_unit
from mathvote.answers.values import Expression, Number, Quantity, Value

_UNIT_FACTORS = (60, 100, 1_000, 3_600)
_ABOUT_PERCENT = re.compile(r"%|per ?cent|prozent|pour ?cent|por ?cien?to|百分")
_ASKS_FOR_A_COUNT = re.compile(r"(?i)\bhow many\b(?! per ?cent)")
# A request with no more words than this, and one formula, is a bare calculation.
_MOST_WORDS = 4


@dataclass
class AmountMarker:
    """`near_miss` tells how the last amount that did not match came close."""

    question: Question
    exact_key: bool = False
    near_miss: Literal["unit", "rounding"] | None = None

    def matches(self, answer: Value, key: Value) -> Outcome:
        self.near_miss = None
        outcomes = []
        for pair in itertools.product(amounts_of(answer), amounts_of(key)):
            right, given = as_angles(key, *as_angles(answer, *pair)[::-1])
            if outcome := self._with_units(given, right):
                return self._have_one_noun(answer, key) or None
            outcomes.append(outcome)
            self.near_miss = self.near_miss or self._how_near(answer, given, right)
        return any_of(outcomes)

    def _have_one_noun(self, answer: Value, key: Value) -> bool:
        """False for "5 apples" against "5 kg", or against "5 pears" in a question about both."""
        if not (isinstance(answer, Quantity) and isinstance(key, Quantity)):
            return True
        nouns = {
            each.unit.lower().rstrip("s") for each in (answer, key) if not read_unit(each.unit)
        }
        if not nouns or "unit" in "".join(nouns):
            return True
        if read_unit(answer.unit) or read_unit(key.unit):
            return False
        return len(nouns) == 1 or not all(noun in self.question.lower() for noun in nouns)

    def _with_units(self, given: Amount, right: Amount) -> Outcome:
        """A bare number takes the unit that the question asks for."""
        if given.is_percentage != right.is_percentage:
            return not (given.unit or right.unit) and self._with_one_percentage(given, right)
        own = given.unit or right.unit
        if own is None or (given.unit and right.unit):
            return self._with_rounding(given, right)
        asked = read_unit(self.question.unit)
        if asked and _converts(own, asked):
            return self._with_rounding(*_in_unit(asked, given, right))
        at_face_value = self._with_rounding(given, right)
        if right.unit:
            return at_face_value
        if asked:  # "5 kg", for "how many days?"
            return at_face_value and None
        if at_face_value and not own.names[0].endswith("_cent"):
            return True
        # The key is bare, and is then in one of the units that the question speaks of.
        used = {unit for unit in self.question.units if _converts(own, unit)}
        converted = any(self._with_rounding(*_in_unit(unit, given, right)) for unit in used)
        if not used or any(set(own.names) & set(unit.names) for unit in used):
            return at_face_value or (None if converted else at_face_value)
        if len(used) == 1 and converted:
            return True
        return None if converted or at_face_value else False

    def _with_one_percentage(self, given: Amount, right: Amount) -> Outcome:
        question, bare = self.question, right if given.is_percentage else given
        is_about_percent = _ABOUT_PERCENT.search(question.lower()) is not None
        is_count = _ASKS_FOR_A_COUNT.search(question.request) is not None
        is_a_sum = (
            bool(question)
            and not (is_about_percent or question.notation.wants_share)
            and bare.value.denominator == 1
        )
        if self._with_rounding(*(each._replace(is_percentage=True) for each in (given, right))):
            if given.is_percentage and is_count:
                return False
            return is_about_percent or not question or None
        if given.is_percentage and (is_count or abs(bare.value) > 1 or is_a_sum):
            # 84 is not 8400%, though a factor of 1.5 may be 150%.
            is_share = not is_count and bare.value.denominator > 1 and not is_about_percent
            return is_share and given.as_share().equals(right)
        if question.rounding and question.rounding.of_percentage:
            a, b = (
                Amount(each.value * (100 if each is bare else 1), is_percentage=True)
                for each in (given, right)
            )
            return self._with_rounding(a, b)
        return self._with_rounding(
            *(each.as_share() if each.is_percentage else each for each in (given, right))
        )

    def _with_rounding(self, given: Amount, right: Amount) -> Outcome:
        is_equal = right.equals(given) or given.equals(right)
        if rounding := self.question.rounding:
            if given.equals(rounded := rounding.of(right)) or rounded.equals(given):
                return True
            return None if is_equal else False  # The key itself is not rounded as asked.
        if is_equal or given.is_rounding_of(right):
            return True
        if self.exact_key or not right.is_rounding_of(given):
            return False
        exact = self._calculated(right)
        return exact is None or exact.equals(given) or given.is_rounding_of(exact)

    def _calculated(self, key: Amount) -> Amount | None:
        """The value of a question that is a bare calculation, if the key is that or rounds it."""
        stated = self.question.stated
        formulas = [each for each in stated if isinstance(each, Expression | Number)]
        is_brief = len(re.findall(r"[^\W\d]{2,}", self.question.request)) <= _MOST_WORDS + 2
        for formula in formulas if is_brief and len(stated) == 1 else ():
            for exact in amounts_of(formula):
                exact = exact.as_share() if exact.is_percentage and not key.is_percentage else exact
                if key.equals(exact) or key.is_rounding_of(exact):
                    return exact._replace(places=None)
        return None

    def _how_near(
        self, answer: Value, given: Amount, right: Amount
    ) -> Literal["unit", "rounding"] | None:
        if not (given.value and right.value):
            return None
        if (given.unit, given.is_percentage) != (right.unit, right.is_percentage):
            ratio = given.value / right.value
            is_unscaled = not given.unit and max(ratio, 1 / ratio) in _UNIT_FACTORS
            if ratio == 1 or is_unscaled:
                return "unit"
        number = answer.amount if isinstance(answer, Quantity) else answer
        rounding = self.question.rounding
        for value in right.in_unit_of(given):
            if (
                isinstance(number, Number)
                and not number.fraction
                and _rounds(value, given.value, number.places)
            ):
                return "rounding"
            if rounding and abs(value - given.value) <= Fraction(10) ** -rounding.places_for(value):
                return "rounding"
            places = next((n for n in range(1, 10) if (value * 10**n).denominator == 1), 0)
            if places and value.denominator > 1 and _rounds(given.value, value, places):
                return "rounding"
        return None


def _converts(one: Unit, other: Unit) -> bool:
    return one == other or bool(
        Amount(Fraction(1), None, one).in_unit_of(Amount(Fraction(1), None, other))
    )


def _in_unit(unit: Unit, *amounts: Amount) -> list[Amount]:
    return [each._replace(unit=each.unit or unit) for each in amounts]


def _rounds(full: Fraction, short: Fraction, places: int) -> bool:
    """Whether `short` is `full` rounded either way, at those places."""
    scale = Fraction(10) ** places
    return short * scale in (math.floor(full * scale), math.ceil(full * scale))
