"""When two attempts' answers to one question count as the same. Their form does not matter."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from mathvote.answers.amounts import Amount, amounts_of, as_angles
from mathvote.answers.conversion import convert
from mathvote.answers.equivalence import NO_PAIRS, Equivalence, Pairs
from mathvote.answers.options import named_key
from mathvote.answers.question import Question
from mathvote.answers.stored import to_value
from mathvote.answers.units import read_unit
from mathvote.answers.values import Expression, Number, Parts, Quantity, Tuple, Value
from mathvote.domain.answer import Answer

__all__ = ["NO_PAIRS", "Agreement", "Pairs"]

_NO_QUESTION = Question()


@dataclass(frozen=True)
class Agreement:
    """Agreement among the answers to `question`.

    It is symmetric, and not transitive: 0.12 and 0.13 each agree with 1/8.
    """

    question: Question = field(default=_NO_QUESTION)
    equal: Pairs = NO_PAIRS
    _known: dict[object, bool] = field(default_factory=dict, init=False, compare=False, repr=False)

    def holds(self, first: Answer, second: Answer) -> bool:
        if first == second:
            return True
        if _are_plain(first, second) and not self.question.rounding:
            return first.value == second.value
        pair = frozenset(((first, first.spelling), (second, second.spelling)))
        if pair not in self._known:
            self._known[pair] = self.agree(self._value(first), self._value(second))
        return self._known[pair]

    def agree(self, first: Value, second: Value) -> bool:
        """What is in doubt does not agree."""
        one, other = sorted((first, second), key=lambda value: value.text)
        return self._equivalence().same(one, other) is True

    def content(self, answer: Answer) -> Answer:
        """What the option says, if the answer names one. Otherwise the answer itself."""
        key = named_key(self._value(answer))
        offered = self.question.options.offered if key else ()
        return next((option.content for option in offered if option.key == key), answer)

    def restates(self, answer: Answer, other: Answer) -> bool:
        """Whether `answer` is only `other` again, as a percentage or a rounding of it."""
        if answer == other or not self.holds(answer, other):
            return False
        if "text" in (answer.kind, other.kind):
            if self.question.rounding:  # The number is wanted, and not the formula.
                return answer.kind == "text" != other.kind and self.takes_unit(
                    answer.with_unit(None)
                )
            return answer.kind == "decimal" and answer.places >= 2
        if answer.is_percentage != other.is_percentage:
            return answer.is_percentage
        if answer.value == other.value and answer.unit == other.unit:
            return (answer.kind, other.kind) == ("decimal", "exact")
        (one,), (two,) = amounts_of(self._value(answer)), amounts_of(self._value(other))
        if one.equals(two):
            return answer.value == other.value and (answer.kind, other.kind) == ("decimal", "exact")
        return one.is_rounding_of(two) and not two.is_rounding_of(one)

    def is_as_asked(self, answer: Answer) -> bool:
        """Whether the answer has the unit that the question names, or else spells out its parts."""
        if wanted := read_unit(self.question.unit):
            return read_unit(answer.unit) == wanted
        match self._value(answer) if answer.kind == "text" else None:
            case Parts(items=(_, _, *_)) | Quantity(rest=(_, *_)) | Tuple(brackets="R"):
                return True
        return False

    def takes_unit(self, answer: Answer) -> bool:
        """Whether the answer is a number or a formula that could have a unit, and has none."""
        if answer.unit or answer.kind != "text":
            return not (answer.unit or answer.is_percentage)
        return isinstance(self._value(answer), Number | Expression)

    def open_pairs(self, answers: Sequence[Answer]) -> list[tuple[Answer, Answer]]:
        """The pairs that only algebra in the executor can settle."""
        found = []
        for first, second in itertools.combinations(answers, 2):
            if "text" in (first.kind, second.kind):
                equivalence = self._equivalence()
                equivalence.same(self._value(first), self._value(second))
                found += equivalence.open_pairs
        return list(dict.fromkeys(found))

    def _value(self, answer: Answer) -> Value:
        return to_value(answer, self.question.notation)

    def _equivalence(self) -> Equivalence:
        return Equivalence(self.question, self._same_amounts, self.equal)

    def _same_amounts(self, first: Value, second: Value) -> bool:
        for pair in itertools.product(amounts_of(first), amounts_of(second)):
            two, one = as_angles(second, *as_angles(first, *pair)[::-1])
            for a, b in self._readings(one, two):
                if a.equals(b) or b.equals(a) or a.is_rounding_of(b) or b.is_rounding_of(a):
                    return True
        return False

    def _readings(self, one: Amount, other: Amount) -> Iterator[tuple[Amount, Amount]]:
        asked, own = read_unit(self.question.unit), one.unit or other.unit
        if asked and own and not (one.unit and other.unit) and convert(Fraction(1), own, asked):
            one, other = (each._replace(unit=each.unit or asked) for each in (one, other))
        pairs = [(one, other)]
        if one.is_percentage != other.is_percentage:
            a, b = (each.as_share() if each.is_percentage else each for each in (one, other))
            pairs.append((a, b))
        yield from pairs
        if rounding := self.question.rounding:
            yield rounding.of(one), rounding.of(other)
            if len(pairs) > 1:  # 0.667 is 67%, to the nearest percent.
                a, b = (Amount(each.value * 100, is_percentage=True) for each in pairs[1])
                yield rounding.of(a), rounding.of(b)


def _are_plain(first: Answer, second: Answer) -> bool:
    """Whether both are numbers in one unit, of which neither can be a rounding: the usual case."""
    return first.unit == second.unit and all(
        each.kind != "text" and each.places < 2 and not (each.is_percentage or each.spelling)
        for each in (first, second)
    )
