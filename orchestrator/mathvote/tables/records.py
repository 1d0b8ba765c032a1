"""JSON Lines, and JSON: a list of objects, bare or under one key."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

import ijson

from mathvote.domain.errors import BadInput
from mathvote.tables import columns, text
from mathvote.tables.rows import MAX_ROW_CHARACTERS, Row

_MOST_SHARED = 100


class _Utf8:
    """A text file as the bytes that ijson wants."""

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self.since_row = 0

    def read(self, size: int) -> bytes:
        chunk = self._file.read(size)
        self.since_row += len(chunk)
        if self.since_row > MAX_ROW_CHARACTERS + 2 * size > MAX_ROW_CHARACTERS:
            raise BadInput(f"it has a row of over {MAX_ROW_CHARACTERS:,} characters")
        return chunk.lstrip("\ufeff").encode()


class Records:
    delimiter = None
    columns = None

    def __init__(self, path: Path, encoding: str, question_column: str | None) -> None:
        self._path, self._encoding = path, encoding
        self._prefix = self._find_rows(question_column)
        self.shared = self._find_shared_text() if (self._prefix or "").endswith(".item") else {}

    def rows(self) -> Iterator[Row]:
        for line, record in self._lines() if self._prefix is None else self._items():
            if not isinstance(record, dict):
                raise BadInput(f'row {line} is not an object such as {{"question": "..."}}')
            yield Row(line, record)

    def _find_rows(self, question_column: str | None) -> str | None:
        """The path to the rows for ijson, or None for JSON Lines, whatever the file is called."""
        with self._path.open(encoding=self._encoding, errors="replace") as file:
            start = file.read(MAX_ROW_CHARACTERS).lstrip("\ufeff \t\n")
        if start.startswith("["):
            return "item"
        first, _, rest = start.partition("\n")
        if (first.rstrip() != "{" and rest.startswith(("{", "\n"))) or not start:
            return None
        with self._open() as source, contextlib.suppress(ijson.JSONError, UnicodeError):
            for prefix, event, key in ijson.parse(source, multiple_values=True):
                if event == "start_map" and prefix.endswith(".item"):
                    return str(prefix)
                is_top_key = event == "map_key" and not prefix
                if (
                    is_top_key
                    and key != "questions"
                    and key != "problems"
                    and columns.find([key], columns.QUESTION, question_column)
                ):
                    break
        return "" if first.rstrip() == "{" else None

    def _find_shared_text(self) -> dict[str, str]:
        """The strings beside the list of rows. A fault in the file is left for `rows` to name."""
        found: dict[str, str] = {}
        with self._open() as source, contextlib.suppress(ijson.JSONError, UnicodeError):
            for prefix, event, value in ijson.parse(source, multiple_values=True):
                source.since_row = 0
                if event == "string" and "." not in prefix and len(found) < _MOST_SHARED:
                    found[prefix] = value
        return found

    @contextlib.contextmanager
    def _open(self) -> Iterator[_Utf8]:
        with self._path.open(encoding=self._encoding) as file:
            yield _Utf8(file)

    def _lines(self) -> Iterator[tuple[int, Any]]:
        for number, line in enumerate(text.lines(self._path, self._encoding), start=1):
            if line.strip():
                try:
                    yield number, json.loads(line.rstrip(", \t\n"), strict=False)
                except (ValueError, RecursionError) as error:
                    why = getattr(error, "msg", "it is too deep, or a number is too long")
                    raise BadInput(f"row {number} is not valid JSON: {why}") from None

    def _items(self) -> Iterator[tuple[int, Any]]:
        number = 0
        with self._open() as source:
            try:
                for number, item in enumerate(
                    ijson.items(source, self._prefix, multiple_values=True), 1
                ):
                    source.since_row = 0
                    yield number, item
            except (ijson.JSONError, UnicodeError) as error:
                why = str(error).partition("\n")[0]
                raise BadInput(f"it is not valid JSON after row {number}: {why}") from None
