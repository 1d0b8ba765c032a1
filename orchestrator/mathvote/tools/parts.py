"""Sees that an attempt answers every part of a question that has (a), (b) and so on."""

from collections.abc import Awaitable, Callable, Sequence

from mathvote.answers.building import headed_parts
from mathvote.answers.question import Question
from mathvote.answers.stored import to_value
from mathvote.answers.values import Value, items_of
from mathvote.domain.answer import MAX_TEXT, Answer
from mathvote.domain.protocols import AttemptFailed, Context
from mathvote.domain.results import Cause

Attempting = Callable[[Question, Context], Awaitable[Answer]]


async def with_every_part(
    attempt: Attempting, question: Question, context: Context, *, gives_one_value: bool = False
) -> Answer:
    """The tool's answer. If that leaves out a part, the tool is given each part by itself.

    A tool that `gives_one_value` whatever it is asked is given the parts at once.
    """
    if not question.parts:
        return await attempt(question, context)
    labels = [label for label, _ in question.parts]
    values: Sequence[Value] = ()
    if context.faithful or not gives_one_value:
        values = items_of(to_value(await attempt(question, context), question.notation))
    if len(values) != len(labels) and not context.faithful:
        values = await _one_by_one(attempt, question, context)
        if len(set(values)) == 1:  # The model may well have answered the same part each time.
            values = ()
    parts = len(values) == len(labels) and headed_parts(list(zip(labels, values, strict=True)))
    if not parts or len(parts.text) > MAX_TEXT:
        raise AttemptFailed(Cause.UNREADABLE, f"the reply does not answer all {len(labels)} parts")
    return Answer.text(parts.text)


async def _one_by_one(attempt: Attempting, question: Question, context: Context) -> list[Value]:
    """Parts under one stem may build on each other, so the earlier ones are shown, answered."""
    values: list[Value] = []
    known = ""
    for _, text in question.parts:
        part = Question(f"{question.stem} {known if question.stem else ''}{text.strip()}".strip())
        answer = await attempt(part, context)
        values.append(
            to_value(part.rounding.apply(answer) if part.rounding else answer, part.notation)
        )
        known += f"{text.strip()} That is {values[-1].text}.\n"
    return values
