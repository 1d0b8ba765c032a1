"""Reads the answer out of a program's run."""

import re
from decimal import Decimal, InvalidOperation

from mathvote.answers.reading import declines, read_answer
from mathvote.domain.answer import Answer
from mathvote.domain.protocols import AttemptFailed, Run
from mathvote.domain.results import Cause
from mathvote.tools.conversation import nothing_in


def answer_of(run: Run, question: str) -> Answer:
    if run.status not in ("ok", "no_result"):
        cause = Cause.PROGRAM if run.status == "error" else Cause.LIMIT
        raise AttemptFailed(cause, run.error or run.status)
    if run.value is None and run.stdout_truncated:
        raise AttemptFailed(Cause.LIMIT, "the program set no result, and printed too much to read")
    try:
        if run.value is None:
            answer = read_answer(run.stdout.strip().rpartition("\n")[2], question)
        else:
            answer = _from_value(run.kind, run.value, question)
    except (ValueError, IndexError, InvalidOperation) as error:
        raise AttemptFailed(Cause.PROGRAM, f"the result is unusable: {error}") from None
    if answer is None and declines(said := run.value or run.stdout):
        raise nothing_in(said, "answer")
    if answer is None or answer.written.lower() in ("none", "nan", "inf", "oo", "zoo", "[]"):
        raise AttemptFailed(Cause.PROGRAM, "the program gave no answer")
    return answer


def _from_value(kind: str | None, text: str, question: str) -> Answer | None:
    if kind in ("integer", "fraction"):
        return Answer("exact", text)
    if kind == "float":
        return Answer.from_float(Decimal(text))
    if kind == "string":
        return read_answer(text, question)
    # A list holds several solutions. In brackets, two of them would read as an interval.
    if text[0] + text[-1] == "[]" and text[1:-1]:
        text = re.sub(r"'([^',]+)'", r"\1", text[1:-1])
    return Answer.text(text)
