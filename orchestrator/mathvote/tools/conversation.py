"""What the built-in tools share: the shape of a prompt, and tidying a reply."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import astuple
from typing import Literal

from mathvote.answers.agreement import Agreement
from mathvote.answers.notation import normalize, trim
from mathvote.answers.question import Question
from mathvote.answers.statements import declines
from mathvote.answers.units import read_unit
from mathvote.domain.answer import Answer
from mathvote.domain.protocols import AttemptFailed, Declined, Message
from mathvote.domain.results import Cause
from mathvote.tools.prompts import BUILT_IN, Prompts

_NEXT_QUESTION = re.compile(
    r"""  # Q: ...; **Question 2:** ...; ### Problem
    ^ [\#*\ ]{0,8} (?:Next\ |New\ |Another\ )? (?:Q|[Qq]uestion|[Pp]roblem) (?:\ ?\d{1,3})? \*{0,2}
    (?: \ ?[:：] | (?<!Q)\ ?$ )
    """,
    re.VERBOSE | re.MULTILINE,
)
_UNIT_LINE = re.compile(r"^units? ?[=:] ?([^#\n]{1,60})", re.IGNORECASE | re.MULTILINE)
_OWN_TEXTS = frozenset(itertools.chain(astuple(BUILT_IN)[:-1], *map(astuple, BUILT_IN.examples)))
_ANSWERED = re.compile(r"=|answer is|\\boxed", re.IGNORECASE)
_IN_ENGLISH = re.compile(r"\banswer is\b|\bpatterns? ?=", re.IGNORECASE)
_GROUPED_BY_POINTS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:\.\d{3})+(?!\d)")


def prompt(
    prompts: Prompts, kind: Literal["math", "math_steps", "code", "cot"], shots: int, question: str
) -> list[Message]:
    """The messages for a tool's call. Examples are earlier turns, so no stop string is needed."""
    messages = [Message("system", getattr(prompts, kind))]
    for example in prompts.examples:
        reply = getattr(example, kind) or (example.math if kind == "math_steps" else "")
        if reply and len(messages) <= 2 * shots:
            messages += [Message("user", example.question), Message("assistant", reply)]
    return [*messages, Message("user", question)]


def count_fixed(messages: Sequence[Message]) -> int:
    """How many of the first messages are a built-in instruction and whole worked examples."""
    count = sum(1 for _ in itertools.takewhile(lambda each: each.content in _OWN_TEXTS, messages))
    return count - (count > 0 and messages[count - 1].role == "user")


def own_part(reply: str) -> str:
    """Drops a further question that the model invented and went on to answer."""
    answered = _ANSWERED.search(reply)
    heading = answered and _NEXT_QUESTION.search(reply, answered.end())
    return reply[: heading.start()].rstrip() if heading else reply


def as_answered(question: Question, reply: str) -> Question:
    """The question, with the decimal mark that the reply uses.

    Asked in German, a model may well reply in English, and write 18,000 as English does. It is not
    taken to do so if it copies a number such as 1.200 from the question.
    """
    if not question.notation.decimal_comma or not _IN_ENGLISH.search(reply):
        return question
    copied = set(_GROUPED_BY_POINTS.findall(question)) & set(_GROUPED_BY_POINTS.findall(reply))
    return question if copied else question.as_printed


def with_declared_unit(answer: Answer, reply: str) -> Answer:
    """Gives a number the unit of a line such as `unit = "cm"` in an equation or a program."""
    declared = [
        trim(line[1].strip("\"' ")) for line in _UNIT_LINE.finditer(normalize(reply[-2_000:]))
    ]
    has_unit = declared and read_unit(declared[-1]) and Agreement().takes_unit(answer)
    return answer.with_unit(declared[-1]) if has_unit else answer


def nothing_in(reply: str, wanted: str) -> AttemptFailed:
    """The failure for a reply that lacks what is `wanted`."""
    if declines(reply):
        return Declined()
    return AttemptFailed(Cause.UNREADABLE, f"the reply has no {wanted}")
