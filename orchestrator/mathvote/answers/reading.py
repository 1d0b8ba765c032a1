"""Reads the answer out of a reply: whole, or not at all."""

import itertools
import re
from collections.abc import Iterator

from mathvote.answers.agreement import Agreement
from mathvote.answers.marks import Mark, find_marks
from mathvote.answers.notation import normalize, trim
from mathvote.answers.question import Question
from mathvote.answers.sentences import split_sentences
from mathvote.answers.statements import declines, is_remark, read_bare, read_label, read_statement
from mathvote.answers.values import find_values
from mathvote.answers.whole import read_whole
from mathvote.domain.answer import MAX_TEXT, Answer

CORRECTION = re.compile(
    r"""
    \b (?: wait | sorry | oops | correction | corrected | (?:correct|right)\ (?:answer|version)
      | fixed
         | mistake | mistyped | wrong | actually | redoing | revised | apolog\w+
         | recalculat\w+ )\b | \bNo,
    """,
    re.VERBOSE | re.IGNORECASE,
)

# An answer stands at the end of a reply, so this bounds the work on a long one.
_TAIL = 20_000
_MOST_LISTED_LINES = 6
_VERDICT = re.compile(r"\W*(?:therefore|so|thus|hence|option)\b", re.IGNORECASE)
_ENUMERATOR = re.compile(r"\d\d?[.)] \S")
_SOLUTIONS = re.compile(
    r"\b([a-z]) ?= ?[^=,]{1,30}?(?:(?:,|,? or|,? and) \1 ?= ?[^=,]{1,30}?){1,9}$"
)
_CLAUSES = re.compile(r"[^\W\d]{2} [^\W\d]{2,} = ")


def read_stated(reply: str, question: Question) -> Answer | None:
    """The answer that the reply marks as such, with a box or with words like "the answer is".

    None if there is no such mark, or if the reply can be read in two ways.
    """
    text = _ending(reply)
    marks = [mark for mark in find_marks(text) if mark.boxes or not _is_remark(text, mark)]
    if not marks or (answer := _read_mark(text, marks[-1], question)) is None:
        return None
    *earlier, last = marks
    rest = text[last.end :]
    if (cue := CORRECTION.search(rest)) and _has_other_value(rest[cue.end() :], answer, question):
        return None
    # The last mark stands if it corrects the one before, or is the first to be called final.
    rival = next((mark for mark in reversed(earlier) if mark.kind in ("final", "box")), None)
    if rival is None or (last.kind, rival.kind) == ("final", "box"):
        return answer
    other = _read_mark(text, rival, question)
    if other is None or CORRECTION.search(text, rival.end or 0, last.end or len(text)):
        return answer
    if not Agreement(question).holds(answer, other):
        return None
    return other if other.with_unit(None) == answer else answer


def read_answer(reply: str, question: Question) -> Answer | None:
    """Reads a reply that should be little but the answer. It need not mark it."""
    if answer := read_stated(reply, question):
        return answer
    text = _ending(reply)
    marks = find_marks(text)
    if declines(text) or any(
        mark.kind != "heading" and not _is_remark(text, mark) for mark in marks
    ):
        return None
    sentences = [each for each in split_sentences(text) if not is_remark(each)]
    if not sentences:
        return None
    if answer := _read_lines(text, question):
        return answer
    if len(sentences) == 1:
        return read_statement(sentences[0], question) or read_label(sentences[0])
    # "18. She sells 9 eggs at $2" opens with the answer, and so it must not end with another.
    opening = None if _ENUMERATOR.match(text) else read_bare(sentences[0], question)
    if opening and "=" not in sentences[0]:
        return None if CORRECTION.search(text) else opening
    valued = (each for each in reversed(sentences[-3:]) if find_values(each[:MAX_TEXT]))
    return read_statement(next(valued, sentences[-1]), question)


def conclusions(reply: str) -> Iterator[str]:
    """The sentences that give a verdict, as against a step or a reason. The surest comes first."""
    text = _ending(reply)
    for mark in sorted(find_marks(text), key=lambda mark: (mark.kind != "final", -mark.start)):
        start, end = mark.boxes[-1] if mark.boxes else (mark.start, mark.end or mark.start)
        yield text[start:end]
    if sentences := [each[:MAX_TEXT] for each in split_sentences(text)]:
        if len(sentences) == 1 or _VERDICT.match(sentences[-1]):
            yield sentences[-1]
        if len(sentences[0].split()) <= 2:  # "Neutral. The first statement..."
            yield sentences[0]


def _ending(reply: str) -> str:
    return normalize(reply.rstrip()[-_TAIL:]).strip()


def _is_remark(text: str, mark: Mark) -> bool:
    return not mark.boxes and mark.end is not None and is_remark(text[mark.start : mark.end])


def _read_mark(text: str, mark: Mark, question: Question) -> Answer | None:
    if mark.boxes:
        return _read_boxes(text, mark, question)
    if mark.end is None:
        return None
    statement, rest = text[mark.start : mark.end], text[mark.end :]
    if listed := _read_lines(text[mark.start :], question):
        return listed
    if _ENUMERATOR.match(text, mark.start) and text[mark.start - 1] == "\n":
        return None
    bare = read_bare(statement, question)
    if bare and _CLAUSES.search(bare.written) and not question.wants_several:
        return None  # "He buys 5 pears and he pays $10".
    if bare and not (rest and "=" in statement):
        return bare
    answer = read_statement(statement, question) or read_label(statement)
    if answer is None or not _has_other_value(rest, answer, question):
        return answer
    # After "Answer:", a sentence is only a heading or a first step if the reasoning goes on.
    if answer.kind == "text" and not any(map(str.isdigit, statement)):
        return None if mark.kind == "heading" or question.wants_number else answer
    is_heading = ":" in text[max(mark.start - 3, 0) : mark.start]
    return answer if mark.kind == "final" and not (is_heading and "=" in rest) else None


def _read_lines(text: str, question: Question) -> Answer | None:
    """Parts on a line each, such as "Area: 21" and "Perimeter: 20"."""
    lines = [trim(line.removeprefix("- ")) for line in text[:MAX_TEXT].split("\n")]
    is_list = question.wants_several or all(re.match(r"[a-z]_?\d? ?= ?[^=a-z]+$", n) for n in lines)
    if not (is_list and 1 < len(lines) <= _MOST_LISTED_LINES and len(text) <= MAX_TEXT):
        return None
    return read_whole("; ".join(lines), question.notation)


def _read_boxes(text: str, mark: Mark, question: Question) -> Answer | None:
    boxes = mark.boxes
    if CORRECTION.search(text, boxes[0][1], boxes[-1][0]):
        boxes = boxes[-1:]
    contents = [trim(text[start:end]) for start, end in boxes]
    before = text[mark.start : boxes[0][0]].removesuffix("\\boxed{")
    gaps = [text[a[1] + 1 : b[0]].removesuffix("\\boxed{") for a, b in itertools.pairwise(boxes)]
    span = "".join(content + gap for content, gap in zip(contents, [*gaps, ""], strict=True))
    sentence = before + span + text[boxes[-1][1] + 1 : mark.end]
    if solutions := _SOLUTIONS.search(trim(sentence)[-200:]):
        return read_whole(solutions[0], question.notation)
    # The unit often stands outside the box.
    for answer, start, end in find_values(sentence, question.notation):
        if answer and start <= len(before) and end >= len(before + span):
            return answer
    if len(set(contents)) > 1:
        is_a_step = re.search(r"[+*/×÷].*=|\b(?:so|then|thus|hence)\b", "".join(gaps))
        return None if is_a_step else read_bare(", ".join(contents), question)
    return None if declines(contents[0]) else read_key(contents[0], question)


def _leading_value(content: str, question: Question) -> Answer | None:
    """The 12 of "12 red pens". A name such as "Group 579" is no number."""
    values = find_values(content, question.notation)
    return read_statement(content, question) if len(values) == 1 and values[0].start == 0 else None


def read_key(text: str, question: Question) -> Answer | None:
    """Reads normalized text that is an answer whatever it says, as an answer key's cell is."""
    text = trim(text)
    if answer := read_bare(text, question) or _leading_value(text, question):
        return answer
    return Answer.text(text) if re.search(r"[^\W_]", text) else None


def _has_other_value(text: str, answer: Answer, question: Question) -> bool:
    values = find_values(text[:MAX_TEXT], question.notation)
    return any(not each.answer or each.answer.written != answer.written for each in values)
