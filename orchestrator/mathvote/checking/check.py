"""Checks someone's answer and working against a vote that was taken without sight of them."""

import math
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from typing import Self

from mathvote.answers.agreement import Agreement
from mathvote.answers.notation import normalize
from mathvote.answers.question import Question, check_question
from mathvote.answers.reading import read_key, read_stated
from mathvote.answers.values import written_in_full
from mathvote.checking.explanation import explain, winning_work
from mathvote.checking.verdict import judge
from mathvote.checking.working import first_slip, first_wrong_idea
from mathvote.domain.answer import MAX_TEXT, Answer
from mathvote.domain.errors import BadInput
from mathvote.domain.results import Check, Solution
from mathvote.solver.core import verdict
from mathvote.solver.solving import Solving

MAX_WORKING, MAX_LINES = 16_000, 200
# Below this, the winning work is too doubtful to hold anyone's against.
_SURE_ENOUGH_TO_COMPARE = 0.7


@dataclass(frozen=True)
class Submission:
    """`written` is text that reads as `answer`, and `lines` are those of the working."""

    question: Question
    answer: Answer
    written: str
    lines: tuple[str, ...] = ()
    hint: bool = False

    @classmethod
    def read(
        cls, question: str, answer: str | float, working: str | None = None, hint: bool = False
    ) -> Self:
        """Raises BadInput if a part is unusable."""
        checked = check_question(question)
        read = _read_answer(answer, checked)
        if not isinstance(answer, str):
            return replace(cls.of(checked, read, working), hint=hint)
        written = answer.encode(errors="replace").decode()
        return cls(checked, read, written, read_working(working), hint)

    @classmethod
    def of(cls, question: Question, answer: Answer, working: str | None) -> Self:
        written = written_in_full(answer)
        if answer.places and question.notation.decimal_comma:
            written = written.replace(".", ",", 1)
        return cls(question, answer, written, read_working(working))


def read_working(working: str | None) -> tuple[str, ...]:
    if not isinstance(working, str | None):
        raise BadInput(f"the working must be text, a step a line, not {type(working).__name__}")
    text = (working or "").rstrip().encode(errors="replace").decode()
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n") if text else []
    if len(text) > MAX_WORKING or len(lines) > MAX_LINES:
        raise BadInput(f"shorten the working to {MAX_LINES} lines and {MAX_WORKING:,} characters")
    return tuple(lines)


def _read_answer(given: object, question: Question) -> Answer:
    try:
        match given:
            case int() | Fraction() if not isinstance(given, bool):
                return Answer.exact(given)
            case float() | Decimal() if math.isfinite(given):
                return Answer.from_float(given)
            case str() if len(given) <= MAX_TEXT:
                text = normalize(given.encode(errors="replace").decode()).strip()
                if answer := read_key(text, question):
                    return (answer.kind == "text" and read_stated(text, question)) or answer
    except ValueError as error:
        raise BadInput(f"the answer to check is unusable: {error}") from None
    raise BadInput(f"give the answer to check: a number, or text of up to {MAX_TEXT:,} characters")


async def solve_and_check(submission: Submission, solving: Solving) -> Check:
    """Solves the problem without sight of the answer or the working, and then compares."""
    return await check(submission, await verdict(solving.stream()), solving)


async def check(submission: Submission, solution: Solution, solving: Solving) -> Check:
    """The verdict is fixed before any model sees the working."""
    method, question = solving.method, submission.question
    await solving.comparison.add([submission.answer, *(each.value for each in solution.attempts)])
    agreement = solving.comparison.agreement
    result = judge(
        submission.answer,
        solution,
        agreement,
        target=method.target_confidence,
        tools=len(method.tools),
    )
    fault = first_slip(submission.lines, question)
    is_open = submission.lines and not (fault and fault.line == 1)
    if is_open and _is_likely_wrong(submission.answer, result, agreement):
        work = winning_work(solution, agreement)[1]
        idea = await first_wrong_idea(submission.lines, question, work, solving.ask)
        fault = idea if idea and (not fault or idea.line < fault.line) else fault
    if fault:
        result = replace(
            result,
            first_wrong_step=fault.line,
            step_fault=fault.reason,
            step_found_by=fault.found_by,
        )
    explanation = solution.explanation or await explain(solution, agreement, solving.ask)
    return replace(result, solution=solving.with_totals(replace(solution, explanation=explanation)))


def _is_likely_wrong(given: Answer, result: Check, agreement: Agreement) -> bool:
    """Short of a dispute, one attempt that shares the answer is enough to leave it alone."""
    solution = result.solution
    if result.verdict != "unsure" or solution.value is None:
        return result.verdict == "disputed"
    is_shared = any(agreement.holds(each.value, given) for each in solution.candidates)
    return not is_shared and (solution.confidence or 0) >= _SURE_ENOUGH_TO_COMPARE
