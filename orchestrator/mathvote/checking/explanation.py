"""A few steps that a pupil can follow, and that end in the voted answer."""

import re
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace

from mathvote.answers.agreement import Agreement
from mathvote.answers.notation import normalize
from mathvote.answers.reading import read_answer
from mathvote.answers.sentences import split_sentences
from mathvote.answers.values import with_unit
from mathvote.checking.prompts import EXPLANATION
from mathvote.domain.answer import Answer
from mathvote.domain.results import RECALCULATED, Attempt, Solution
from mathvote.marking.arithmetic import find_slips
from mathvote.solver.review import Ask
from mathvote.solver.solving import Solving

_MOST_LINES, _MOST_CHARACTERS, _LONGEST_WORK = 12, 1_200, 4_000
_BY_CLARITY = ("reasoning", "equation", "program")
_WORD = re.compile(r"[^\W\d]{2,}")


async def explained(solving: Solving) -> AsyncGenerator[Attempt | Solution]:
    """The events of a solve, whose solution has an explanation if the caller asked for one."""
    async with aclosing(solving.stream()) as events:
        async for event in events:
            if isinstance(event, Solution) and solving.method.explain:
                explanation = await explain(event, solving.comparison.agreement, solving.ask)
                event = solving.with_totals(replace(event, explanation=explanation))
            yield event


def winning_work(solution: Solution, agreement: Agreement) -> tuple[str, str]:
    """The label and the text of the clearest sound work behind the best candidate."""
    winner = solution.candidates[0].value
    steps = [
        step
        for attempt in solution.attempts
        if attempt.value and agreement.holds(winner, attempt.value)
        if all(step.label != RECALCULATED for step in attempt.work)
        for step in attempt.work
    ]
    order = {label: place for place, label in enumerate(_BY_CLARITY)}
    best = min(steps, key=lambda step: order.get(step.label, len(order)), default=None)
    return (best.label, best.text[-_LONGEST_WORK:]) if best else ("", "")


async def explain(solution: Solution, agreement: Agreement, ask: Ask) -> str | None:
    """The winning reasoning if it will do, or else the model's retelling of the winning work.

    A retelling that slips, or that ends elsewhere, gives way to the work as it stands.
    """
    answer, question = solution.value, agreement.question
    if answer is None:
        return None
    label, work = winning_work(solution, agreement)
    is_short = len(work) <= _MOST_CHARACTERS and work.count("\n") < _MOST_LINES
    is_in_its_language = question.is_english or not _WORD.search(question)
    if label == "reasoning" and is_short and is_in_its_language:
        return _ending_in(answer, work, agreement)
    request = f"Problem: {question}\n\nSolution:\n{work}\n\nAnswer: {with_unit(answer)}"
    retold = await ask(EXPLANATION, request) or ""
    is_sound = _ends_in(answer, retold, agreement) and not find_slips(retold, question)
    return retold if is_sound else _ending_in(answer, work, agreement)


def _ends_in(answer: Answer, text: str, agreement: Agreement) -> bool:
    last = split_sentences(normalize(text[-_MOST_CHARACTERS:]))[-1:]
    stated = read_answer(last[0], agreement.question) if last else None
    return stated is not None and agreement.holds(stated, answer)


def _ending_in(answer: Answer, text: str, agreement: Agreement) -> str:
    return text if _ends_in(answer, text, agreement) else f"{text}\n→ {with_unit(answer)}".lstrip()
