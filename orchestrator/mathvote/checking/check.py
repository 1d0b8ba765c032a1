"""Checks someone's answer and working against a vote that was taken without sight of them."""

import asyncio
import math
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from typing import Self

from mathvote.answers.agreement import Agreement
from mathvote.answers.display import written_in_full
from mathvote.answers.question import Question, check_question
from mathvote.checking import grading
from mathvote.checking.explanation import explain, right_steps, winning_work
from mathvote.checking.hints import as_hint
from mathvote.checking.verdict import is_exact, judge
from mathvote.checking.working import Reviewer, first_fault, first_slip
from mathvote.domain.answer import MAX_TEXT, Answer
from mathvote.domain.errors import BadInput
from mathvote.domain.results import Check, Grade, Solution, StepKind
from mathvote.marking.marker import mark
from mathvote.marking.working.route import Route
from mathvote.solver.core import verdict
from mathvote.solver.solving import Solving

MAX_WORKING, MAX_LINES = 16_000, 200
# Below this, the winning work is too doubtful to hold anyone's against.
_SURE_ENOUGH_TO_COMPARE = 0.7


@dataclass(frozen=True)
class Submission:
    """What someone hands in to be checked.

    Attributes:
        answer: Text as it was written, whose form may count, or an answer that is already read.
        lines: The lines of the working.
        hint: The result is for a pupil: it gives a hint, and nothing that holds the right answer.
    """

    question: Question
    answer: Answer | str
    lines: tuple[str, ...] = ()
    hint: bool = False

    @classmethod
    def read(
        cls, question: str, answer: str | float, working: str | None = None, hint: bool = False
    ) -> Self:
        """The submission in a caller's request. Raises BadInput if a part is unusable."""
        return cls(check_question(question), _checked_answer(answer), read_working(working), hint)

    @classmethod
    def of(cls, question: Question, answer: Answer | str, working: str | None) -> Self:
        """The submission in a row of a file, whose question and answer have been checked."""
        return cls(question, answer, read_working(working))

    @property
    def written(self) -> str:
        """Text that reads as the answer."""
        if isinstance(self.answer, str):
            return self.answer
        written = written_in_full(self.answer)
        has_comma = self.answer.places and self.question.notation.decimal_comma
        return written.replace(".", ",", 1) if has_comma else written


def read_working(working: str | None) -> tuple[str, ...]:
    """The lines of a working. Raises BadInput if it is no text, or too long."""
    if not isinstance(working, str | None):
        raise BadInput(f"the working must be text, a step a line, not {type(working).__name__}")
    text = (working or "").rstrip().encode(errors="replace").decode()
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n") if text else []
    if len(text) > MAX_WORKING or len(lines) > MAX_LINES:
        raise BadInput(f"shorten the working to {MAX_LINES} lines and {MAX_WORKING:,} characters")
    return tuple(lines)


def _checked_answer(given: object) -> Answer | str:
    try:
        match given:
            case int() | Fraction() if not isinstance(given, bool):
                return Answer.exact(given)
            case float() | Decimal() if math.isfinite(given):
                return Answer.from_float(given)
            case str() if given.strip() and len(given) <= MAX_TEXT:
                return given.encode(errors="replace").decode()
    except ValueError as error:
        raise BadInput(f"the answer to check is unusable: {error}") from None
    raise BadInput(f"give the answer to check: a number, or text of up to {MAX_TEXT:,} characters")


async def solve_and_check(submission: Submission, solving: Solving) -> Check:
    """Solves the problem without sight of the answer or the working, and then marks the answer."""
    return await check(submission, await verdict(solving.stream()), solving)


async def check(submission: Submission, solution: Solution, solving: Solving) -> Check:
    """Marks the answer against the solution, and reviews the working.

    The verdict is fixed before any model sees the working.
    """
    method, agreement, lines = solving.method, solving.comparison.agreement, submission.lines
    grade = await _grade(submission, solution, solving)
    result = judge(
        submission.answer,
        solution,
        agreement,
        target=method.options.target_confidence,
        tools=len(method.tools),
        grade=grade,
    )
    if lines and grade and _is_likely_wrong(submission, grade, result):
        # For a hint, no model sees the working: it could be told to name the answer as a line.
        work = winning_work(solution, agreement)
        reviewer = None if submission.hint else Reviewer(solving.ask, work.text if work else "")
        fault = await first_fault(lines, submission.written, _route(solution, agreement), reviewer)
    else:
        # The longest working takes about a second, which the event loop cannot spare.
        fault = await asyncio.to_thread(first_slip, lines, submission.question) if lines else None
    if fault:
        result = replace(
            result,
            first_wrong_step=fault.line,
            step_fault=fault.reason,
            step_found_by=fault.found_by,
        )
    if submission.hint:
        result = replace(result, solution=solving.with_totals(solution))
        route = _route(solution, agreement)
        return await asyncio.to_thread(as_hint, result, route, submission.written, lines)
    explanation = solution.explanation or await explain(solution, agreement, solving.ask)
    return replace(result, solution=solving.with_totals(replace(solution, explanation=explanation)))


async def _grade(submission: Submission, solution: Solution, solving: Solving) -> Grade | None:
    """The answer's mark against the vote, or None if the vote has no answer."""
    if solution.value is None:
        return None
    answer, question, run = submission.answer, submission.question, solving.comparison.run
    return await grading.grade(answer, solution.value, question, run, exact_key=is_exact(solution))


def _is_likely_wrong(submission: Submission, grade: Grade, result: Check) -> bool:
    """Whether the working must hold a wrong idea, because the answer's value is probably wrong."""
    if grade.verdict != "incorrect" or grade.reason == "form":
        return False
    if result.verdict == "disputed":
        return True
    # Short of a dispute, one attempt that shares the answer is enough to leave the working alone.
    solution = result.solution
    marks = (mark(submission.answer, c.value, submission.question) for c in solution.candidates)
    is_shared = any(each.verdict == "correct" for each in marks)
    return not is_shared and (solution.confidence or 0) >= _SURE_ENOUGH_TO_COMPARE


def _route(solution: Solution, agreement: Agreement) -> Route:
    """What the attempts behind the best candidate calculate."""
    steps = right_steps(solution, agreement)
    prose = (step.text for step in steps if step.kind in (StepKind.REASONING, None))
    formulas = (step.text for step in steps if step.kind in (StepKind.EQUATION, StepKind.PROGRAM))
    return Route.of(agreement.question, prose, formulas)
