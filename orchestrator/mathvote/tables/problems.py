"""A file of problems, whatever its format."""

import codecs
import collections
import hashlib
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from mathvote.answers.question import check_question
from mathvote.checking.check import read_working
from mathvote.domain.errors import BadInput
from mathvote.tables import columns
from mathvote.tables.delimited import open_delimited
from mathvote.tables.expected import decimal_mark, read_expected
from mathvote.tables.grid import is_blank, is_prose
from mathvote.tables.keys import as_key, find_key_form
from mathvote.tables.layout import Layout, find_layout
from mathvote.tables.nested import flatten
from mathvote.tables.packed import Parquet, unzip
from mathvote.tables.records import Records
from mathvote.tables.rows import (
    MAX_FILE_BYTES,
    MAX_ROWS,
    TOO_MANY_ROWS,
    Problem,
    ReadOptions,
    Row,
    Table,
)
from mathvote.tables.sheets import open_sheet
from mathvote.tables.text import detect_encoding

_ZIP, _OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_GZIP, _PARQUET = b"\x1f\x8b", b"PAR1"


class ProblemFile:
    """With `scored`, every row must have a question and an answer. Otherwise answers are read
    only from a column that the options name, and rows without a question are passed over.
    There, a cell that cannot be read is a fault of its row alone.

    Attributes:
        content: The file itself, or what it unpacks to.
        unused: The columns read so far that look like a part of the question, and are left out.
    """

    def __init__(self, path: Path, options: ReadOptions, *, scored: bool) -> None:
        self.path, self.options, self._scored = path, options, scored
        self.content = path
        self.encoding: str | None = None
        self.unused: dict[str, None] = {}
        self._has_answers = scored or options.answer_column is not None
        self._layout = lru_cache(maxsize=64)(self._find_layout)
        self._unnamed: tuple[str | None, str | None] = (None, None)
        with self._naming_the_file():
            self.table = self._open()
            self._unnamed = self._find_unnamed_columns()
            next(self._laid_out_rows(), None)

    def identity(self) -> dict[str, Any]:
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
        with self._naming_the_file():
            # A count alone is quick, so a file that is too long is refused before the rest.
            if self.encoding and self.content.stat().st_size > 2 * MAX_ROWS:
                collections.deque(self._data_rows(), maxlen=0)
            mark, form = self.options.decimal, self.options.key_form or "value"
            if self._has_answers:
                mark = mark or self._find_decimal_mark()
                form = self.options.key_form or find_key_form(self._laid_out_rows())
            number = 0
            for row in self._data_rows():
                assert row.fields is not None
                try:
                    if problem := self._read(number + 1, row.line, flatten(row.fields), mark, form):
                        number += 1
                        yield problem
                except BadInput as error:
                    raise BadInput(f"row {row.line}: {error}") from None
            if not number:
                raise BadInput("it has no problems")

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except BadInput as error:
            raise BadInput(f"{self.path}: {error}") from None
        except OSError as error:
            raise BadInput(f"cannot read {self.path}: {error.strerror}") from None

    def _open(self) -> Table:
        """Goes by the content, since files are often misnamed."""
        if self.path.stat().st_size > MAX_FILE_BYTES:
            raise BadInput("it is larger than 1 GiB. Split it")
        if not self.path.is_file():
            raise BadInput("it is not a regular file. Save the problems to one first")
        column = self.options.question_column
        if (start := _start_of(self.path)).startswith(_GZIP):
            self._unpacked = tempfile.TemporaryDirectory(prefix="mathvote-")
            self.content = unzip(self.path, self._unpacked)
            start = _start_of(self.content)
        if start.startswith(_PARQUET) and b"\0" in start:
            return Parquet(self.content)
        if start.startswith(_OLD_OFFICE):
            raise BadInput("it is an old or encrypted Excel file. Save it as a plain .xlsx")
        if start.startswith(_ZIP):
            return open_sheet(self.content, self.options.sheet, column)
        self.encoding = self.options.encoding or detect_encoding(self.content)
        try:
            opening = codecs.decode(start, self.encoding, "ignore")
        except (LookupError, TypeError, AssertionError):
            raise BadInput(f"there is no encoding {self.encoding!r}") from None
        if (
            re.match(r'[\ufeff\s]*(?:\[\s*)?\{\s*["}]', opening)
            or "json" in self.content.suffix.lower()
        ):
            return Records(self.content, self.encoding, column)
        return open_delimited(self.content, self.encoding, column)

    def _data_rows(self) -> Iterator[Row]:
        for count, row in enumerate((row for row in self.table.rows() if row.fields), start=1):
            if count > MAX_ROWS:
                raise BadInput(TOO_MANY_ROWS)
            yield row

    def _find_unnamed_columns(self) -> tuple[str | None, str | None]:
        """Without a header, the question is the one column of prose; the answer, the only other."""
        names = self.table.columns or []
        if not names or not all(name.isdecimal() for name in names):
            return None, None
        first = next(self._data_rows()).fields or {}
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
        fields = (flatten(row.fields or {}) for row in self._data_rows())
        return ((self._layout(tuple(each)), each) for each in fields)

    def _find_decimal_mark(self) -> str | None:
        cells = (fields.get(layout.answer or "") for layout, fields in self._laid_out_rows())
        return decimal_mark(cells, self.table.delimiter)

    def _read(
        self, number: int, line: int, fields: dict[str, Any], mark: str | None, form: str
    ) -> Problem | None:
        layout = self._layout(tuple(fields))
        if layout.question is None:
            raise _no_column(
                fields, self.options.question_column or "question", "--question-column"
            )
        if layout.answer is None and self._has_answers:
            flag = "--answer-column" if self._scored else "--expected"
            raise _no_column(fields, self.options.answer_column or "answer", flag)
        if is_blank(fields[layout.question]):
            if self._scored:
                raise BadInput("the question is empty. Fill it in, or remove the row")
            return None
        if isinstance(fields[layout.question], dict | list):
            raise BadInput(f"{layout.question!r} is not text. Name another with --question-column")
        working = self.options.working and columns.find(fields, (), self.options.working)
        if self.options.working and not working and self.table.columns:
            raise _no_column(fields, self.options.working, "--working")
        others = {
            n: _brief(cell) for n, cell in fields.items() if self._scored and n not in layout.used
        }
        problem = Problem(number, line, "", None, columns=others)
        try:
            question = check_question(layout.text(fields, self.table.shared))
            problem = replace(problem, question=question)
            key = as_key(fields[layout.answer], form, layout, fields) if layout.answer else None
            steps = _as_lines(fields[working]) if working else None
            problem = replace(problem, expected=read_expected(key, mark, question), working=steps)
        except BadInput as error:
            if self._scored or not self._has_answers:
                raise
            return replace(problem, fault=f"{str(error)[0].upper()}{str(error)[1:]}.")
        if self._scored and not problem.expected:
            raise BadInput("the answer is missing. Fill it in, or remove the row")
        return problem


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4096)


def _as_lines(cell: object) -> str | None:
    text = (
        "\n".join(map(str, cell)) if isinstance(cell, list) else "" if cell is None else str(cell)
    )
    return "\n".join(read_working(text)) or None


def _brief(cell: object) -> object:
    """A picture is no use in results."""
    return None if isinstance(cell, bytes) else cell


def _no_column(fields: dict[str, Any], wanted: str, flag: str) -> BadInput:
    names = ", ".join(name[:30] for name in list(fields)[:20])
    return BadInput(f"there is no column {wanted!r}, only: {names}. Name the right one with {flag}")
