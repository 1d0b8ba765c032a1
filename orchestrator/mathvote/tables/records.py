"""JSON Lines, and JSON: a list of objects, bare or under one key, or objects by their ids."""

import contextlib
import itertools
import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

import ijson

from mathvote.domain.errors import BadInput
from mathvote.tables import columns, text
from mathvote.tables.columns import Sought
from mathvote.tables.rows import MAX_ROW_CHARACTERS, Row

_MOST_SHARED = 100


def _finite(literal: str) -> float | str | None:
    """A number that JSON can hold. Python writes NaN for a missing one, and infinity stays text."""
    number = float(literal)
    return number if math.isfinite(number) else None if math.isnan(number) else literal


_DECODER = json.JSONDecoder(strict=False, parse_float=_finite, parse_constant=_finite)


def _is_a_field_of_a_row(name: str, sought: Sought) -> bool:
    """Whether a top-level key shows that its object is a row. A plural can hold the rows."""
    is_plural = name.endswith("s") and name != "messages"
    is_usual = not is_plural and columns.find([name], (*columns.QUESTION, *sought.usual))
    return bool(is_usual or columns.find([name], (), sought.given))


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
    """A JSON or JSON Lines file as a table, with a row for each object."""

    delimiter = None
    columns = None

    def __init__(self, path: Path, encoding: str, sought: Sought) -> None:
        self._path, self._encoding = path, encoding
        self._is_keyed = self._has_rows_by_id(sought)
        self._prefix = "" if self._is_keyed else self._find_rows(sought)
        self.shared = self._find_shared_text() if (self._prefix or "").endswith(".item") else {}

    def rows(self) -> Iterator[Row]:
        for line, record in self._lines() if self._prefix is None else self._items():
            if not isinstance(record, dict):
                raise BadInput(f'row {line} is not an object such as {{"question": "..."}}')
            yield Row(line, record)

    def _has_rows_by_id(self, sought: Sought) -> bool:
        """Whether the file is one object with a row under each id, as TabMWP is."""
        with self._open() as source, contextlib.suppress(ijson.JSONError, UnicodeError, BadInput):
            events = list(itertools.islice(ijson.parse(source, multiple_values=True), 3))
            if [event for _, event, _ in events] != ["start_map", "map_key", "start_map"]:
                return False
        with self._open() as source, contextlib.suppress(ijson.JSONError, UnicodeError, BadInput):
            first = dict(itertools.islice(ijson.kvitems(source, "", multiple_values=True), 2))
            return bool(first) and all(
                isinstance(row, dict)
                and any(character.isdigit() for character in name)
                and columns.find(row, sought.usual, sought.given)
                for name, row in first.items()
            )
        return False

    def _find_rows(self, sought: Sought) -> str | None:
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
                if event == "map_key" and not prefix and _is_a_field_of_a_row(key, sought):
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
                    yield number, _DECODER.decode(line.strip().rstrip(", \t"))
                except (ValueError, RecursionError) as error:
                    why = getattr(error, "msg", "it is too deep, or a number is too long")
                    raise BadInput(f"row {number} is not valid JSON: {why}") from None

    def _objects(self, source: _Utf8) -> Iterator[Any]:
        if not self._is_keyed:
            yield from ijson.items(source, self._prefix, multiple_values=True)
            return
        for name, row in ijson.kvitems(source, "", multiple_values=True):
            yield {"id": name} | row if isinstance(row, dict) else row

    def _items(self) -> Iterator[tuple[int, Any]]:
        number = 0
        with self._open() as source:
            try:
                for number, item in enumerate(self._objects(source), start=1):
                    source.since_row = 0
                    yield number, item
            except (ijson.JSONError, UnicodeError) as error:
                why = str(error).partition("\n")[0]
                raise BadInput(f"it is not valid JSON after row {number}: {why}") from None
