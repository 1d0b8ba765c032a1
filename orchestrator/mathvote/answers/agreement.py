"""When two answers to one question count as the same."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from mathvote.answers import quantities
from mathvote.answers.conversion import convert
from mathvote.answers.formulas import is_formula
from mathvote.answers.options import named_key
from mathvote.answers.parts import split_parts
from mathvote.answers.quantities import FEWEST_ROUNDED_PLACES, Quantity, as_quantities
from mathvote.answers.question import Question
from mathvote.answers.texts import is_hour_of, numerals_agree, texts_agree
from mathvote.answers.units import read_unit
from mathvote.answers.values import REMAINDER, TIME_OR_RATIO, read_compound
from mathvote.answers.whole import CANONICAL, IN_A_BASE, read_whole
from mathvote.domain.answer import Answer

# Answers that algebra in the executor found equal, leaving their units aside.
Pairs = frozenset[frozenset[Answer]]
NO_PAIRS: Pairs = frozenset()

_MOST_PARTS_FOR_ALGEBRA = 4


class _Several(NamedTuple):
    """An answer's parts. `form` is its brackets, or "" for a list, or "remainder" or "compound"."""

    form: str
    labels: list[str]
    parts: list[Answer]


@dataclass(frozen=True)
class Agreement:
    """Agreement among the answers to `question`.

    It is symmetric, and not transitive: 0.12 and 0.13 each agree with 1/8.
    """

    question: Question = field(default_factory=Question)
    equal: Pairs = NO_PAIRS

    def holds(self, first: Answer, second: Answer) -> bool:
        if self._same(first, second):
            return True
        contents = self.content(first), self.content(second)
        return (contents[0] is not first) != (contents[1] is not second) and self._same(*contents)

    def content(self, answer: Answer) -> Answer:
        """What the option says, if the answer names one. Otherwise the answer itself."""
        key = named_key(answer)
        offered = self.question.options.offered if key else ()
        return next((option.content for option in offered if option.key == key), answer)

    def restates(self, answer: Answer, other: Answer) -> bool:
        """Whether `answer` is only `other` again, as a percentage or a rounding of it."""
        if not self.holds(answer, other):
            return False
        if "text" in (answer.kind, other.kind):
            if self.question.rounding:  # The number is wanted, and not the formula.
                return is_formula(answer.written) and answer.kind == "text" != other.kind
            return answer.kind == "decimal" and answer.places >= FEWEST_ROUNDED_PLACES
        if answer.is_percentage != other.is_percentage:
            return answer.is_percentage
        (one,), (two,) = as_quantities(answer), as_quantities(other)
        if quantities.are_equal(one, two):
            return answer.value == other.value and (answer.kind, other.kind) == ("decimal", "exact")
        return quantities.is_rounding(one, two) and not quantities.is_rounding(two, one)

    def is_as_asked(self, answer: Answer) -> bool:
        """Whether the answer has the unit that the question names, or else spells out its parts."""
        if wanted := read_unit(self.question.unit):
            return read_unit(answer.unit) == wanted
        several = _several(answer)
        return several is not None and (several.form.isalpha() or any(several.labels))

    def takes_unit(self, answer: Answer) -> bool:
        """Whether the answer is a number or a formula that could have a unit, and has none."""
        is_number = answer.kind != "text" or is_formula(answer.written)
        return is_number and not (answer.unit or answer.is_percentage)

    def parts_of(self, answer: Answer) -> list[Answer]:
        """The parts of an answer that has several, and otherwise none."""
        several = _several(answer)
        return several.parts if several else []

    def open_pairs(self, answers: Sequence[Answer]) -> list[tuple[Answer, Answer]]:
        """The pairs that only algebra can settle. The second of each is a formula."""
        options = [option.content for option in self.question.options.offered if option.key]
        named = options if any(map(named_key, answers)) else []
        pairs = (
            sorted(
                (each.with_unit(None) for each in pair), key=lambda each: (each.kind, each.written)
            )
            for first, second in itertools.combinations([*answers, *named], 2)
            if not self.holds(first, second)
            for pair in _algebraic_pairs(first, second)
        )
        return list(dict.fromkeys((first, second) for first, second in pairs if first != second))

    def _same(self, first: Answer, second: Answer) -> bool:
        if any(quantities.are_same(*pair) for pair in self._quantity_pairs(first, second)):
            return True
        if first.kind != "text" and second.kind != "text":
            return False
        bare = frozenset((first.with_unit(None), second.with_unit(None)))
        if bare in self.equal or _same_words(first, second):
            one, other = read_unit(first.unit), read_unit(second.unit)
            return not (one and other) or 1 in convert(Fraction(1), one, other)
        several = _several(first), _several(second)
        return bool(several[0] and several[1] and self._same_parts(several[0], several[1]))

    def _quantity_pairs(self, first: Answer, second: Answer) -> Iterator[tuple[Quantity, Quantity]]:
        as_share = first.is_percentage != second.is_percentage
        forms = [(first, second)]
        if rounding := self.question.rounding:
            forms.append((rounding.apply(first), rounding.apply(second)))
            if as_share:  # 0.667 is 67%, to the nearest percent.
                forms.append(
                    (rounding.apply(_percentage(first)), rounding.apply(_percentage(second)))
                )
        for one, other in forms:
            readings = (as_quantities(each, as_share=as_share) for each in (one, other))
            for a, b in itertools.product(*readings):
                yield a, b
                # A bare number may be in the unit that the question asks for.
                if (a.unit is None) != (b.unit is None) and (unit := read_unit(self.question.unit)):
                    yield a._replace(unit=a.unit or unit), b._replace(unit=b.unit or unit)

    def _same_parts(self, first: _Several, second: _Several) -> bool:
        forms = {first.form, second.form} - {""}
        # A program gives "3 R 4" or "2 hours 15 minutes" as a tuple.
        forms -= {"()"} if any(map(str.isalpha, forms)) else set()
        if len(first.parts) != len(second.parts) or len(forms) > 1:
            return False
        if len(set(first.labels)) == len(first.parts) and set(first.labels) == set(second.labels):
            by_label = dict(zip(second.labels, second.parts, strict=True))
            return all(map(self._same, first.parts, map(by_label.__getitem__, first.labels)))
        if _are_variables(first.labels) and _are_variables(second.labels):
            return False
        is_named = any(len(set(each.labels)) > 1 for each in (first, second))
        if "{}" not in forms and (forms or is_named or self.question.wants_order):
            return all(map(self._same, first.parts, second.parts))
        return self._all_matched(first.parts, second.parts) and self._all_matched(
            second.parts, first.parts
        )

    def _all_matched(self, parts: list[Answer], others: list[Answer]) -> bool:
        """Whether each part has a partner of its own, in any order."""
        left = list(others)
        for part in parts:
            place = next((n for n, other in enumerate(left) if self._same(part, other)), None)
            if place is None:
                return False
            del left[place]
        return True


def _percentage(answer: Answer) -> Answer:
    if answer.value is None or answer.is_percentage:
        return answer
    return Answer("exact", f"{Answer.exact(answer.value * 100).written}%")


def _same_words(first: Answer, second: Answer) -> bool:
    if first.kind == second.kind:
        return texts_agree(first.written, second.written)
    return numerals_agree(first.written, second.written) or is_hour_of(first, second)


def _are_variables(labels: list[str]) -> bool:
    return all(len(label) == 1 and label.isascii() for label in labels)


def _several(answer: Answer) -> _Several | None:
    if answer.kind != "text":
        return None
    if match := REMAINDER.fullmatch(answer.written):
        return _Several("remainder", ["", ""], [Answer.exact(int(n)) for n in match.groups()])
    if pieces := read_compound(answer.written):
        return _Several("compound", [""] * len(pieces), pieces)
    if (split := split_parts(answer.written, CANONICAL)) is None:
        return None
    parts = [
        read_whole(text, CANONICAL) or Answer.text(text.strip() or "?") for _, text in split.parts
    ]
    # In "5 apples and 3 pears", the nouns tell the parts apart.
    nouns = ["" if read_unit(part.unit) else (part.unit or "").rstrip("s") for part in parts]
    labels = [(label or noun).lower() for (label, _), noun in zip(split.parts, nouns, strict=True)]
    if _are_variables(labels):  # y = 4, x = 5 is the point (5, 4).
        order = sorted(range(len(parts)), key=labels.__getitem__)
        labels, parts = [labels[n] for n in order], [parts[n] for n in order]
    return _Several(split.brackets, labels, parts)


def _algebraic_pairs(first: Answer, second: Answer) -> Iterator[tuple[Answer, Answer]]:
    one, other = _several(first), _several(second)
    if one and other:
        if len(one.parts) == len(other.parts):
            few = len(one.parts) <= _MOST_PARTS_FOR_ALGEBRA
            pairs = (
                itertools.product(one.parts, other.parts)
                if few
                else zip(one.parts, other.parts, strict=True)
            )
            yield from (pair for each in pairs for pair in _algebraic_pairs(*each))
        return
    formulas = [_is_algebra(each) and not _several(each) for each in (first, second)]
    usable = [
        each.kind != "text" or _is_algebra(each) or _several(each) for each in (first, second)
    ]
    if any(formulas) and all(usable):
        yield first, second


def _is_algebra(answer: Answer) -> bool:
    text = answer.written
    is_numeral = IN_A_BASE.fullmatch(text) and ("_" in text or text.isupper() or text[:2] == "0x")
    if answer.kind != "text" or is_numeral or TIME_OR_RATIO.fullmatch(text):
        return False
    return is_formula(text) and not read_compound(text) and not REMAINDER.fullmatch(text)
