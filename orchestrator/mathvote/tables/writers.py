"""Writes rows in each format, a row at a time. Text stays text: no cell becomes a formula."""

import contextlib
import csv
import datetime
import errno
import json
import os
import re
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

import openpyxl
from lxml import etree
from openpyxl.cell import WriteOnlyCell
from openpyxl.writer.excel import ExcelWriter

from mathvote.tables.cells import Formatted

_STARTS_FORMULA = re.compile(r"\s*[-+=@＝＋－＠]")
_SIGNED_NUMBER = re.compile(r"\s*[-+](?:[$€£]?[\d.,]+(?:e[-+]?\d+)?%?)?\s*", re.IGNORECASE)
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_EXACT_IN_A_SHEET = 10**15
# A cell of a sheet holds this many UTF-16 code units.
_LONGEST_CELL = 32_767


def fit_in_a_cell(text: str) -> str:
    """The text as a sheet can hold it. If it is too long, it ends by saying that it was cut."""
    text = NOT_IN_XML.sub("\ufffd", text)
    units = text.encode("utf-16-le")
    if len(units) <= 2 * _LONGEST_CELL:
        return text
    notice = f"… [cut to fit this cell, from {len(text):,} characters]"
    return units[: 2 * (_LONGEST_CELL - len(notice))].decode("utf-16-le", "ignore") + notice


def write_records(path: Path, records: Iterable[dict[str, Any]], *, as_list: bool) -> None:
    """Writes a JSON list, or else JSON Lines."""
    # The error handler turns a lone surrogate back into the JSON escape that it came from.
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
        before, between, after = ("[\n", ",\n", "\n]\n") if as_list else ("", "\n", "\n")
        for count, record in enumerate(records):
            file.write((between if count else before) + _json(record))
        file.write(after)


def write_delimited(path: Path, rows: Iterable[list[Any]], delimiter: str, encoding: str) -> None:
    """Writes CSV or TSV."""
    with path.open("w", encoding=encoding, errors="replace", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(map(_defused, row) for row in rows)


def write_workbook(path: Path, sheets: Mapping[str, Iterable[Sequence[Any]]]) -> None:
    """Writes a new workbook that has these rows on the sheet of each name."""
    book = openpyxl.Workbook(write_only=True)
    try:
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append([_sheet_cell(sheet, value) for value in row])
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            ExcelWriter(book, archive).write_data()
    except etree.SerialisationError as error:
        raise OSError(errno.ENOSPC, f"{os.strerror(errno.ENOSPC)} ({error})") from None
    finally:
        # Left open, a sheet would try to write again when it is collected, with a traceback.
        for each in book.worksheets:
            with contextlib.suppress(Exception):
                each.close()


def _json(value: object) -> str:
    def as_json(other: object) -> object:
        return float(other) if isinstance(other, Decimal) else str(other)

    return json.dumps(value, ensure_ascii=False, default=as_json)


def _text(value: object) -> str:
    if isinstance(value, dict | list):
        return _json(value)
    return "" if value is None else str(value)


def _defused(value: object) -> str:
    """The cell's text, after an apostrophe if a spreadsheet would take it for a formula."""
    text = _text(value)
    is_formula = _STARTS_FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text)
    return f"'{text}" if is_formula else text


def _sheet_cell(sheet: Any, value: Any) -> object:
    if isinstance(value, Formatted):
        cell = WriteOnlyCell(sheet, float(value))
        cell.number_format = NOT_IN_XML.sub("", value.number_format)
        return cell
    if isinstance(value, int | float | Decimal) and -_EXACT_IN_A_SHEET < value < _EXACT_IN_A_SHEET:
        return value
    is_time = isinstance(value, datetime.date | datetime.time | datetime.timedelta)
    if value is None or (is_time and not getattr(value, "tzinfo", None)):
        return value
    cell = WriteOnlyCell(sheet, fit_in_a_cell(_text(value)))
    cell.data_type = "s"
    return cell
