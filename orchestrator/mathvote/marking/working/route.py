"""The route that right attempts take, and the first line at which someone's working leaves it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple, Self

from mathvote.answers.question import Question
from mathvote.marking.working.calculations import (
    Calculation,
    calculations_in,
    calculations_of_formulas,
    numbers_in,
)

# Below this, two routes often meet in a number by chance.
_TELLING = 10


class Stray(NamedTuple):
    """A line, from 1, and the number in it that the right attempts do not reach that way."""

    line: int
    number: Fraction


@dataclass(frozen=True)
class Route:
    """What the right attempts at a question calculate.

    Attributes:
        given: The question's numbers.
        reached: The attempts' other numbers.
        known: All of those, each also as a percentage and as a share.
    """

    question: Question
    calculations: tuple[Calculation, ...]
    given: frozenset[Fraction]
    reached: frozenset[Fraction]
    known: frozenset[Fraction]

    @classmethod
    def of(cls, question: Question, prose: Iterable[str], formulas: Iterable[str] = ()) -> Self:
        """Reads the attempts' reasoning, and their programs and equations."""
        given = frozenset(numbers_in(question, question))
        numbers, calculations = {Fraction(0), Fraction(1), *given}, list[Calculation]()
        for text in prose:
            numbers.update(numbers_in(text, question))
            calculations += calculations_in(text, question, inner=True)
        for text in formulas:
            calculations += calculations_of_formulas(text)
        numbers.update(number for each in calculations for number in (*each.operands, each.result))
        scaled = (number * scale for number in numbers for scale in (1, 100, Fraction(1, 100)))
        return cls(
            question, tuple(calculations), given, frozenset(numbers - given), frozenset(scaled)
        )

    def first_stray(self, lines: Sequence[str]) -> Stray | None:
        """The earliest line with a number or a calculation that is in no right attempt.

        A line is passed over if the working goes on from it to a result of the route: 10 x 7 = 70
        is only another way to 12 x 7.
        """
        by_line = [list(calculations_in(line, self.question)) for line in lines]
        detours = self._detours([each for found in by_line for each in found])
        known = self.known | detours
        for place, (line, found) in enumerate(zip(lines, by_line, strict=True), start=1):
            results = (each.result for each in found if not self._allows(each, detours))
            # A number in words is mostly prose: "the two girls".
            written = numbers_in(line, self.question, spelled=False)
            numbers = (each for each in written if each not in known)
            for number in (*results, *numbers):
                return Stray(place, number)
        return None

    def _allows(self, calculation: Calculation, detours: set[Fraction]) -> bool:
        """Whether it is a step of a detour, or gets a result as some right attempt does."""
        result, operands = calculation.result, set(calculation.operands)
        if result in operands or result in detours:
            return True
        if result in self.reached and not operands.isdisjoint(detours):
            return True
        ways = [each for each in self.calculations if each.result == result]
        if not ways:  # An attempt may state a result without its sum.
            return result in self.reached
        return any(not operands.isdisjoint(each.operands) for each in ways)

    def _detours(self, calculations: Sequence[Calculation]) -> set[Fraction]:
        """A working's numbers that are a part of a result on the route, or that lead to one."""
        seen: set[Fraction] = set()
        advances = []  # To come back to a number that it has already had shows nothing.
        for each in calculations:
            advances += [each] if each.result not in seen else []
            seen.update(each.operands, [each.result])
        detours = {
            each.result
            for each in calculations
            if any(each.is_part_of(whole) for whole in self.calculations)
        }
        for each in reversed(advances):
            if each.result in detours or (each.result in self.reached and each.result >= _TELLING):
                detours |= set(each.operands) - self.known
        return detours
