"""Whether two typed values are the same: True, False, or None when that cannot be told.

The vote and the marker share these rules for every type. Each brings its own for amounts.
"""

import difflib
import string
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from mathvote.answers import algebra
from mathvote.answers.amounts import amounts_of
from mathvote.answers.evaluation import TooLarge
from mathvote.answers.options import named_key
from mathvote.answers.outcomes import Outcome, all_of, any_of, matched
from mathvote.answers.question import Question
from mathvote.answers.recasting import as_algebra, recast
from mathvote.answers.relations import has_variables
from mathvote.answers.terms import Term
from mathvote.answers.units import read_unit
from mathvote.answers.values import (
    Equation,
    Expression,
    Inequality,
    Interval,
    Matrix,
    Number,
    Numeral,
    Option,
    Parts,
    Quantity,
    Ratio,
    Set,
    Span,
    Text,
    TimeOfDay,
    Truth,
    Tuple,
    Value,
    as_term,
)
from mathvote.domain.answer import Answer

# Answers that algebra in the executor found equal. They have no units.
Pairs = frozenset[frozenset[Answer]]
NO_PAIRS: Pairs = frozenset()

_SIMILAR_SPELLING = 0.75
_MOST_COMPARISONS = 3_000


@dataclass
class Equivalence:
    """One comparison of answers to `question`.

    Attributes:
        same_amounts: Compares two values that are each a real amount.
        open_pairs: Collects the pairs that only algebra in the executor can settle.
        passed_limit: Set when a value is too large to work out.
    """

    question: Question
    same_amounts: Callable[[Value, Value], Outcome]
    equal: Pairs = NO_PAIRS
    open_pairs: list[tuple[Answer, Answer]] = field(default_factory=list)
    passed_limit: bool = False
    _comparisons: int = 0

    def same(self, first: Value, second: Value) -> Outcome:
        """The values reach `same_amounts` in this order."""
        self._comparisons += 1
        try:
            if self._comparisons > _MOST_COMPARISONS:
                raise TooLarge
            return self._same(first, second)
        except TooLarge:
            self.passed_limit = True
            return True if first == second else None

    def _same(self, first: Value, second: Value) -> Outcome:
        if (
            isinstance(first, Option)
            or isinstance(second, Option)
            or self._has_letters(first, second)
        ):
            return self._same_choice(first, second)
        if _may_be_an_option(first, second) or _may_be_an_option(second, first):
            return None  # It may name an option that the question does not list.
        one, other = recast(first, second, self.question), recast(second, first, self.question)
        if one is not first or other is not second:
            return self.same(one, other)
        if isinstance(first, Text) or isinstance(second, Text):
            return self._same_text(first, second)
        if isinstance(first, Set | Tuple | Parts) and isinstance(second, Set | Tuple | Parts):
            return self._same_several(first, second)
        if _is_scalar(first) and _is_scalar(second):
            return self._same_scalars(first, second)
        return self._same_structure(first, second)

    def _has_letters(self, *values: Value) -> bool:
        keys = {option.key for option in self.question.options.offered if option.key}
        return bool(keys) and any(named_key(each) in keys for each in values)

    def _same_choice(self, first: Value, second: Value) -> Outcome:
        if not all(map(self._is_consistent, (first, second))):
            return None
        if named_key(first) and named_key(second):
            return named_key(first) == named_key(second)
        one, other = (self._content(each) if named_key(each) else each for each in (first, second))
        return self.same(one, other) if one and other else None

    def _content(self, value: Value) -> Value | None:
        """What the option says that the value names."""
        key = named_key(value)
        offered = (each.value for each in self.question.options.offered if each.key == key)
        content = next(offered, value.content if isinstance(value, Option) else None)
        return None if content is None or named_key(content) else content

    def _is_consistent(self, value: Value) -> bool:
        """False for "(B) 5" if option B is 4."""
        if not isinstance(value, Option) or value.content is None or named_key(value.content):
            return True
        return self.same(value.content, self._content(value) or value.content) is not False

    def _same_text(self, first: Value, second: Value) -> Outcome:
        texts = [each for each in (first, second) if isinstance(each, Text)]
        if len(texts) == 2 and texts[0].words == texts[1].words:
            return True
        pair = Answer.text(first.text), Answer.text(second.text)
        if frozenset(pair) in self.equal:
            return True
        if any(each.needs_algebra for each in texts):
            if all(
                isinstance(each, Number | Expression) or each in texts for each in (first, second)
            ):
                self.open_pairs.append(pair)
            return None
        if len(texts) < 2:
            return True if first.text.casefold() == second.text.casefold() else None
        offered = [each.value for each in self.question.options.offered]
        if all(each in offered for each in texts):
            return False
        # Two single words differ, unless one may be the other misspelt or cut short.
        one, other = sorted((" ".join(each.words) for each in texts), key=len)
        is_alike = other.startswith(one) or (
            difflib.SequenceMatcher(None, one[:40], other[:40]).ratio() >= _SIMILAR_SPELLING
        )
        return False if one.isalpha() and other.isalpha() and not is_alike else None

    def _same_scalars(self, first: Value, second: Value) -> Outcome:
        if amounts_of(first) and amounts_of(second):
            outcome = self.same_amounts(first, second)
            is_exact = isinstance(first, Expression) and isinstance(second, Expression)
            if outcome and is_exact and not self.question.rounding:
                outcome = self._same_formulas(first, second)
        else:
            outcome = self._same_formulas(first, second)
        if outcome is False:
            one, other = (_read_otherwise(each) for each in (first, second))
            readings = [(one, second)] * (one is not first) + [(first, other)] * (
                other is not second
            )
            if any(self._same_scalars(_settled(a), _settled(b)) for a, b in readings):
                return None
        return outcome

    def _same_formulas(self, first: Value, second: Value) -> Outcome:
        units = [read_unit(each.unit) for each in (first, second) if isinstance(each, Quantity)]
        if len(set(filter(None, units))) > 1:
            return None
        one, other = (as_term(e.amount if isinstance(e, Quantity) else e) for e in (first, second))
        if one is None or other is None:
            return None
        return algebra.same_terms(one, other, self.question)

    def _same_structure(self, first: Value, second: Value) -> Outcome:
        match first, second:
            case _ if first == second:
                return True
            case Truth(), Truth():
                return first.value == second.value
            case Numeral(), Numeral():
                return first.digits == second.digits and len({first.base, second.base} - {None}) < 2
            case TimeOfDay(), TimeOfDay():
                return _same_time(first, second)
            case Ratio(), Ratio():
                return self._same_ratio(first, second)
            case Equation(), Equation():
                return algebra.same_equation(first, second)
            case Inequality(), Inequality():
                return algebra.same_inequality(first, second)
            case Interval(), Interval():
                if len({each.variable.lower() for each in (first, second) if each.variable}) > 1:
                    return all_of([matched(first.spans, second.spans, self._same_span), None])
                return matched(first.spans, second.spans, self._same_span)
            case Matrix(), Matrix():
                if list(map(len, first.rows)) != list(map(len, second.rows)):
                    return False
                return all_of(map(self._in_order, first.rows, second.rows))
        return any_of(self._across_types(*pair) for pair in ((first, second), (second, first)))

    def _across_types(self, first: Value, second: Value) -> Outcome:
        """Values of different types differ, except where one may be a way to write the other."""
        match first, second:
            case Ratio(items=(top, bottom)), Number() | Expression():
                terms = as_term(top), as_term(bottom), as_term(second)
                is_fraction = terms[2] is not None and "invert" in terms[2].operators
                is_fraction = is_fraction or (isinstance(second, Number) and second.form is None)
                if is_fraction and terms[0] and terms[1] and terms[2]:
                    outcome = algebra.same_terms(terms[0] / terms[1], terms[2], self.question)
                    return outcome and (self.question.notation.wants_ratio or None)
            case Parts(items=(item,)), _:
                return all_of([self.same(item, second), None])
            case Equation(), Expression():
                return algebra.stands_for(second.term, first)
            case TimeOfDay() | Ratio(), Quantity():  # 1:30 may be an hour and a half.
                unit = read_unit(second.unit)
                return None if unit and unit.family == "time" else False
            case Interval(), Inequality() | Set(has_braces=False):
                return None
        return False

    def _same_ratio(self, first: Ratio, second: Ratio) -> Outcome:
        if len(first.items) != len(second.items):
            return False
        if outcome := self._in_order(first.items, second.items):
            return True
        if first.in_words and second.in_words and not self.question.notation.wants_ratio:
            return outcome  # They may be ranges.
        ones, others = (list(filter(None, map(as_term, each.items))) for each in (first, second))
        if len(ones) + len(others) < 2 * len(first.items):
            return None
        if not all(algebra.is_not_zero(terms) for terms in (ones, others)):
            return False
        return all_of(
            algebra.same_terms(ones[m] * others[n], ones[n] * others[m], self.question)
            for m in range(min(len(ones), 2))
            for n in range(m + 1, len(ones))
        )

    def _same_span(self, first: Span, second: Span) -> Outcome:
        if first[2:] != second[2:]:
            return False
        ends = zip(first[:2], second[:2], strict=True)
        return all_of(self.same(a, b) if a and b else a is b for a, b in ends)

    def _same_several(self, first: Set | Tuple | Parts, second: Set | Tuple | Parts) -> Outcome:
        if len(first.items) != len(second.items):
            return self._same_solutions(first, second)
        if isinstance(first, Parts) and isinstance(second, Parts) and len(first.items) == 1:
            return self._same_named(first, second)
        labels = _labels(first), _labels(second)
        if len(set(labels[0])) == len(labels[0]) and set(labels[0]) == set(labels[1]):
            by_label = dict(zip(labels[1], second.items, strict=True))
            return self._in_order(first.items, [by_label[each] for each in labels[0]])
        if all(len(label) == 1 and label.isalpha() for each in labels for label in each):
            return all_of([self._in_order(first.items, second.items), None])
        brackets = {each.brackets for each in (first, second) if isinstance(each, Tuple)}
        if brackets == {"()", "[]"} and len(first.items) == 2:  # They may be intervals.
            return False
        ones, others = _in_usual_order(first), _in_usual_order(second)
        sets = [each for each in (first, second) if isinstance(each, Set)]
        is_either = len(sets) == 2 and any(each.is_either for each in sets)
        if is_either or any(each.has_braces for each in sets):
            outcome = matched(ones, others, self.same)
            return all_of([outcome, None]) if brackets else outcome
        if outcome := self._in_order(ones, others):
            return True
        if not sets:
            is_reworded = all(map(any, labels)) and matched(ones, others, self.same)
            return None if is_reworded else outcome
        if any(label and _is_in_words(label) for each in labels for label in each):
            # Beside "maximum 2, minimum 1", a bare list does not say which value is which.
            return None if matched(ones, others, self.same) else outcome
        if self.question.wants_order or any(len(set(each)) > 1 for each in labels):
            return outcome
        outcome = matched(ones, others, self.same)
        return all_of([outcome, None]) if brackets else outcome

    def _same_solutions(self, first: Value, second: Value) -> Outcome:
        """For parts that differ in number. A double root may be given once or twice."""
        if isinstance(first, Set) and isinstance(second, Set) and self.question.wants_solutions:
            return all_of(
                [
                    *(any_of(self.same(a, b) for b in second.items) for a in first.items),
                    *(any_of(self.same(a, b) for a in first.items) for b in second.items),
                ]
            )
        return False

    def _same_named(self, first: Parts, second: Parts) -> Outcome:
        labels = first.labels[0], second.labels[0]
        one, other = first.items[0], second.items[0]
        terms = as_algebra(one), as_algebra(other)
        if labels[0].lower() == labels[1].lower() or any(map(_is_in_words, labels)):
            return self.same(one, other)
        if renamed := terms[0] and algebra.with_argument_of(terms[0], *labels):
            return self.same(Expression(renamed, text=one.text), other)
        if terms[0] and terms[1] and (has_variables(one) or has_variables(other)):
            sides = zip(labels, (terms[0], terms[1]), strict=True)
            equations = (Equation(Term.symbol(name), term, text="") for name, term in sides)
            if (outcome := algebra.same_equation(*equations)) is not False:
                return outcome
        outcome = self.same(one, other)
        if any(len(label) > 1 for label in labels):  # y and f(x), or S and S_n
            return outcome
        is_named = set(labels) <= self.question.notation.variables | {"x", "y", "z"}
        return (
            False if is_named or self.question.notation.wants_equation else all_of([outcome, None])
        )

    def _in_order(self, ones: Sequence[Value], others: Sequence[Value]) -> Outcome:
        return all_of(map(self.same, ones, others))


def _may_be_an_option(letter: Value, content: Value) -> bool:
    return letter.text in ("A", "B", "C", "D", "E") and isinstance(content, Number | Quantity)


def _is_scalar(value: Value) -> bool:
    return isinstance(value, Number | Expression | Quantity)


def _is_in_words(label: str) -> bool:
    return not label or " " in label or (len(label) > 2 and label.isalpha() and not label.isupper())


def _read_otherwise(value: Value) -> Value:
    if isinstance(value, Expression) and value.other:
        return Expression(value.other, text=value.text)
    return value


def _settled(value: Value) -> Value:
    return replace(value, other=None) if isinstance(value, Expression) else value


def _same_time(first: TimeOfDay, second: TimeOfDay) -> Outcome:
    """3:00 may be 3 pm. Against 15:00, which it would be in full, it is in doubt."""
    if first.minute != second.minute or (first.hour - second.hour) % 12:
        return False
    if first.hour == second.hour:
        return True
    if not (first.is_dial or second.is_dial):
        return False
    return any(each.text[-1] in "mM" for each in (first, second)) or None


def _labels(value: Set | Tuple | Parts) -> list[str]:
    """In "5 apples and 3 pears", the nouns tell the parts apart."""
    labels = value.labels if isinstance(value, Parts) else [""] * len(value.items)
    nouns = [
        each.unit.rstrip("s") if isinstance(each, Quantity) and not read_unit(each.unit) else ""
        for each in value.items
    ]
    found = [label or noun for label, noun in zip(labels, nouns, strict=True)]
    lowered = [each.lower() for each in found]
    return lowered if len(set(lowered)) == len(set(found)) else found


def _in_usual_order(value: Set | Tuple | Parts) -> Sequence[Value]:
    """y = 4, x = 5 is the point (5, 4)."""
    labels = _labels(value)
    if all(len(each) == 1 for each in labels) and "".join(sorted(labels)) in string.ascii_lowercase:
        return [value.items[labels.index(each)] for each in sorted(labels)]
    return value.items
