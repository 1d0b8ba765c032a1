"""A file of problems, whatever its format."""

import collections
import hashlib
from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from mathvote.answers.question import check_question
from mathvote.checking.check import read_working
from mathvote.domain.errors import BadInput
from mathvote.tables import columns
from mathvote.tables.cells import is_blank, is_prose
from mathvote.tables.expected import answer_in_sentence, decimal_mark, read_expected
from mathvote.tables.files import TableFile
from mathvote.tables.keys import as_key, find_key_form
from mathvote.tables.layout import Layout, UnsavedQuestion, find_layout
from mathvote.tables.nested import flatten
from mathvote.tables.rows import MAX_ROWS, Problem, ReadOptions, Row, as_sentence


class ProblemFile(TableFile):
    """A file with a problem in each row.

    With `scored`, every row must have a question and an answer. Otherwise answers are read only
    from a column that the options name, rows without a question are passed over, and a cell that
    cannot be read is a fault of its row alone.

    Attributes:
        unused: The columns read so far that look like a part of the question, and are left out.
    """

    def __init__(self, path: Path, options: ReadOptions, *, scored: bool) -> None:
        sought = columns.Sought("question", columns.QUESTION, options.question_column)
        super().__init__(path, options, sought)
        self.unused: dict[str, None] = {}
        self._scored = scored
        self._has_answers = scored or options.answer_column is not None
        self._layout = lru_cache(maxsize=64)(self._find_layout)
        with self.naming_errors():
            self._unnamed = self._find_unnamed_columns()
            next(self._laid_out_rows(), None)

    def warnings(self) -> list[str]:
        unseen = (
            f"The file also has {', '.join(map(repr, self.unused))}, which the model will not see. "
            "If that is a part of the question, move it into the question's column."
        )
        return super().warnings() + [unseen] * bool(self.unused)

    def identity(self) -> dict[str, Any]:
        """The file's digest and how it is read, which a run records."""
        with self.path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        options = {n: v for n, v in asdict(self.options).items() if v or n != "working"}
        return {"file_sha256": digest, "scored": self._scored, **options}

    def has_question(self, row: Row) -> bool:
        if row.fields is None:
            return False
        fields = flatten(row.fields)
        column = self._layout(tuple(fields)).question
        return column is not None and not is_blank(fields[column])

    def problems(self) -> Iterator[Problem]:
        """Reads the file anew. Raises BadInput, with the row, for what is unclear."""
        with self.naming_errors():
            # A count alone is quick, so a file that is too long is refused before the rest.
            if self.encoding and self.content.stat().st_size > 2 * MAX_ROWS:
                collections.deque(self.data_rows(), maxlen=0)
            mark, form = self.options.decimal, self.options.key_form or "value"
            if self._has_answers:
                mark = mark or self._find_decimal_mark()
                form = self.options.key_form or find_key_form(self._laid_out_rows())
            number = 0
            for row in self.data_rows():
                assert row.fields is not None
                try:
                    if problem := self._read(number + 1, row.line, flatten(row.fields), mark, form):
                        number += 1
                        yield problem
                except BadInput as error:
                    raise BadInput(f"row {row.line}: {error}") from None
            if not number:
                raise BadInput("it has no problems")

    def _find_unnamed_columns(self) -> tuple[str | None, str | None]:
        """Without a header, the question is the one column of prose; the answer, the only other."""
        names = self.table.columns or []
        if not names or not all(name.isdecimal() for name in names):
            return None, None
        first = next((row.fields for row in self.data_rows()), None) or dict.fromkeys(names)
        prose = [name for name in names if is_prose(first[name])]
        question = self.options.question_column or (prose[0] if len(prose) == 1 else None)
        others = [name for name in names if name != question and not is_blank(first[name])]
        return question, others[0] if len(others) == 1 else None

    def _find_layout(self, names: tuple[str, ...]) -> Layout:
        given = self.options
        layout = find_layout(
            names,
            given.question_column or self._unnamed[0],
            (given.answer_column or self._unnamed[1]) if self._has_answers else None,
            wants_answer=self._has_answers,
            alone=bool(given.question_column),
        )
        self.unused |= dict.fromkeys(layout.unused)
        return layout

    def _laid_out_rows(self) -> Iterator[tuple[Layout, dict[str, Any]]]:
        fields = (flatten(row.fields or {}) for row in self.data_rows())
        return ((self._layout(tuple(each)), each) for each in fields)

    def _find_decimal_mark(self) -> str | None:
        cells = (layout.key(fields) for layout, fields in self._laid_out_rows())
        return decimal_mark(cells, self.table.delimiter)

    def _read(
        self, number: int, line: int, fields: dict[str, Any], mark: str | None, form: str
    ) -> Problem | None:
        layout = self._layout(tuple(fields))
        if layout.question is None:
            raise columns.lacking(
                fields, self.options.question_column or "question", "--question-column"
            )
        if layout.answer is None and self._has_answers:
            flag = "--answer-column" if self._scored else "--expected"
            raise columns.lacking(fields, self.options.answer_column or "answer", flag)
        if is_blank(fields[layout.question]):
            if self._scored:
                raise BadInput("the question is empty. Fill it in, or remove the row")
            return None
        if isinstance(fields[layout.question], dict | list):
            raise BadInput(f"{layout.question!r} is not text. Name another with --question-column")
        working = self.options.working and columns.find(fields, (), self.options.working)
        if self.options.working and not working and self.table.columns:
            raise columns.lacking(fields, self.options.working, "--working")
        others = {
            n: _brief(cell) for n, cell in fields.items() if self._scored and n not in layout.used
        }
        problem = Problem(number, line, "", None, columns=others)
        try:
            question = check_question(layout.text(fields, self.table.shared))
            problem = replace(problem, question=question)
            key = as_key(form, layout, fields) if layout.answer else None
            steps = _as_lines(fields[working]) if working else None
            expected = read_expected(key, mark, question)
            expected = expected if self._scored else answer_in_sentence(expected, question)
            problem = replace(problem, expected=expected, working=steps)
        except BadInput as error:
            if self._scored or not (self._has_answers or isinstance(error, UnsavedQuestion)):
                raise
            return replace(problem, fault=as_sentence(error))
        if self._scored and not problem.expected:
            raise BadInput("the answer is missing. Fill it in, or remove the row")
        return problem


def _as_lines(cell: object) -> str | None:
    text = (
        "\n".join(map(str, cell)) if isinstance(cell, list) else "" if cell is None else str(cell)
    )
    return "\n".join(read_working(text)) or None


def _brief(cell: object) -> object:
    """The cell as results keep it, which leaves out a picture."""
    return None if isinstance(cell, bytes) else cell
