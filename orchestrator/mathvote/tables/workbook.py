"""Reads the cells of an Excel workbook, a row at a time.

openpyxl's streaming reader gives a formula or its value but not both, and reads no Strict Open XML.
So the parts are parsed here, in whichever namespace they have.
"""

import functools
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_ISO8601
from openpyxl.utils.escape import unescape

from mathvote.domain.errors import BadInput
from mathvote.tables import package
from mathvote.tables.cells import UnsavedFormula, trimmed
from mathvote.tables.formatting import join_runs, read_number
from mathvote.tables.rows import MAX_FILE_BYTES, MAX_ROWS, TOO_LARGE, TOO_MANY_ROWS, Cells

_LAST_ROW = 2**20
_ROOM_FOR_TITLES = 50
_TRUE = ("1", "true")
# The formats of dates that are built into East Asian editions.
_LOCAL_DATES = dict.fromkeys([*range(27, 37), *range(50, 59)], "yyyy-mm-dd")


class Workbook:
    """A workbook that is open for reading.

    Attributes:
        sheets: The names of its worksheets, in order.
        visible: Those that are not hidden.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        with package.naming_damage(), zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_FILE_BYTES:
                raise BadInput(TOO_LARGE)
            main = package.main_part(archive)
            book = package.read_part(archive, main)
            self._parts = package.sheet_parts(archive)
            self._others = dict(package.related(archive, main).values())
            self._formats = _number_formats(archive, self._others.get("styles"))
        if not self._parts:
            raise BadInput("it has no worksheet")
        states = {each.get("name"): each.get("state") for each in book.iterfind("{*}sheets/*")}
        self.sheets = list(self._parts)
        self.visible = [name for name in self.sheets if states[name] in (None, "visible")]
        self._epoch = MAC_EPOCH if _is_set(book, "workbookPr", "date1904") else WINDOWS_EPOCH
        # Some libraries save 0 for every formula, and ask the spreadsheet to calculate on opening.
        self._zero_is_unsaved = _is_set(book, "calcPr", "fullCalcOnLoad")

    def refuse_if_too_long(self, sheet: str) -> None:
        """Counts rows in the raw text, since parsing a million of them would take a minute."""
        with package.naming_damage(), zipfile.ZipFile(self._path) as archive:
            with archive.open(self._parts[sheet]) as text:
                chunks = iter(functools.partial(text.read, 2**22), b"")
                count = sum(chunk.count(b"</c></row>") for chunk in chunks)
            if count > MAX_ROWS + _ROOM_FOR_TITLES:
                raise BadInput(TOO_MANY_ROWS)

    def read(self, sheet: str) -> Iterator[Cells]:
        """Each row up to the last one that has a value, with its number."""
        with package.naming_damage(), zipfile.ZipFile(self._path) as archive:
            number = last = 0
            for row in package.stream_part(archive, self._parts[sheet], "row"):
                if not (number := int(row.get("r", number + 1))) <= _LAST_ROW:
                    raise ValueError(f"it has a row {number}")
                found = {
                    column: self._value(cell)
                    for column, cell in package.cells_of(row).items()
                    if len(cell)
                }
                if values := trimmed([found.get(n + 1) for n in range(max(found, default=0))]):
                    yield from ((blank, []) for blank in range(last + 1, number))
                    yield (last := number), values

    @functools.cached_property
    def _strings(self) -> list[str]:
        with zipfile.ZipFile(self._path) as archive:
            items = package.stream_part(archive, self._others["sharedStrings"], "si")
            return [_text(item) for item in items]

    def _value(self, cell: Any) -> object:
        kind, saved, formula = cell.get("t", "n"), cell.findtext("{*}v"), cell.findtext("{*}f")
        if kind == "inlineStr" and (inline := cell.find("{*}is")) is not None:
            return _text(inline)
        is_empty_text = kind == "str" and saved is not None
        is_placeholder = saved == "0" and self._zero_is_unsaved
        if formula is not None and (is_placeholder or not (saved or is_empty_text)):
            return UnsavedFormula(formula)
        if not saved:
            return None
        match kind:
            case "s":
                return self._strings[int(saved)]
            case "b":
                return saved in _TRUE
            case "d":
                return from_ISO8601(saved)
            case "n":
                number = int(saved) if saved.lstrip("-").isdecimal() else float(saved)
                return read_number(number, self._formats.get(cell.get("s", "0"), ""), self._epoch)
        return _unescaped(saved)


def _is_set(book: Any, element: str, attribute: str) -> bool:
    return any(each.get(attribute) in _TRUE for each in book.iterfind(f"{{*}}{element}"))


def _number_formats(archive: zipfile.ZipFile, part: str | None) -> dict[str, str]:
    """The number format of each cell style, by the style's index as a cell writes it."""
    if part is None:
        return {}
    styles = package.read_part(archive, part)
    own = {int(e.get("numFmtId")): e.get("formatCode") for e in styles.iterfind("{*}numFmts/*")}
    known = _LOCAL_DATES | BUILTIN_FORMATS | own
    return {
        str(index): known.get(int(style.get("numFmtId", 0))) or ""
        for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
    }


def _text(item: Any) -> str:
    """The text of a shared or inline string, without its phonetic guides."""
    runs = [(item.findtext("{*}t") or "", "")]
    for run in item.iterfind("{*}r"):
        alignment = run.find("{*}rPr/{*}vertAlign")
        runs.append((run.findtext("{*}t") or "", "" if alignment is None else alignment.get("val")))
    return _unescaped(join_runs(runs) if len(runs) > 1 else runs[0][0])


def _unescaped(text: str) -> str:
    """A control character is stored as an escape such as _x000D_."""
    return re.sub(r"\r\n?", "\n", unescape(text))
