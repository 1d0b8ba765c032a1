"""A few steps that a pupil can follow, and that end in the voted answer."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace

from mathvote.answers.agreement import Agreement
from mathvote.answers.notation import normalize
from mathvote.answers.reading import read_answer
from mathvote.answers.sentences import split_sentences
from mathvote.checking.prompts import EXPLANATION
from mathvote.checking.verdict import shown_answer
from mathvote.domain.answer import Answer
from mathvote.domain.results import Attempt, Solution, Step, StepKind
from mathvote.marking.arithmetic import find_slips
from mathvote.solver.review import Ask
from mathvote.solver.solving import Solving

_MOST_LINES, _MOST_CHARACTERS, _LONGEST_WORK, _MOST_STEPS = 12, 1_200, 4_000, 8
_BY_CLARITY = (StepKind.REASONING, StepKind.EQUATION, StepKind.PROGRAM)


async def explained(solving: Solving) -> AsyncGenerator[Attempt | Solution]:
    """The events of a solve, whose solution has an explanation if the caller asked for one."""
    async with aclosing(solving.stream()) as events:
        async for event in events:
            if isinstance(event, Solution) and solving.method.options.explain:
                explanation = await explain(event, solving.comparison.agreement, solving.ask)
                event = solving.with_totals(replace(event, explanation=explanation))
            yield event


def right_steps(solution: Solution, agreement: Agreement) -> list[Step]:
    """The work of the attempts that reach the best candidate with no slip, the clearest first."""
    steps = [
        replace(step, text=step.text[-_LONGEST_WORK:])
        for winner in solution.candidates[:1]
        for attempt in solution.attempts
        if attempt.value and agreement.holds(winner.value, attempt.value)
        if not attempt.shows(StepKind.RECALCULATED)
        for step in attempt.work
    ]
    places: dict[StepKind | None, int] = {kind: place for place, kind in enumerate(_BY_CLARITY)}
    return sorted(steps, key=lambda step: places.get(step.kind, len(places)))[:_MOST_STEPS]


def winning_work(solution: Solution, agreement: Agreement) -> Step | None:
    """The clearest sound work behind the best candidate."""
    return next(iter(right_steps(solution, agreement)), None)


async def explain(solution: Solution, agreement: Agreement, ask: Ask) -> str | None:
    """The winning reasoning if it will do, or else the model's retelling of the winning work.

    A retelling that slips, or that ends elsewhere, gives way to the work as it stands.
    """
    answer, question = solution.value, agreement.question
    if answer is None:
        return None
    step, shown = winning_work(solution, agreement), shown_answer(solution, agreement)
    work = step.text if step else ""
    as_it_stands = work if _ends_in(answer, work, agreement) else f"{work}\n→ {shown}".lstrip()
    is_short = len(work) <= _MOST_CHARACTERS and work.count("\n") < _MOST_LINES
    if step and step.kind is StepKind.REASONING and is_short and question.is_english:
        return as_it_stands
    language = question.language.name if question.language else "English"
    request = f"Problem: {question}\n\nSolution:\n{work}\n\nAnswer: {shown}\nLanguage: {language}"
    retold = await ask(EXPLANATION, request) or ""
    is_sound = _ends_in(answer, retold, agreement) and not find_slips(retold, question)
    return retold if is_sound else as_it_stands


def _ends_in(answer: Answer, text: str, agreement: Agreement) -> bool:
    last = split_sentences(normalize(text[-_MOST_CHARACTERS:]))[-1:]
    stated = read_answer(last[0], agreement.question) if last else None
    return stated is not None and agreement.holds(stated, answer)
