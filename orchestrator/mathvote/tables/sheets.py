"""Excel workbooks."""

import functools
import itertools
import operator
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from mathvote.domain.errors import BadInput
from mathvote.tables.grid import HEADER_WITHIN, Cells, Grid, filled, find_header, trimmed
from mathvote.tables.package import naming_damage, sheet_parts
from mathvote.tables.rows import MAX_FILE_BYTES, MAX_ROWS, TOO_LARGE, TOO_MANY_ROWS

# A percent sign inside any of these is only shown, and does not scale the number.
_LITERAL_IN_A_FORMAT = re.compile(r'"[^"]*"|[\\_*].|\[[^]]*]')


class Percentage(float):
    """A cell that holds 0.25 and shows 25%."""

    def __str__(self) -> str:
        return f"{(Decimal(f'{self:.12g}') * 100).normalize():f}%"


class Sheet(Grid):
    def __init__(self, path: Path, name: str, question_column: str | None) -> None:
        self.name = name
        super().__init__(functools.partial(_read, path, name), question_column)


def open_sheet(path: Path, name: str | None, question_column: str | None) -> Sheet:
    _refuse_if_too_long(path, name)
    with _workbook(path) as book:
        names = [sheet.title for sheet in book.worksheets]
        visible = [sheet.title for sheet in book.worksheets if sheet.sheet_state == "visible"]
    if name is not None and name not in names:
        raise BadInput(f"it has no sheet {name!r}, only: {', '.join(names)}")
    if name is None and len(visible) > 1:
        tops = {each: list(itertools.islice(_read(path, each), HEADER_WITHIN)) for each in visible}
        used = [each for each, top in tops.items() if any(filled(cells) for _, cells in top)]
        visible = [each for each in used if find_header(tops[each], question_column)] or used
        if len(visible) > 1:
            where = " or ".join(visible)
            raise BadInput(f"the problems could be on {where}. Choose with --sheet, once for each")
    return Sheet(path, name or (visible or names)[0], question_column)


@contextmanager
def _workbook(path: Path) -> Iterator[openpyxl.Workbook]:
    with naming_damage(), path.open("rb") as file:
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        yield book


def _refuse_if_too_long(path: Path, name: str | None) -> None:
    """Counts in the raw text, since reading a million rows would take a minute."""
    with naming_damage(), zipfile.ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_FILE_BYTES:
            raise BadInput(TOO_LARGE)
        for part in (part for sheet, part in sheet_parts(archive).items() if name in (None, sheet)):
            with archive.open(part) as text:
                chunks = iter(functools.partial(text.read, 2**22), b"")
                if sum(chunk.count(b"</c></row>") for chunk in chunks) > MAX_ROWS + HEADER_WITHIN:
                    raise BadInput(TOO_MANY_ROWS)


def _read(path: Path, name: str) -> Iterator[Cells]:
    """A cell or a row that has only a format counts if something follows it."""
    with _workbook(path) as book:
        sheet: Any = book[name]
        sheet.reset_dimensions()  # Some programs record a wrong size, which would hide rows.
        last = 0
        for number, cells in filter(operator.itemgetter(1), enumerate(sheet.iter_rows(), start=1)):
            if values := trimmed([_value(cell) for cell in cells]):
                yield from ((blank, []) for blank in range(last + 1, number))
                yield (last := number), values


def _value(cell: Any) -> object:
    if isinstance(cell.value, str):  # A control character is stored as _x000D_, say.
        return re.sub(r"\r\n?", "\n", unescape(cell.value))
    is_number = cell.data_type == "n" and cell.value is not None
    if is_number and "%" in _LITERAL_IN_A_FORMAT.sub("", cell.number_format):
        return Percentage(cell.value)
    return cell.value
