"""Excel workbooks."""

import functools
import itertools
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Any

import openpyxl

from mathvote.domain.errors import BadInput
from mathvote.tables.grid import HEADER_WITHIN, Cells, Grid, filled, find_header
from mathvote.tables.rows import MAX_FILE_BYTES


class Percentage(float):
    """A cell that holds 0.25 and shows 25%."""

    def __str__(self) -> str:
        return f"{(Decimal(f'{self:.12g}') * 100).normalize():f}%"


def open_sheet(path: Path, name: str | None, question_column: str | None) -> Grid:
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
            raise BadInput(f"the problems could be on {' or '.join(visible)}. Choose with --sheet")
    return Grid(functools.partial(_read, path, name or (visible or names)[0]), question_column)


@contextmanager
def _workbook(path: Path) -> Iterator[openpyxl.Workbook]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_FILE_BYTES:
                raise BadInput("it unpacks to more than 1 GiB. Split it")
        with path.open("rb") as file:
            with warnings.catch_warnings(action="ignore"):
                book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            yield book
    except BadInput:
        raise
    except Exception as error:  # openpyxl has no error of its own for a damaged file.
        raise BadInput(f"it is not a readable workbook ({error}). Save it again as .xlsx") from None


def _read(path: Path, name: str) -> Iterator[Cells]:
    with _workbook(path) as book:
        sheet: Any = book[name]
        sheet.reset_dimensions()  # Some programs record a wrong size, which would hide rows.
        for number, cells in enumerate(sheet.iter_rows(), start=1):
            yield number, [_value(cell) for cell in cells]


def _value(cell: Any) -> object:
    if cell.data_type == "n" and cell.value is not None and "%" in cell.number_format:
        return Percentage(cell.value)
    return cell.value
