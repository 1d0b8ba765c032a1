"""Marks an answer against a key, as an examiner would."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

from mathvote.answers.equivalence import NO_PAIRS, Equivalence, Pairs
from mathvote.answers.evaluation import TooLarge
from mathvote.answers.notation import normalize
from mathvote.answers.outcomes import Outcome
from mathvote.answers.parsing import parse
from mathvote.answers.question import Question
from mathvote.answers.reading import find_answer, parse_key
from mathvote.answers.statements import read_bare
from mathvote.answers.stored import to_value
from mathvote.answers.values import (
    Expression,
    Inequality,
    Interval,
    Number,
    Quantity,
    Set,
    Text,
    Value,
    items_of,
    unlabelled,
)
from mathvote.domain.answer import MAX_TEXT, Answer
from mathvote.domain.results import Grade
from mathvote.marking.amounts import AmountMarker
from mathvote.marking.form import is_in_form

CORRECT = Grade(verdict="correct")
UNREADABLE = Grade(verdict="unsure", reason="unreadable")
PAST_LIMIT = Grade(verdict="unsure", reason="limit")

_LONGEST_NAME, _ENDING = 4, 200
_REPLY = re.compile(
    r"""  # Signs that a text is more than a bare answer: a box, a tag, a second line or sentence.
    fbox | \#\#\#\# | <\| | <(?!su[bp]>)\w{3,}> | </(?!su[bp]>) | \[(?:THINK|ANSWER)\]
    | \n(?![^\n]*\\end) | \.\ (?<![rs]\.\ )[A-Z]
    """,
    re.VERBOSE,
)
_SHARE = re.compile(r"\b(?:out of|in) (?:\d|\w+$)", re.MULTILINE)
_THOUSANDS = re.compile(r"\d[kK]\b")
_NO_KEYS = ("", "nan", "null", "n/a")


def mark(
    answer: Answer | str,
    key: Answer | str,
    question: Question,
    *,
    exact_key: bool = False,
    equal: Pairs = NO_PAIRS,
) -> Grade:
    """Marks an answer. It does a bounded amount of work, and raises nothing.

    Args:
        answer: Text is a bare answer or a whole reply.
        key: Text is a bare key or a worked solution.
        exact_key: The key is known to be no rounding, whatever its decimal places.
        equal: What algebra in the executor has found equal.
    """
    return Marker(question, exact_key, equal).mark(answer, key)


def read(given: Answer | str, question: Question) -> Value | None:
    """The value of a bare answer, or of the final answer in a reply."""
    if isinstance(given, Answer):
        return to_value(given, question.notation)
    if given.isdecimal():
        return parse(given)
    if len(given) < _ENDING and given.strip().lower() in _NO_KEYS:
        return None
    if (
        len(given) > MAX_TEXT
        or "boxed" in given
        or "\n\n" in given.strip()
        or _REPLY.search(given.strip())
    ):
        return find_answer(given, question)
    text = normalize(given).strip()
    if value := read_bare(text, question):
        return value
    # Mathematics that does not parse whole is never taken for some number within it.
    is_formula = "\\" in text and "answer" not in text.lower()
    return (None if is_formula else find_answer(given, question)) or parse_key(text, question)


def is_usable_key(key: Answer | str) -> bool:
    """Whether an answer can be marked against it: not if it is empty, or a piece of prose."""
    value = read(key, Question())
    return value is not None and not (
        isinstance(value, Text) and not value.needs_algebra and len(value.words) > _LONGEST_NAME
    )


@dataclass
class Marker:
    """Marks answers to one question. `open_pairs` collects what needs algebra in the executor."""

    question: Question
    exact_key: bool = False
    equal: Pairs = NO_PAIRS
    open_pairs: list[tuple[Answer, Answer]] = field(default_factory=list)
    _is_key_written: bool = False

    def mark(self, answer: Answer | str, key: Answer | str) -> Grade:
        given, right = read(answer, self.question), read(key, self.question)
        self._is_key_written = isinstance(key, str)
        if right is None:
            return UNREADABLE
        if not self.question and right in (given, _amount_of(given)):
            return CORRECT
        grade = self._mark_values(given, right) if given else UNREADABLE
        if grade.verdict == "correct":
            return grade
        for other, settles in self._other_readings(
            f"{str(answer)[-_ENDING:]}\n{str(key)[-_ENDING:]}", given, right
        ):
            one, two = read(answer, other), read(key, other)
            pairs = {(one, right), (given, two), (one, two)} - {(given, right)}
            if any(a and b and self._mark_values(a, b) == CORRECT for a, b in pairs):
                return CORRECT if settles else UNREADABLE
        for text in _other_punctuation(answer, right) if isinstance(answer, str) else ():
            if (one := read(text, self.question)) and self._mark_values(one, right) == CORRECT:
                return CORRECT
        return grade

    def _other_readings(
        self, texts: str, given: Value | None, right: Value
    ) -> Iterator[tuple[Question, bool]]:
        """The question in other notations, and whether a match in one is enough to be correct."""
        question, notation = self.question, self.question.notation
        is_pair = any(isinstance(each, Set) and len(each.items) == 2 for each in (given, right))
        if notation.decimal_comma:
            yield question.with_notation(decimal_comma=False, comma_separates=True), False
        elif (is_pair and "," in texts) or "€" in texts:
            # "2,5" for a key of 2.5 is no list, and "1.200 €" has no tenths of a cent.
            settles = question.language is None and isinstance(unlabelled(right), Number | Quantity)
            yield question.with_notation(decimal_comma=True, comma_separates=False), settles
        elif question and question.language is None and re.search(r"\d\.\d{3}\b", texts):
            yield question.with_notation(decimal_comma=True, comma_separates=False), False
        if _SHARE.search(texts):
            yield question.with_notation(wants_share=True), True
        if "≈" in texts or "approx" in texts:
            yield (
                question.with_notation(prefers_exact=not notation.prefers_exact),
                not question.rounding,
            )
        if _THOUSANDS.search(texts) and not (notation.algebraic or "k" in notation.variables):
            yield question.with_notation(k_is_thousand=True), bool(question)

    def _mark_values(self, given: Value, right: Value) -> Grade:
        amounts = AmountMarker(self.question, self.exact_key)
        equivalence = Equivalence(self.question, amounts.matches, self.equal, self.open_pairs)
        outcome = equivalence.same(given, right)
        if outcome:
            try:
                outcome = is_in_form(given, right, self.question)
                # A key that someone wrote shows whether the form is really wanted.
                if (
                    not outcome
                    and self._is_key_written
                    and not is_in_form(right, right, self.question)
                ):
                    outcome = True
            except TooLarge:
                return PAST_LIMIT
            return {True: CORRECT, False: _incorrect("form"), None: UNREADABLE}[outcome]
        if outcome is None:
            return PAST_LIMIT if equivalence.passed_limit or self.open_pairs else UNREADABLE
        near_miss = amounts.near_miss
        formulas = [_without_conditions(each) for each in (given, right)]
        is_conditional = (formulas[0] is given) != (formulas[1] is right) and equivalence.same(
            *formulas
        )
        if is_conditional or self._has_stray_letters(given, right):
            return UNREADABLE
        pieces = (
            (replace(right, rest=()), *right.rest)
            if isinstance(right, Quantity) and right.rest
            else ()
        )
        if (
            pieces
            and isinstance(given, Quantity)
            and any(equivalence.same(given, each) for each in pieces)
        ):
            return _incorrect("part")
        if parts := items_of(right):
            own = items_of(given) or (given,)
            shared: Iterator[Outcome] = (equivalence.same(a, b) for a in own for b in parts)
            return _incorrect("part" if any(shared) else None)
        return _incorrect(None if items_of(given) else near_miss)

    def _has_stray_letters(self, given: Value, right: Value) -> bool:
        """Whether a supposed formula, against a key that is a number, is a slip such as 8O."""
        given, notation = unlabelled(given), self.question.notation
        if not (isinstance(given, Expression) and isinstance(unlabelled(right), Number | Quantity)):
            return False
        is_scaled = re.fullmatch(r"[\d.]+[kKMB]", given.text)
        return bool(given.term.variables - notation.variables) and not (
            notation.algebraic or is_scaled
        )


def _other_punctuation(answer: str, key: Value) -> Iterator[str]:
    """The answer as the key shows that it may be meant."""
    if isinstance(key, Set) and re.search(r"\d,\d{3}", answer[-_ENDING:]):  # The roots 10,100.
        yield answer.replace(",", ", ")
    if re.search(r"[a-z]{2} [\d.,]+!\s*$", answer[-_ENDING:]):  # "The answer is 5!"
        yield answer.rstrip().removesuffix("!")


def _amount_of(value: Value | None) -> Value | None:
    return value.amount if isinstance(value, Quantity) and not value.rest else None


def _without_conditions(value: Value) -> Value:
    """The y = 1/x of "y = 1/x, x ≠ 0". Any other value stays as it is."""
    first, *others = items_of(value) or (value,)
    are_conditions = all(isinstance(each, Interval | Inequality) for each in others)
    return first if others and are_conditions and not isinstance(first, Interval) else value


def _incorrect(reason: Literal["unit", "rounding", "part", "form"] | None) -> Grade:
    return Grade(verdict="incorrect", reason=reason)
