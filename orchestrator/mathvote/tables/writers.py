"""Writes rows in each format, a row at a time. Text stays text: no cell becomes a formula."""

import contextlib
import csv
import datetime
import errno
import json
import os
import re
import zipfile
from collections.abc import Iterable
from decimal import Decimal
from pathlib import Path
from typing import Any

import openpyxl
from lxml import etree
from openpyxl.cell import WriteOnlyCell
from openpyxl.writer.excel import ExcelWriter

from mathvote.tables.sheets import Percentage

_STARTS_FORMULA = re.compile(r"\s*[-+=@＝＋－＠]")
_SIGNED_NUMBER = re.compile(r"\s*[-+](?:[$€£]?[\d.,]+(?:e[-+]?\d+)?%?)?\s*", re.IGNORECASE)
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_EXACT_IN_A_SHEET = 10**15


def write_records(path: Path, records: Iterable[dict[str, Any]], *, as_list: bool) -> None:
    # The error handler turns a lone surrogate back into the JSON escape that it came from.
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
        before, between, after = ("[\n", ",\n", "\n]\n") if as_list else ("", "\n", "\n")
        for count, record in enumerate(records):
            file.write((between if count else before) + _json(record))
        file.write(after)


def write_delimited(path: Path, rows: Iterable[list[Any]], delimiter: str, encoding: str) -> None:
    with path.open("w", encoding=encoding, errors="replace", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(map(_defused, row) for row in rows)


def write_sheet(path: Path, rows: Iterable[list[Any]]) -> None:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Problems")
    try:
        for row in rows:
            sheet.append([_sheet_cell(sheet, value) for value in row])
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            ExcelWriter(book, archive).write_data()
    except etree.SerialisationError as error:
        raise OSError(errno.ENOSPC, f"{os.strerror(errno.ENOSPC)} ({error})") from None
    finally:
        # Left open, a sheet would try to write again when it is collected, with a traceback.
        with contextlib.suppress(Exception):
            sheet.close()


def _json(value: object) -> str:
    def as_json(other: object) -> object:
        return float(other) if isinstance(other, Decimal) else str(other)

    return json.dumps(value, ensure_ascii=False, default=as_json)


def _text(value: object) -> str:
    if isinstance(value, dict | list):
        return _json(value)
    return "" if value is None else str(value)


def _defused(value: object) -> str:
    """A leading apostrophe is how a spreadsheet marks text."""
    text = _text(value)
    is_formula = _STARTS_FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text)
    return f"'{text}" if is_formula else text


def _sheet_cell(sheet: Any, value: Any) -> object:
    if isinstance(value, Percentage):
        cell = WriteOnlyCell(sheet, float(value))
        cell.number_format = "0%" if "." not in str(value) else "0.0#####%"
        return cell
    if isinstance(value, int | float | Decimal) and -_EXACT_IN_A_SHEET < value < _EXACT_IN_A_SHEET:
        return value
    if value is None or isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return value
    cell = WriteOnlyCell(sheet, NOT_IN_XML.sub("\ufffd", _text(value)))
    cell.data_type = "s"
    return cell
