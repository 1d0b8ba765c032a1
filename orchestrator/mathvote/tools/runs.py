"""Reads the answer out of a program's run."""

import re
from decimal import Decimal, InvalidOperation

from mathvote.answers.display import written_in_full
from mathvote.answers.notation import normalize
from mathvote.answers.question import Question
from mathvote.answers.reading import read_answer, read_key, read_stated
from mathvote.answers.statements import declines, is_remark
from mathvote.answers.values import NO_SOLUTION
from mathvote.domain.answer import MAX_TEXT, Answer
from mathvote.domain.program import Run
from mathvote.domain.protocols import AttemptFailed
from mathvote.domain.results import Cause
from mathvote.tools.conversation import nothing_in

_NO_VALUES = ("none", "nan", "inf", "-inf", "oo", "zoo", "[]")
_LAST_LINES = 8
_LABELLED_LINE = re.compile(r"([^\d:=]{1,60})[:=]")


def answer_of(run: Run, question: Question) -> Answer:
    """Raises AttemptFailed if the run gave none."""
    if run.status not in ("ok", "no_result"):
        cause = Cause.PROGRAM if run.status == "error" else Cause.LIMIT
        raise AttemptFailed(cause, run.error or run.status)
    if run.result_omitted:
        raise AttemptFailed(Cause.PROGRAM, "the result is too large, or cannot be written as text")
    if run.value is None and run.stdout_truncated:
        raise AttemptFailed(Cause.LIMIT, "the program set no result, and printed too much to read")
    said = (run.value or run.stdout).strip()
    if said.rpartition("\n")[2] in ("[]", "EmptySet") and question.wants_solutions:
        return Answer.text(NO_SOLUTION.text)
    try:
        if run.value is None:
            answer = _from_output(said, question.as_printed)
        else:
            answer = _from_value(run.kind, said, question.as_printed)
    except (ValueError, InvalidOperation) as error:
        raise AttemptFailed(Cause.PROGRAM, f"the result is unusable: {error}") from None
    if answer is None and declines(said):
        raise nothing_in(said, "answer")
    if answer is None or answer.written.lower() in _NO_VALUES:
        raise AttemptFailed(Cause.PROGRAM, "the program gave no answer")
    return answer


def _from_value(kind: str | None, text: str, question: Question) -> Answer | None:
    if kind in ("integer", "fraction"):
        return Answer("exact", text)
    if kind == "float":
        return Answer.from_float(Decimal(text))
    if kind == "string":
        return read_answer(text, question)
    if len(text) > MAX_TEXT:
        raise ValueError(f"it has more than {MAX_TEXT} characters")
    return read_key(text, question)


def _from_output(output: str, question: Question) -> Answer | None:
    """The last line that is an answer, or several if each gives a part that was asked for."""
    if question.parts and (parts := read_stated(output, question)):
        return parts
    last = [normalize(line[-MAX_TEXT:]).strip() for line in output.splitlines()[-_LAST_LINES:]]
    lines = [line for line in last if not is_remark(line)]
    if 1 < len(question.parts) == len(lines):  # A line for each part.
        each = [read_answer(line, question) for line in lines]
        if all(each):
            return Answer.text(", ".join(map(written_in_full, filter(None, each))))
    asked = [line for line in lines if _is_asked_for(line, question)]
    if len(asked) > 1 and asked[-1] == lines[-1] and question.wants_order:
        return read_key("; ".join(asked), question)
    if question.wants_number and not question.options.binding and not declines(output):
        lines = [line for line in lines if re.search(r"\d", line)] or lines
    return read_answer(lines[-1], question) if lines else None


def _is_asked_for(line: str, question: Question) -> bool:
    """Whether the line is like "Area: 21", and the question asks for the area."""
    label = _LABELLED_LINE.match(line)
    words = set(re.findall(r"\w+", label[1].lower())) if label else set()
    return bool(words) and words <= set(re.findall(r"\w+", question.request.lower()))
