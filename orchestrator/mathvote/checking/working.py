"""Finds the first wrong line in someone's working."""

import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Literal, NamedTuple

from mathvote.answers.notation import normalize
from mathvote.answers.numerals import find_numerals
from mathvote.answers.question import Question
from mathvote.answers.spelled import with_digits
from mathvote.checking.prompts import FIRST_FAULT
from mathvote.marking.arithmetic import find_slips
from mathvote.solver.review import Ask

_LONGEST_REASON = 400
_NAMED_LINE = re.compile(r"\bline\W{0,4}:\W{0,4}(\d{1,4}|none)\b", re.IGNORECASE)
_OWN_NUMBER = re.compile(r"^\s*(?:step ?\d{1,3} ?[.:)]|\(?\d{1,3}[.)](?= +[^-+*/×÷=]))", re.I)


class Fault(NamedTuple):
    """`line` counts from 1, blank lines too."""

    line: int
    reason: str
    found_by: Literal["calculator", "model"]


def first_slip(lines: Sequence[str], question: Question) -> Fault | None:
    """The first line with a sum that is certainly wrong."""
    for number, line in enumerate(lines, start=1):
        if slips := find_slips(_OWN_NUMBER.sub("", line).strip(), question):
            return Fault(number, slips[0], "calculator")
    return None


async def first_wrong_idea(
    lines: Sequence[str], question: Question, right_work: str, ask: Ask
) -> Fault | None:
    """The line that the model finds at odds with the right work, if it names one that exists.

    A model tends to name a late line, where the mistake only shows. So it first sees the working
    only up to the first number that neither the question nor the right work has.
    """
    written = {
        n: _OWN_NUMBER.sub("", line).strip() for n, line in enumerate(lines, 1) if line.strip()
    }
    known = _numbers(f"{question}\n{right_work}", question)
    astray = next(
        (n for n, line in written.items() if _numbers(line, question) - known), len(lines)
    )
    start = {number: line for number, line in written.items() if number <= astray}
    fault = await _ask_about(start, question, right_work, ask)
    if fault or start == written:
        return fault
    return await _ask_about(written, question, right_work, ask)


def _numbers(text: str, question: Question) -> set[Fraction | None]:
    numerals = find_numerals(with_digits(normalize(text)), question.notation)
    return {each.answer.value and abs(each.answer.value) for each in numerals}


async def _ask_about(
    written: Mapping[int, str], question: Question, right_work: str, ask: Ask
) -> Fault | None:
    working = "\n".join(f"{number}. {line}" for number, line in written.items())
    request = f"Problem: {question}\n\nRight solution:\n{right_work}\n\nWorking:\n{working}"
    reply = await ask(FIRST_FAULT, request) or ""
    named = list(_NAMED_LINE.finditer(reply))
    if not named or not named[-1][1].isdecimal() or int(named[-1][1]) not in written:
        return None
    reason = " ".join(reply[: named[-1].start()].split()).strip("* ")[-_LONGEST_REASON:]
    return Fault(int(named[-1][1]), reason or "it is at odds with the voted solution", "model")
