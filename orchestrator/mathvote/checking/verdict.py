"""What a vote says about someone's answer."""

import re

from mathvote.answers.agreement import Agreement
from mathvote.answers.display import display, with_unit
from mathvote.answers.reading import read_answer
from mathvote.domain.answer import Answer
from mathvote.domain.results import Check, Decision, Grade, NearMiss, Solution, StepKind
from mathvote.marking.marker import mark

NEAR_MISSES: dict[NearMiss, str] = {
    "unit": "The number fits, but in the wrong unit.",
    "rounding": "It is close: the difference is one of rounding.",
    "part": "Only a part of it is right.",
    "form": "Its value is right, but it is not in the form that the question asks for.",
}
UNANSWERABLE = {
    "missing_information": "The question lacks a fact",
    "contradictory": "The question contradicts itself",
    "not_math": "This is no math problem",
}
_UNMARKED = {
    "limit": "The answer to check is too large or too involved to compare",
    "unreadable": "The answer to check could not be read as one answer",
}
# A float with more places than this is a quotient or a root that was cut short.
_MOST_EXACT_PLACES = 6
_MAY_ROUND = re.compile(r"round|quantize|evalf|\bN\(|\.\d+[fg%]")


def judge(
    given: Answer | str,
    solution: Solution,
    agreement: Agreement,
    *,
    target: float,
    tools: int,
    grade: Grade | None = None,
) -> Check:
    """The verdict on an answer: its mark against the vote, if the vote is sure enough.

    Args:
        target: The confidence that a verdict needs.
        tools: How many tools the user chose.
        grade: The answer's mark against the vote, if it has been marked with the executor's help.
    """
    voted, question = solution.value, agreement.question
    if voted is None:
        return Check(verdict="unsure", reason=why_no_answer(solution), solution=solution)
    grade = grade or mark(
        given, voted, question, exact_key=is_exact(solution), equal=agreement.equal
    )
    shown = shown_answer(solution, agreement)
    if grade.verdict == "unsure":
        cause = _UNMARKED["limit" if grade.reason == "limit" else "unreadable"]
        return Check(
            verdict="unsure", reason=f"{cause}. The vote gives {shown}.", solution=solution
        )
    agrees = grade.verdict == "correct"
    miss = next((each for each in NEAR_MISSES if each == grade.reason), None)
    if doubt := _doubt(solution, target, may_stand_alone=agrees and tools == 1):
        reason = f"The vote {'also ' * agrees}gives {shown}, but {doubt}."
    elif agrees:
        reason = f"The answer is {shown}."
    else:
        reason = f"The answer is {shown}, not {_as_written(given, agreement)}."
    return Check(
        verdict="unsure" if doubt else "confirmed" if agrees else "disputed",
        reason=f"{reason} {NEAR_MISSES[miss]}" if miss else reason,
        near_miss=miss,
        solution=solution,
    )


def is_exact(solution: Solution) -> bool:
    """Whether the voted decimal is known to be no rounding: a formula gave it, in full."""
    voted = solution.value
    if voted is None or voted.places > _MOST_EXACT_PLACES:
        return False
    return any(
        step.kind in (StepKind.EQUATION, StepKind.PROGRAM) and not _MAY_ROUND.search(step.text)
        for attempt in solution.attempts
        if attempt.value and attempt.value.value == voted.value
        if not attempt.shows(StepKind.ROUNDED_FROM) and not attempt.shows(StepKind.REPAIR_OF)
        for step in attempt.work
    )


def shown_answer(solution: Solution, agreement: Agreement) -> str:
    """The best candidate in its proper form."""
    others = (attempt.value for attempt in solution.attempts)
    return solution.display or display(solution.candidates[0].value, agreement.question, others)


def why_no_answer(solution: Solution) -> str:
    """A sentence for a solution that has no answer."""
    if solution.unanswerable:
        detail = solution.unanswerable_detail
        return UNANSWERABLE[solution.unanswerable] + (f": {detail.rstrip('.')}." if detail else ".")
    if solution.candidates:
        return "The vote was too unsure to give an answer."
    return "No tool gave an answer."


def _doubt(solution: Solution, target: float, *, may_stand_alone: bool) -> str | None:
    """Why the vote is not sure enough for a verdict, or None if it is."""
    if solution.confidence is not None and solution.confidence < target:
        return f"with a confidence of only {solution.confidence:.2f}"
    if solution.confidence is not None:
        is_backed = may_stand_alone or len(solution.candidates[0].tools) > 1
        return None if is_backed else "from one attempt alone"
    if solution.agreement < 2 and not may_stand_alone:
        return "from one tool alone"
    return "by a tie-break" if solution.decision is Decision.TIE_BREAK else None


def _as_written(given: Answer | str, agreement: Agreement) -> str:
    """A short answer as the pupil wrote it, and what a longer text comes to."""
    if isinstance(given, Answer):
        return with_unit(given)
    read = read_answer(given, agreement.question) if len(given.split()) > 3 else None
    return with_unit(read) if read else " ".join(given.split()).rstrip(".")
