"""Finds the first wrong line in someone's working."""

import asyncio
import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from mathvote.answers.question import Question
from mathvote.answers.reading import read_answer
from mathvote.checking.prompts import FIRST_FAULT
from mathvote.domain.answer import Answer
from mathvote.marking.working.calculations import calculations_in, without_own_number
from mathvote.marking.working.route import Route
from mathvote.marking.working.slips import slips_by_line
from mathvote.solver.review import Ask

_LONGEST_REASON = 400
_NAMED_LINE = re.compile(r"\bline\W{0,4}:\W{0,4}(\d{1,4}|none)\b", re.IGNORECASE)


class Fault(NamedTuple):
    """A wrong line. `line` counts from 1, blank lines too."""

    line: int
    reason: str
    found_by: Literal["calculator", "model"]


class Reviewer(NamedTuple):
    """A model that can be asked about a working, and the right work to show it."""

    ask: Ask
    right_work: str


def first_slip(lines: Sequence[str], question: Question) -> Fault | None:
    """The first line with a sum that is certainly wrong."""
    for number, slip in slips_by_line(lines, question):
        return Fault(number, str(slip), "calculator")
    return None


async def first_fault(
    lines: Sequence[str], answer: str, route: Route, reviewer: Reviewer | None = None
) -> Fault | None:
    """The first wrong line of a working that ends in a wrong answer.

    With no slip, it is the first line that leaves the route of the right attempts. The reviewer is
    asked only if there is no such line, or whether a wrong idea comes before a slip.
    """
    slip = await asyncio.to_thread(first_slip, lines, route.question)
    if slip and slip.line == 1:
        return slip
    stray = await asyncio.to_thread(route.first_stray, lines) if route.calculations else None
    if slip:
        may_be_earlier = stray.line < slip.line if stray else not route.calculations
        if not (may_be_earlier and reviewer):
            return slip
        idea = await _ask_about(lines[: slip.line], route.question, reviewer)
        return idea if idea and idea.line < slip.line else slip
    if stray:
        reason = f"No right attempt comes to {Answer.exact(stray.number)} in this way."
        return Fault(stray.line, reason, "model")
    idea = await _ask_about(lines, route.question, reviewer) if reviewer else None
    if idea or not route.calculations:
        return idea
    return await asyncio.to_thread(_stops_short, lines, answer, route.question)


def _stops_short(lines: Sequence[str], answer: str, question: Question) -> Fault | None:
    """The last calculation of a working that keeps to the route, if it gave the wrong answer."""
    given = read_answer(answer, question)
    for number, line in reversed(list(enumerate(lines, start=1))):
        if results := [each.result for each in calculations_in(line, question)]:
            reason = "Its result is taken for the answer, but the question asks for something else."
            return Fault(number, reason, "model") if given and given.value in results else None
    return None


async def _ask_about(lines: Sequence[str], question: Question, reviewer: Reviewer) -> Fault | None:
    """The line that the model finds at odds with the right work, if it names one that exists."""
    written = {n: without_own_number(line) for n, line in enumerate(lines, 1) if line.strip()}
    working = "\n".join(f"{number}. {line}" for number, line in written.items())
    request = (
        f"Problem: {question}\n\nRight solution:\n{reviewer.right_work}\n\nWorking:\n{working}"
    )
    reply = await reviewer.ask(FIRST_FAULT, request) or ""
    named = list(_NAMED_LINE.finditer(reply))
    if not named or not named[-1][1].isdecimal() or int(named[-1][1]) not in written:
        return None
    reason = " ".join(reply[: named[-1].start()].split()).strip("* ")[-_LONGEST_REASON:]
    return Fault(int(named[-1][1]), reason or "it is at odds with the voted solution", "model")
