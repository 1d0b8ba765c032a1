"""Marks a class's answers: each pupil's marks and total, and how each question went."""

import functools
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from mathvote.answers.question import Question
from mathvote.checking.verdict import NEAR_MISSES, why_no_answer
from mathvote.jobs.marked import Marked
from mathvote.system.atomic import replacing
from mathvote.tables.cells import is_blank
from mathvote.tables.classes import ClassFile
from mathvote.tables.rows import Row, as_sentence
from mathvote.tables.sheets import QUESTIONS_SHEET
from mathvote.tables.written import UnreadableCell, Writing
from mathvote.worksheets.copying import WORKBOOKS, Cell, CopiedRow, Copy, write_delimited_like
from mathvote.worksheets.graded import grade_text

_VERDICTS = ("correct", "incorrect", "unsure", "blank")
_OF_A_CHECK = {"confirmed": "correct", "disputed": "incorrect", "unsure": "unsure"}
_REMARKS: dict[str | None, str] = {
    **NEAR_MISSES,  # type: ignore[dict-item]
    "unreadable": "It could not be read as one answer.",
    "limit": "It is too large or too involved to compare.",
}


class Mark(NamedTuple):
    """One pupil's mark for one question: one of the verdicts, and perhaps a sentence on it."""

    verdict: str
    remark: str | None = None


@dataclass
class Standard:
    """What one question's answers are marked against, and how they did.

    Attributes:
        key: The right answer as it is shown. None unless it is known for sure.
        mark: Marks an answer's text. None if the question counts in no total.
        note: Why there is no key, as a sentence.
    """

    question: Question
    key: str | None = None
    mark: Callable[[str], Mark] | None = None
    note: str | None = None
    verdicts: Counter[str] = field(default_factory=Counter)
    wrong_answers: Counter[str] = field(default_factory=Counter)


class ClassMarks:
    """A class's marks. `votes` has the vote on each question by its text, unless there is a key."""

    def __init__(self, source: ClassFile, votes: Mapping[str, Marked]) -> None:
        self._source = source
        answers = ((row.fields or {}).get(n) for row in source.pupils for n in source.questions)
        self._writing = Writing.of(source, [*answers, *(source.key or {}).values()])
        self._standards = {name: self._standard(name, votes) for name in source.questions}
        self._numbers = {name: number for number, name in enumerate(source.questions, start=1)}
        self._marks = {
            row.line: {
                name: self._mark((row.fields or {}).get(name), standard)
                for name, standard in self._standards.items()
                if standard.mark
            }
            for row in source.pupils
        }

    def pupils(self) -> list[dict[str, Any]]:
        """Each pupil's name, row, totals and verdicts, in the file's order."""
        return [
            {"name": self._source.pupil_name(row), "row": row.line}
            | self._totals(row)
            | {"marks": self._verdicts(row)}
            for row in self._source.pupils
        ]

    def questions(self) -> list[dict[str, Any]]:
        """How each question went. Those that most pupils got wrong or left blank come first."""
        rows = []
        for name, each in self._standards.items():
            commonest, times = (each.wrong_answers.most_common(1) or [("", 0)])[0]
            rows.append(
                {"number": self._numbers[name], "question": name, "key": each.key}
                | {verdict: each.verdicts[verdict] for verdict in _VERDICTS}
                | {
                    "commonest_wrong_answer": commonest or None,
                    "given_by": times,
                    "note": each.note,
                }
            )
        return sorted(rows, key=lambda row: (-row["incorrect"] - row["blank"], -row["incorrect"]))

    def write(self, target: Path) -> Path:
        """Writes the marked copy. Returns the file that lists the questions, which may be it."""
        questions = self.questions()
        listed = [list(questions[0]), *(list(row.values()) for row in questions)]
        added = {row.line: self._added(row) for row in self._source.pupils}
        Copy(
            parts=[self._source],
            rows=functools.partial(self._rows, added),
            names=list(next(iter(added.values()))),
            prefix="mathvote_",
            new_sheets={QUESTIONS_SHEET: listed},
        ).write(target)
        if target.suffix.lower() in WORKBOOKS:
            return target
        with replacing(beside := questions_beside(target)) as draft:
            write_delimited_like(self._source, draft, beside, iter(listed))
        return beside

    def _standard(self, name: str, votes: Mapping[str, Marked]) -> Standard:
        question = self._writing.question(self._source.questions[name])
        if self._source.key is None:
            return _from_vote(question, votes.get(question))
        try:
            key = self._writing.key(self._source.key.get(name), question)
        except UnreadableCell as error:
            return Standard(question, note=as_sentence(f"the key {error}"))
        if key is None:
            return Standard(question, note="The key has no answer to it.")

        def mark(answer: str) -> Mark:
            result = grade_text(answer, key, question)
            return Mark(result.verdict, _REMARKS.get(result.reason))

        return Standard(question, key, functools.cache(mark))

    def _mark(self, cell: object, standard: Standard) -> Mark:
        assert standard.mark
        try:
            text = self._writing.text(cell, standard.question) or ""
            mark = Mark("blank") if is_blank(text) else standard.mark(text)
        except UnreadableCell as error:
            mark = Mark("unsure", as_sentence(f"the answer {error}"))
        standard.verdicts[mark.verdict] += 1
        if mark.verdict == "incorrect":
            standard.wrong_answers[text] += 1
        return mark

    def _totals(self, row: Row) -> dict[str, int]:
        verdicts = Counter(mark.verdict for mark in self._marks[row.line].values())
        return {
            "total": verdicts["correct"],
            "out_of": verdicts.total(),
            "unsure": verdicts["unsure"],
        }

    def _verdicts(self, row: Row) -> dict[str, str]:
        return {f"q{self._numbers[n]}": mark.verdict for n, mark in self._marks[row.line].items()}

    def _added(self, row: Row) -> dict[str, Cell]:
        marks = self._marks[row.line].items()
        remarks = [f"q{self._numbers[name]}: {mark.remark}" for name, mark in marks if mark.remark]
        return {**self._totals(row), **self._verdicts(row), "notes": " ".join(remarks) or None}

    def _rows(self, added: Mapping[int, dict[str, Cell]]) -> Iterator[CopiedRow]:
        places = {name: place for place, name in enumerate(self._source.names)}
        for row in self._source.table.rows():
            marks = self._marks.get(row.line, {}).items()
            wrong = {places[name] for name, mark in marks if mark.verdict == "incorrect"}
            yield CopiedRow(self._source, row, added.get(row.line, {}), highlighted_cells=wrong)


def questions_beside(target: Path) -> Path:
    """Where the questions are listed if the marks go to a file that has no sheets."""
    return target.with_suffix(".questions.csv")


def _from_vote(question: Question, vote: Marked | None) -> Standard:
    if vote is None:
        why = "It is not solved yet." if question else "Its column has a number, and no question."
        return Standard(question, note=why)
    solution = vote.solution
    if solution.unanswerable:
        return Standard(question, note=why_no_answer(solution))
    own = vote.check(solution.value or "")
    if own.verdict != "confirmed":
        note = own.reason.replace("also gives", "gives")
        return Standard(question, None, lambda answer: Mark("unsure"), note)

    def mark(answer: str) -> Mark:
        check = vote.check(answer, question)
        remark = check.reason if check.verdict == "unsure" else _REMARKS.get(check.near_miss)
        return Mark(_OF_A_CHECK[check.verdict], remark)

    return Standard(question, solution.display, functools.cache(mark))
