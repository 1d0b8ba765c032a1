"""Rows of cells, as in a sheet or a CSV file: finds the header and names the cells."""

import itertools
import re
from collections.abc import Callable, Iterator
from typing import Any

from mathvote.domain.errors import BadInput
from mathvote.tables import columns, forms
from mathvote.tables.cells import filled, is_blank, is_prose, trimmed
from mathvote.tables.columns import Sought
from mathvote.tables.rows import Cells, Row

HEADER_WITHIN = 50


def find_header(top: list[Cells], sought: Sought) -> Cells | None:
    """The widest row that names the sought column, since a title can be "Questions" too."""
    given = sought.given
    if not sought.usual:
        return next((row for row in top if forms.is_class_header(_texts(row[1]))), None)
    if given and given.isdecimal():
        rows = [row for row in top if len(filled(row[1])) >= min(int(given), 2)][:1]
        return rows[0] if rows and not any(map(is_prose, rows[0][1])) else None
    usual = [name for name in sought.usual if len(name) > 1]
    headers: list[Cells] = []
    for line, cells in top:
        names = _texts(cells)
        if len(names) > 1 and any(map(is_prose, cells)) and headers:
            break
        try:
            found = columns.find(names, usual if headers or line > 1 else sought.usual, given)
        except BadInput as error:
            raise BadInput(f"in row {line}, {error}") from None
        if found:
            headers.append((line, cells))
    return max(headers, key=lambda row: len(filled(row[1])), default=None)


class Grid:
    """A table whose rows are lists of cells. `read` gives them anew at each call."""

    def __init__(
        self, read: Callable[[], Iterator[Cells]], sought: Sought, delimiter: str | None = None
    ) -> None:
        self._read, self.delimiter = read, delimiter
        self.shared: dict[str, str] = {}
        top = list(itertools.islice((row for row in read() if filled(row[1])), HEADER_WITHIN))
        if not top:
            raise BadInput("it is empty")
        width, given = max(len(trimmed(cells)) for _, cells in top), sought.given
        self._start, first = next(
            (row for row in top if len(filled(row[1])) >= min(width, 2)), top[0]
        )
        self._header = find_header(top, sought) or (None if sought.usual else (self._start, first))
        if self._header:
            self._start = self._header[0]
            below = [len(trimmed(cells)) for line, cells in top if line >= self._start]
            # In a sheet, a cell beyond the header is a note. In text, it is a stray separator.
            width = len(self._header[1]) if delimiter else max(below)
            self.columns: list[str] | None = _names((self._header[1] + [None] * width)[:width])
            return
        if not given and any(forms.is_class_header(_texts(cells)) for _, cells in top[:5]):
            raise forms.ClassExport
        if (given and not given.isdecimal()) or not any(map(is_prose, first)):
            names = ", ".join(str(cell).strip()[:30] for cell in filled(first)[:20])
            raise BadInput(
                f"row {self._start} has no column {given or sought.name!r}, only: {names}. "
                f"Name the right one with --{sought.name}-column"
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


def _texts(cells: list[Any]) -> list[str]:
    return [str(cell).strip() for cell in filled(cells)]


def _names(header: list[Any]) -> list[str]:
    names: list[str] = []
    for position, cell in enumerate(header, start=1):
        name = str(position) if is_blank(cell) else re.sub(r"\s+", " ", str(cell)).strip()
        names.append(f"{name} {position}" if name in names else name)
    return names
