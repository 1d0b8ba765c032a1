"""Tells apart the columns of a form's export, which has a row for each pupil.

Google Forms starts with "Timestamp", "Email Address" and "Score", and can follow a question with
"... [Score]" and "... [Feedback]". Microsoft Forms starts with "ID", "Start time", "Completion
time", "Email" and "Name", and can follow a question with "Points - ..." and "Feedback - ...".
"""

import re
import shlex
from collections.abc import Sequence

from mathvote.domain.errors import BadInput
from mathvote.tables.cells import is_prose
from mathvote.tables.columns import canonical

_WHO = re.compile(
    r"""(?:(?:what(?:is|s)|(?:please)?(?:enter|type|write))?your)?   # What is your full name?
    (?:(?:student|pupil|learner|child)s?)?(?:first|last|full|family|given|sur|user|vor|nach)?
    (?:name|e?mail(?:address|adresse)?|student|pupil|learner|schüler(?:in)?|nom|prénom|nombre
      |apellidos?|alumno|élève|姓名|氏名|名前)s?\d{0,2}""",
    re.VERBOSE,
)
_WHEN = re.compile(
    r"timestamp|(?:start|completion|lastmodified|gradeposted)time|zeitstempel|startzeit"
    r"|fertigstellungszeit|marcatemporal|horodateur|时间戳记|タイムスタンプ"
)
_ABOUT_THE_PUPIL = re.compile(
    r"(?:(?:what(?:is|s)your|your|which|what)?(?:student|pupil|roll|candidate|total|quiz)?"
    r"(?:id|no|number|class|form|group|set|year|yeargroup|grade|section|period|teacher|school|date"
    r"|age|score|points|marks?|total|feedback|comments?|klasse|punktzahl|班级|学号)"
    r"(?:areyouin)?)\d{0,2}"
)
_BESIDE_A_QUESTION = re.compile(r"(?:points|feedback) - |mathvote_|.*\[(?:score|feedback)]$", re.I)
_AN_OPINION = re.compile(
    r"\b(?:how (?:\w+ ){1,2}(?:are|were|do|did) you (?:feel|find|enjoy|with|about)|did you (?:enjoy"
    r"|like|find (?:this|the|it))|do you feel|how confident|any (?:other )?(?:comments|questions))",
    re.IGNORECASE,
)
# As in "Q1", "Question 12b" or "3.".
_LABEL = re.compile(r"(?:q|question|problem|item|frage|aufgabe)? ?#?(\d{1,3} ?[a-z]?)[.):]?", re.I)


class ClassExport(BadInput):
    """A command that reads a problem from each row was given a class's answers."""

    def __init__(self, file: object = "FILE") -> None:
        super().__init__(
            f"{file} has a row for each pupil and a column for each question. "
            f"Mark it with: mathvote mark {shlex.quote(str(file))} --out marked.xlsx"
        )


def names_the_pupil(name: str) -> bool:
    """Whether a column holds a pupil's name or address."""
    return bool(_WHO.fullmatch(canonical(name)))


def is_bookkeeping(name: str) -> bool:
    """Whether a column is about the pupil or the form, and so holds no answer to mark."""
    short = canonical(name)
    return bool(
        any(pattern.fullmatch(short) for pattern in (_WHO, _WHEN, _ABOUT_THE_PUPIL))
        or _BESIDE_A_QUESTION.match(name)
        or _AN_OPINION.search(name[:500])
    )


def label_of(name: str) -> str | None:
    """The number of a question whose column has nothing more: "12b" for "Question 12b"."""
    found = _LABEL.fullmatch(name.strip())
    return found[1].replace(" ", "").lower() if found else None


def asks_something(name: str) -> bool:
    """Whether a column's name is a question, a sum, or the number of one."""
    has_digit = any(character.isnumeric() for character in name)
    return not is_bookkeeping(name) and (has_digit or is_prose(name))


def is_class_header(names: Sequence[str]) -> bool:
    """Whether a row names a pupil or a time of submission, and then questions."""
    is_who_or_when = (names_the_pupil(name) or _WHEN.fullmatch(canonical(name)) for name in names)
    return any(is_who_or_when) and any(map(asks_something, names))
