"""Finds the places where a normalized reply marks something as its answer."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from mathvote.answers.sentences import SENTENCE_END, sentence_end
from mathvote.domain.answer import MAX_TEXT

_MOST_MARKS = 12
_BOX = "\\boxed{"
_MARKER = re.compile(
    r"""
    (?<!\bif\ the\ ) (?<!suppose\ the\ ) (?<!whether\ the\ )
    (?: (?P<final>final\ )? \banswers?\b (?:\ to\ (?:the|this)\ \w{1,20})? (?:\ \([^()\n]{1,30}\))?
        (?: \ (?:is|are|would\ be|will\ be|should\ be)\b
          | (?P<heading>\ ?: | \ -(?=\ ) | (?=\n)) | \ ?= )
      | (?P<closing> ^\#\#\#\#\ (?=[-$\d]) (?![^\n]*[A-Za-z]{3}[^\n]*\n) | ^ans\ ?= )
      | \bans\.?: | ^ans\.(?=\ )
      | 答案(?:是|为|:) | antwort(?:\ ist|\ lautet|:) | respuesta(?:\ final)?\ es
      | réponse(?:\ finale)?\ est | ответ: )
    [:*\ \n]{0,9}
    """,
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
_CUES: tuple[str, ...] = (
    "answer",
    "ans ",
    "ans=",
    "ans:",
    "Ans",
    "ANS",
    "boxed",
    "fbox",
    "framebox",
    "####",
    "答案",
)
_CUES += ("Antwort", "respuesta", "Respuesta", "réponse", "Réponse", "твет")
_CUE = re.compile("|".join(_CUES))
_LONGEST_MARKER = 120
_BRACE = re.compile(r"[{}]")


class Mark(NamedTuple):
    """The text from `start` to `end` is marked as the answer.

    Attributes:
        kind: "final" for words that call it final, "box" for a sentence with boxes, "heading" for
            an "Answer:" that may as well open the reasoning, and "plain" for "the answer is".
        end: None if the sentence is too long to be an answer.
        boxes: The places of the boxes' contents in the sentence.
    """

    kind: Literal["final", "box", "plain", "heading"]
    start: int
    end: int | None
    boxes: tuple[tuple[int, int], ...] = ()


def find_marks(text: str) -> list[Mark]:
    """The last few marks, in order."""
    boxed = list(_boxed_sentences(text)) if _BOX in text else []
    marks = []
    for marker in _markers(text)[-_MOST_MARKS:]:
        start, end = marker.end(), sentence_end(text, marker.end(), MAX_TEXT)
        is_final = bool(marker["final"] or marker["closing"])
        holding = (n for n, each in enumerate(boxed) if start <= each.boxes[-1][0] < (end or 0))
        if (place := next(holding, None)) is not None:
            boxed[place] = boxed[place]._replace(kind="final" if is_final else "box")
        elif is_final:
            marks.append(Mark("final", start, end))
        else:
            marks.append(Mark("plain" if marker["heading"] is None else "heading", start, end))
    return sorted(marks + boxed, key=lambda mark: mark.boxes[0][0] if mark.boxes else mark.start)


def first_cue(text: str) -> int | None:
    """No mark begins before this place in the text, which need not be normalized."""
    places = [place for place in map(text.find, _CUES) if place >= 0]
    return min(places) if places else None


def _markers(text: str) -> list[re.Match[str]]:
    """The full pattern is slow, so it starts just before each word that it could match."""
    markers: list[re.Match[str]] = []
    for cue in list(_CUE.finditer(text))[-8 * _MOST_MARKS :]:
        start = max(cue.start() - len("final "), markers[-1].end() if markers else 0)
        if marker := _MARKER.search(text, start, cue.end() + _LONGEST_MARKER):
            markers += [marker] if marker.start() <= cue.start() < marker.end() else []
    return markers


def _boxed_sentences(text: str) -> Iterator[Mark]:
    starts = [box.end() for box in re.finditer(re.escape(_BOX), text)][-4 * _MOST_MARKS :]
    mark = None
    for start in starts:
        close = _closing_brace(text, start)
        if close is None or (mark and start < mark.boxes[-1][1]):
            continue
        end = sentence_end(text, close, MAX_TEXT) or close + 1
        gap = text[mark.boxes[-1][1] + 1 : start - len(_BOX)] if mark else ""
        if mark and (start < (mark.end or 0) or re.fullmatch(r"[,\s]*(?:and|or)?\s?", gap)):
            mark = mark._replace(end=end, boxes=(*mark.boxes, (start, close)))
            continue
        if mark:
            yield mark
        earliest = max(start - MAX_TEXT // 2, 0)
        ends = [each.end() for each in SENTENCE_END.finditer(text, earliest, start)]
        mark = Mark("box", ends[-1] if ends else earliest, end, ((start, close),))
    if mark:
        yield mark


def _closing_brace(text: str, start: int) -> int | None:
    depth = 0
    for brace in _BRACE.finditer(text, start, start + MAX_TEXT):
        depth += 1 if brace[0] == "{" else -1
        if depth < 0:
            return brace.start()
    return None
