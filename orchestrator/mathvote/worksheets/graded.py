"""The output of `grade --file`: every row and column of the input, with a verdict beside each."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from mathvote.answers.question import Question
from mathvote.answers.statements import declines
from mathvote.client.grading import grade
from mathvote.domain.results import Grade
from mathvote.marking.marker import mark
from mathvote.tables.answered import Answered, AnsweredFile
from mathvote.tables.rows import UNANSWERABLE
from mathvote.telemetry import progress
from mathvote.worksheets.copying import Cell, CopiedRow, Copy


def grade_text(answer: str, key: str, question: Question) -> Grade:
    """Marks in the notation of `question`. The sandbox starts only for algebra that needs it."""
    if key.casefold() == UNANSWERABLE:
        return Grade(verdict="correct" if declines(answer) else "incorrect")
    result = mark(answer, key, question)
    return grade(answer, key, question) if result.reason == "limit" else result


def grade_row(row: Answered) -> list[Grade]:
    """The mark of each answer in a row."""
    if row.fault:
        return [Grade(verdict="unsure", reason="unreadable")]
    return [grade_text(answer, row.key, row.question) for answer in row.answers]


def write_graded(source: AnsweredFile, target: Path) -> Counter[str]:
    """Marks every row, writes the copy, and returns how many answers got each verdict."""
    counts = Counter[str]()
    added: list[dict[str, Cell]] = []
    with source.naming_errors():
        total = sum(1 for _ in source.data_rows())
    with progress.track("Marking", total) as report:
        for row in source.answered():
            grades = grade_row(row)
            counts.update(each.verdict for each in grades)
            reasons = ", ".join(each.reason or "-" for each in grades)
            added.append(
                {
                    "verdict": ", ".join(each.verdict for each in grades),
                    "reason": reasons if any(each.reason for each in grades) else None,
                    "note": row.fault,
                }
            )
            report(len(added))

    def rows() -> Iterator[CopiedRow]:
        results = iter(added)
        for row in source.table.rows():
            cells = next(results) if row.fields else {}
            yield CopiedRow(source, row, cells, cells.get("verdict") == "incorrect")

    names = ["verdict", "reason", *["note"] * any(cells["note"] for cells in added)]
    Copy(parts=[source], rows=rows, names=names).write(target)
    return counts
