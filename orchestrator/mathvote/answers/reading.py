"""Reads the answer out of a reply: whole, or not at all."""

import itertools
import re
from collections.abc import Iterator

from mathvote.answers.agreement import Agreement
from mathvote.answers.building import headed_parts
from mathvote.answers.marks import Mark, find_marks, first_cue
from mathvote.answers.notation import normalize, trim
from mathvote.answers.parsing import find_values, has_value, parse, parse_or_text
from mathvote.answers.question import Question
from mathvote.answers.sentences import split_headed, split_sentences
from mathvote.answers.statements import (
    declines,
    is_remark,
    number_of,
    read_bare,
    read_label,
    read_statement,
)
from mathvote.answers.stored import to_answer
from mathvote.answers.values import Number, Quantity, Ratio, Text, TimeOfDay, Value, items_of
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
_MOST_LISTED_LINES, _MOST_TAGS = 6, 12
_VERDICT = re.compile(r"\W*(?:therefore|so|thus|hence|option)\b", re.IGNORECASE)
_ENUMERATOR = re.compile(r"\d\d?[.)] \S")
_NO_OPENING = re.compile(r"\d\d?[.)] \S|(?:[A-Za-z']{2,},? ){4}")
_IS_A_SENTENCE = re.compile(
    r"(?i)^(?:[a-z]+ ){1,8}(?:is|are) |^(?:yes|no), \D*$|^(?:all|any) .*[<>≤≥\\]"
)
_CHECKS = re.compile(r"check|verif|confirm|consistent|correct\b|reasonable|\?")
_DIGIT = re.compile(r"\d")
_SOLUTIONS = re.compile(
    r"(?<![\w^+*/-])(?<![-+*/] )([a-z]) ?= ?[^=,]{1,30}?"
    r"(?:(?:,|,? or|,? and) \1 ?= ?[^=,]{1,30}?){1,9}$"
)
_CLAUSES = re.compile(r"[^\W\d]{2} [^\W\d]{2,} = ")
_THINKING_TAGS = (("<think>", "</think>"), ("[THINK]", "[/THINK]"), ("<thinking>", "</thinking>"))
_ANSWER_TAGS = re.compile(
    r"<((?:final_)?answer|solution)>((?:(?!<\1>).){0,4000}?)</\1>", re.I | re.S
)
_BOX_TOKENS = {
    "<|begin_of_box|>": "\\boxed{",
    "<|end_of_box|>": "}",
    "[ANSWER]": "<answer>",
    "[/ANSWER]": "</answer>",
    "<box>": "\\boxed{",
    "</box>": "}",
}
# End-of-turn tokens, and the calculator's notes in GSM8K.
_UNSEEN = re.compile(r"<[|｜][\w▁]{1,30}[|｜]>|</s>|<end_of_turn>|<<[^<>=]{1,100}=[^<>]{1,40}>>")
_BOX_WITHOUT_BRACES = re.compile(r"\\boxed (?=[-\d])([-\d.,/]*\d)")


def read_stated(reply: str, question: Question) -> Answer | None:
    """`find_stated`, as an answer."""
    return _as_answer(find_stated(reply, question), question)


def read_answer(reply: str, question: Question) -> Answer | None:
    """`find_answer`, as an answer."""
    return _as_answer(find_answer(reply, question), question)


def read_key(text: str, question: Question) -> Answer | None:
    """`parse_key`, as an answer."""
    return _as_answer(parse_key(text, question), question)


def find_stated(reply: str, question: Question) -> Value | None:
    """The answer that the reply marks as such: in a box, in tags, or with "the answer is".

    None if there is no such mark, or if the reply can be read in two ways.
    """
    reply = _visible(reply)
    return _find_stated(reply, first_cue(reply), question)


def _find_stated(reply: str, cue: int | None, question: Question) -> Value | None:
    if "</" in reply and (tagged := [each[2] for each in _ANSWER_TAGS.finditer(reply)]):
        values = [find_answer(each, question) for each in dict.fromkeys(tagged[-_MOST_TAGS:])]
        last = values[-1]
        is_clear = last and all(
            not each or Agreement(question).agree(each, last) for each in values
        )
        return last if is_clear else None
    if question.parts and (parts := _find_parts(normalize(reply).strip(), question)):
        return parts
    if cue is None:
        return None
    # Most of a reply is working that holds no mark, and need not be normalized.
    start = reply.rfind("\n\n", 0, cue) + 1
    is_in_a_formula = reply.count("$$", 0, start) % 2
    return _find_marked(normalize(reply[0 if is_in_a_formula else start :]).strip(), question)


def find_answer(reply: str, question: Question) -> Value | None:
    """The answer of a reply that should be little but the answer. It need not mark it."""
    reply = _visible(reply)
    cue = first_cue(reply)
    if value := _find_stated(reply, cue, question):
        return value
    text = normalize(reply).strip()
    marks = [] if cue is None else find_marks(text)
    is_marked = any(mark.kind != "heading" and not _is_remark(text, mark) for mark in marks)
    if (
        is_marked
        or declines(text)
        or "\\boxed{" in text
        or ("</" in text and _ANSWER_TAGS.search(text))
    ):
        return None
    every = split_sentences(text)
    last = list(itertools.islice((each for each in reversed(every) if not _says_nothing(each)), 3))
    if not last:
        return None
    if value := _read_lines(text, question):
        return value
    if len(last) == 1:
        return read_statement(last[0], question) or read_label(last[0])
    first = next(each for each in every if not _says_nothing(each))
    # "18. She sells 9 eggs at $2" opens with the answer, and so it must not end with another.
    opening = None if "=" in first or _NO_OPENING.match(text) else read_bare(first, question)
    if opening:
        is_one_of_several = read_bare(last[0], question) not in (None, opening)
        return (
            None if CORRECTION.search(text) or (is_one_of_several and "=" not in text) else opening
        )
    valued = (each for each in last if has_value(each[:MAX_TEXT]))
    return read_statement(next(valued, last[0]), question)


def parse_key(text: str, question: Question) -> Value | None:
    """Reads normalized text that is an answer whatever it says, as an answer key's cell is."""
    text = trim(text)
    if len(text) > MAX_TEXT:
        return None
    if value := read_bare(text, question) or _leading_value(text, question):
        return value
    if _IS_A_SENTENCE.search(text) and (value := read_statement(text, question)):
        return value
    return parse_or_text(text, question.notation) if re.search(r"[^\W_]", text) else None


def _as_answer(value: Value | None, question: Question) -> Answer | None:
    try:
        return to_answer(value, question.notation) if value else None
    except ValueError:  # It is longer than an answer may be.
        return None


def _find_marked(text: str, question: Question) -> Value | None:
    marks = [mark for mark in find_marks(text) if mark.boxes or not _is_remark(text, mark)]
    if not marks or (value := _read_mark(text, marks[-1], question)) is None:
        return None
    *earlier, last = marks
    rest = text[last.end :]
    if (cue := rest and CORRECTION.search(rest)) and _has_other_value(
        rest[cue.end() :], value, question
    ):
        return None
    # The last mark stands if it corrects the one before, or is the first to be called final.
    rival = next((mark for mark in reversed(earlier) if mark.kind in ("final", "box")), None)
    if rival is None or (last.kind, rival.kind) == ("final", "box"):
        return value
    other = _read_mark(text, rival, question)
    if other is None or CORRECTION.search(text, rival.end or 0, last.end or len(text)):
        return value
    if not Agreement(question).agree(value, other):
        return None
    return other if isinstance(other, Quantity) and other.amount == value else value


def _find_parts(text: str, question: Question) -> Value | None:
    """An answer for each of the question's parts, from under their headings."""
    headed = split_headed(text)
    if [label for label, _ in headed] != [label for label, _ in question.parts]:
        return None
    found = []
    for (label, working), (_, asked) in zip(headed, question.parts, strict=True):
        part = question.part(asked)
        # The last part's working may run on into a summary of all the parts.
        value = find_answer(
            trim(working).removesuffix(" and").removesuffix("}" * ("{" not in working)), part
        )
        if value and len(items_of(value)) == len(headed) and label == headed[-1][0]:
            return None
        found.append((label, value))
    return headed_parts(found)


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


def _visible(reply: str) -> str:
    """The end of the reply, without hidden thinking, and with a model's box tokens as a box."""
    if "<" in reply or "[" in reply:
        for opening, closing in _THINKING_TAGS:
            reply = reply.rpartition(closing)[2].partition(opening)[0]
    reply = reply.rstrip()[-_TAIL:]
    if "<" in reply or "[ANSWER]" in reply:
        for token, latex in _BOX_TOKENS.items():
            reply = reply.replace(token, latex)
        reply = _UNSEEN.sub("", reply)
    return _BOX_WITHOUT_BRACES.sub(r"\\boxed{\1}", reply) if "boxed " in reply else reply


def _ending(reply: str) -> str:
    return normalize(_visible(reply)).strip()


def _says_nothing(sentence: str) -> bool:
    """A remark with a number may be a statement after all: "She finished 84 pages"."""
    is_a_check = not _DIGIT.search(sentence) or _CHECKS.search(sentence.lower())
    return bool(is_a_check) and is_remark(sentence)


def _is_remark(text: str, mark: Mark) -> bool:
    return not mark.boxes and mark.end is not None and is_remark(text[mark.start : mark.end])


def _read_mark(text: str, mark: Mark, question: Question) -> Value | None:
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
    if bare and _CLAUSES.search(bare.text) and not question.wants_several:
        return None  # "He buys 5 pears and he pays $10".
    if bare and not (rest and "=" in statement):
        return bare
    answer = read_statement(statement, question) or read_label(statement)
    if answer is None or not _has_other_value(rest, answer, question):
        return answer
    # After "Answer:", a sentence is only a heading or a first step if the reasoning goes on.
    if isinstance(answer, Text) and not any(map(str.isdigit, statement)):
        return None if mark.kind == "heading" or question.wants_number else answer
    is_heading = ":" in text[max(mark.start - 3, 0) : mark.start]
    return answer if mark.kind == "final" and not (is_heading and "=" in rest) else None


def _read_lines(text: str, question: Question) -> Value | None:
    """Parts on a line each, such as "Area: 21" and "Perimeter: 20"."""
    if len(text) > MAX_TEXT or not 0 < text.count("\n") < _MOST_LISTED_LINES:
        return None
    lines = [trim(line.removeprefix("- ")) for line in text.split("\n")]
    is_list = question.wants_several or all(re.match(r"[a-z]_?\d? ?= ?[^=a-z]+$", n) for n in lines)
    return parse("; ".join(lines), question.notation) if is_list else None


def _read_boxes(text: str, mark: Mark, question: Question) -> Value | None:
    boxes = mark.boxes
    if CORRECTION.search(text, boxes[0][1], boxes[-1][0]):
        boxes = boxes[-1:]
    contents = [trim(text[start:end]) for start, end in boxes]
    before = text[mark.start : boxes[0][0]].removesuffix("\\boxed{")
    gaps = [text[a[1] + 1 : b[0]].removesuffix("\\boxed{") for a, b in itertools.pairwise(boxes)]
    span = "".join(content + gap for content, gap in zip(contents, [*gaps, ""], strict=True))
    sentence = before + span + text[boxes[-1][1] + 1 : mark.end]
    if sentence.count("=") > 1 and (solutions := _SOLUTIONS.search(trim(sentence)[-200:])):
        return parse(solutions[0], question.notation)
    # The unit often stands outside the box.
    sign = before[-1] if before.endswith(("$", "€", "£")) else ""
    if trim(after := sentence[len(before + span) :]) or sign or len(boxes) > 1:
        values = find_values(sign + span + after, question.notation)
        is_covered = values and not values[0].start and values[0].end >= len(sign + span)
        if is_covered and isinstance(values[0].value, Number | Quantity):
            return values[0].value
    if len(set(contents)) > 1:
        is_a_step = re.search(r"[+*/×÷].*=|\b(?:so|then|thus|hence)\b", "".join(gaps))
        return None if is_a_step else read_bare(", ".join(contents), question)
    return None if declines(contents[0]) else parse_key(contents[0], question)


def _leading_value(content: str, question: Question) -> Value | None:
    """The 12 of "12 red pens". A name such as "Group 579" is no number."""
    values = find_values(content, question.notation)
    is_leading = len(values) == 1 and values[0].start == 0
    is_number = is_leading and isinstance(values[0].value, Number | Quantity | Ratio | TimeOfDay)
    is_measured = is_leading and "\\" not in content[values[0].end :] and "units" in content
    return read_statement(content, question) if is_number or is_measured else None


def _has_other_value(text: str, value: Value, question: Question) -> bool:
    values = find_values(text[:MAX_TEXT], question.notation)
    if (number := number_of(value)) is not None:
        return any(number_of(each.value) != number for each in values)
    return any(each.value != value for each in values)
