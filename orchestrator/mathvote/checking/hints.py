"""Turns a check into one that a pupil may see: it points the way, and holds no answer.

No model writes any of it, so no wording of a question or a working can draw the answer out. Its
sentences are fixed, and quote only numbers that the question or the pupil gave.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from mathvote.checking.verdict import NEAR_MISSES, UNANSWERABLE
from mathvote.domain.answer import Answer
from mathvote.domain.results import Check, Decision, Solution
from mathvote.marking.working.calculations import Calculation, calculations_in, numbers_in
from mathvote.marking.working.route import Route

_REASONS = {
    "confirmed": "The answer is right.",
    "disputed": "The answer is not right yet.",
    "unsure": "It is not certain whether the answer is right.",
}
_FAULTS = {
    "calculator": "The arithmetic of this line does not come out.",
    "model": "This line seems to go astray.",
}
_FOR_NEAR_MISSES = {
    "unit": "Look at the units: which does the question ask for, and which did you work in?",
    "rounding": "Keep all the digits until the end. Then round only as the question asks.",
    "part": "Read the question again: it asks for more than you gave.",
    "form": "Read how the question wants the answer written, and carry on until yours is.",
}
_FOR_A_SLIP = "Work that line out again, slowly. Then check it by working backwards."
_FOR_A_LINE = "Say in words what that line finds. Does the question tell you to find it that way?"
_FOR_RIGHT = "Well done. There is nothing to change."
_FOR_DOUBT = "Write the answer by itself, and test it: does it fit every fact in the question?"
_FOR_NO_ANSWER = "List what the question tells you. Is it enough to find what it asks for?"
_FOR_A_START = "Read the question again. Write down what you know and what it asks, a step a line."


def as_hint(check: Check, route: Route, answer: str, lines: Sequence[str]) -> Check:
    """The check with a hint, and without anything that the attempts or a model wrote.

    Args:
        route: What the right attempts calculate.
        answer: The pupil's answer, as it was written.
        lines: The pupil's working.
    """
    solution = check.solution
    reason = _REASONS[check.verdict]
    if solution.unanswerable:
        reason = f"{UNANSWERABLE[solution.unanswerable]}."
    near_miss = check.near_miss if check.verdict == "disputed" else None
    return Check(
        verdict=check.verdict,
        reason=f"{reason} {NEAR_MISSES[near_miss]}" if near_miss else reason,
        near_miss=near_miss,
        first_wrong_step=check.first_wrong_step,
        step_fault=_FAULTS[check.step_found_by] if check.step_found_by else None,
        step_found_by=check.step_found_by,
        hint=_hint(check, route, answer, lines),
        solution=Solution(
            decision=Decision.NONE,
            candidates=(),
            attempts=(),
            usage_by_model=solution.usage_by_model,
            seconds=solution.seconds,
            request_id=solution.request_id,
        ),
    )


def _hint(check: Check, route: Route, answer: str, lines: Sequence[str]) -> str:
    if check.step_found_by == "calculator":
        return _FOR_A_SLIP
    if check.verdict == "confirmed":
        return _FOR_RIGHT
    if check.solution.unanswerable:
        return _FOR_NO_ANSWER
    if check.verdict == "unsure" and not check.first_wrong_step:
        return _FOR_DOUBT
    if check.near_miss:
        return _FOR_NEAR_MISSES[check.near_miss]
    line = lines[check.first_wrong_step - 1] if check.first_wrong_step else None
    answers = (str(each.value) for each in check.solution.candidates)
    secret = {n for each in answers for n in numbers_in(each, route.question.as_printed)}
    for sentence, numbers in _nudges(route, answer, lines, line):
        if secret.isdisjoint(numbers):  # The answer may happen to be a number of the question.
            return sentence.format(*(Answer.exact(each) for each in numbers))
    return _FOR_A_LINE if line else _FOR_A_START


def _nudges(
    route: Route, answer: str, lines: Sequence[str], wrong_line: str | None
) -> Iterator[tuple[str, Sequence[Fraction]]]:
    """Sentences that fit the mistake, the closest first, each with the numbers that it quotes."""
    question = route.question
    for each in calculations_in(wrong_line or "", question):
        if any(_is_other_operation(each, right) for right in route.calculations):
            yield "{} and {} are the numbers to use. Think again about how.", each.operands
    used = {number for each in route.calculations for number in each.operands}
    for number in numbers_in(answer, question)[-1:]:
        if number in used and any(each.result == number for each in route.calculations):
            yield "{} is a step on the way. What does the question still ask you to do?", [number]
    if lines:
        written = set(numbers_in("\n".join(lines), question))
        written |= {number * scale for number in written for scale in (100, Fraction(1, 100))}
        for number in sorted((used & route.given) - written - {Fraction(1)}):
            yield "Your working does not use the {} in the question. What is it for?", [number]
    for each in route.calculations[:1] if not lines else ():
        if len(each.operands) == 2 and route.given.issuperset(each.operands):
            yield "Start with the {} and the {}. What can you find from them?", each.operands


def _is_other_operation(pupils: Calculation, right: Calculation) -> bool:
    """Whether the pupil took the two numbers of a right step, and did something else with them."""
    has_same_numbers = sorted(pupils.operands) == sorted(right.operands)
    return has_same_numbers and len(right.operands) == 2 and pupils.result != right.result
