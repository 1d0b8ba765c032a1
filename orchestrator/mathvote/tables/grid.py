"""Rows of cells, as in a sheet or a CSV file: finds the header and names the cells."""

import itertools
import re
from collections.abc import Callable, Iterator
from typing import Any

from mathvote.domain.errors import BadInput
from mathvote.tables import columns
from mathvote.tables.rows import Row

Cells = tuple[int, list[Any]]

HEADER_WITHIN = 50


def is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def filled(cells: list[Any]) -> list[Any]:
    return [cell for cell in cells if not is_blank(cell)]


def is_prose(cell: object) -> bool:
    """Whether a cell reads like a problem rather than like a column's name."""
    if not isinstance(cell, str):
        return False
    return len(cell.split()) > 4 or len(cell.encode(errors="replace")) > 40 or "?" in cell[3:]


def find_header(top: list[Cells], given: str | None) -> Cells | None:
    """The widest row that names the question's column, since a title can be "Questions" too."""
    if given and given.isdecimal():
        rows = [row for row in top if len(filled(row[1])) >= min(int(given), 2)][:1]
        return rows[0] if rows and not any(map(is_prose, rows[0][1])) else None
    usual = [name for name in columns.QUESTION if len(name) > 1]
    headers: list[Cells] = []
    for line, cells in top:
        names = [str(cell).strip() for cell in filled(cells)]
        if len(names) > 1 and any(map(is_prose, cells)) and headers:
            break
        try:
            found = columns.find(names, usual if headers or line > 1 else columns.QUESTION, given)
        except BadInput as error:
            raise BadInput(f"in row {line}, {error}") from None
        if found:
            headers.append((line, cells))
    return max(headers, key=lambda row: len(filled(row[1])), default=None)


class Grid:
    def __init__(
        self, read: Callable[[], Iterator[Cells]], given: str | None, delimiter: str | None = None
    ) -> None:
        self._read, self.delimiter = read, delimiter
        self.shared: dict[str, str] = {}
        top = list(itertools.islice((row for row in read() if filled(row[1])), HEADER_WITHIN))
        if not top:
            raise BadInput("it is empty")
        self._header = find_header(top, given)
        if self._header:
            self._start = self._header[0]
            below = [len(trimmed(cells)) for line, cells in top if line >= self._start]
            # In a sheet, a cell beyond the header is a note. In text, it is a stray separator.
            width = len(self._header[1]) if delimiter else max(below)
            self.columns: list[str] | None = _names((self._header[1] + [None] * width)[:width])
            return
        width = max(len(trimmed(cells)) for _, cells in top)
        self._start, first = next(row for row in top if len(filled(row[1])) >= min(width, 2))
        if (given and not given.isdecimal()) or not any(map(is_prose, first)):
            names = ", ".join(str(cell).strip()[:30] for cell in filled(first)[:20])
            raise BadInput(
                f"row {self._start} has no column {given or 'question'!r}, only: {names}. "
                "Name the right one with --question-column"
            )
        self.columns = _names([None] * (len(first) if delimiter else width))

    def rows(self) -> Iterator[Row]:
        assert self.columns is not None
        width = len(self.columns)
        for line, cells in self._read():
            if self._header and cells == self._header[1]:  # It recurs where files were joined.
                yield Row(line, None, cells, is_header=True)
            elif line < self._start or not filled(cells):
                yield Row(line, None, cells)
            elif filled(cells[width:]):
                cure = (
                    "Put quotes around a cell that holds the separator"
                    if self.delimiter
                    else "Give each column a name"
                )
                raise BadInput(f"row {line} has more than the {width} columns above it. {cure}")
            else:
                padded = (cells + [None] * width)[:width]
                yield Row(line, dict(zip(self.columns, padded, strict=True)), padded)


def trimmed(cells: list[Any]) -> list[Any]:
    last = max((index for index, cell in enumerate(cells) if not is_blank(cell)), default=-1)
    return cells[: last + 1]


def _names(header: list[Any]) -> list[str]:
    names: list[str] = []
    for position, cell in enumerate(header, start=1):
        name = str(position) if is_blank(cell) else re.sub(r"\s+", " ", str(cell)).strip()
        names.append(f"{name} {position}" if name in names else name)
    return names
