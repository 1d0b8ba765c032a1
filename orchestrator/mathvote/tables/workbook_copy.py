"""Copies a workbook, with more columns on some of its sheets.

A library that loads and saves a workbook drops charts, pictures and the results of formulas. So
every part is copied as it is, and only the cells that we add or highlight are touched.
"""

import copy
import re
import shutil
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from lxml import etree
from openpyxl.utils import column_index_from_string, get_column_letter

from mathvote.domain.errors import BadInput
from mathvote.tables import package
from mathvote.tables.writers import NOT_IN_XML

_LAST_COLUMN = 16_384
_HIGHLIGHT, _WIDTH = "FFFFC7CE", "20"
_PLAIN_WORKBOOK = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml"
_MACROS = re.compile(r"vbaProject", re.IGNORECASE)
_SIGNATURES = re.compile(r"_xmlsignatures")
_READS_AS_ESCAPE = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)")


class Addition(NamedTuple):
    """The cells to add to one row. A header's take the format of the cell before them."""

    cells: Sequence[str | float | None]
    is_header: bool = False
    is_highlighted: bool = False


def losses(source: Path, target: Path) -> list[str]:
    """What a copy of `source` that is named as `target` cannot keep."""
    with zipfile.ZipFile(source) as archive:
        names = "\n".join(archive.namelist())
    return [what for what, pattern in _dropped(target).items() if pattern.search(names)]


def copy_with(
    source: Path, draft: Path, target: Path, additions: Mapping[str, Mapping[int, Addition]]
) -> None:
    """Writes to `draft` what is to be `target`. `additions` go by sheet, and then by row."""
    dropped = re.compile("|".join(each.pattern for each in _dropped(target).values()), re.I)
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as new:
        main, sheets = package.main_part(old), package.sheet_parts(old)
        styles_part = dict(package.related(old, main).values()).get("styles")
        changed = {styles_part: package.read_part(old, styles_part)} if styles_part else {}
        styles = _Styles(changed.get(styles_part or ""))
        for name, rows in additions.items():
            changed[sheets[name]] = _extended(package.read_part(old, sheets[name]), rows, styles)
        for index in (package.CONTENT_TYPES, *map(package.relations_part, ("", main))):
            changed[index] = _without(package.read_part(old, index), dropped)
        for entry in changed[package.CONTENT_TYPES]:
            if entry.get("PartName") == f"/{main}" and target.suffix.lower() != ".xlsm":
                entry.set("ContentType", _PLAIN_WORKBOOK)
        for name in (each for each in dict.fromkeys(old.namelist()) if not dropped.search(each)):
            with new.open(name, "w") as part:
                if name in changed:
                    etree.ElementTree(changed[name]).write(part, encoding="UTF-8", standalone=True)
                else:
                    with old.open(name) as original:
                        shutil.copyfileobj(original, part)


def _dropped(target: Path) -> dict[str, re.Pattern[str]]:
    macros = {} if target.suffix.lower() == ".xlsm" else {"its macros (an .xlsm would)": _MACROS}
    return {"its digital signature": _SIGNATURES, **macros}


def _without(index: Any, dropped: re.Pattern[str]) -> Any:
    for entry in list(index):
        if dropped.search(entry.get("PartName") or entry.get("Target") or ""):
            index.remove(entry)
    return index


class _Styles:
    """Adds a highlighted twin of each cell format that needs one."""

    def __init__(self, root: Any) -> None:
        self._formats, self._fills = (
            None if root is None else root.find(f"{{*}}{name}") for name in ("cellXfs", "fills")
        )
        self._twins: dict[str, str] = {}

    def highlighted(self, style: str) -> str:
        formats, fills = self._formats, self._fills
        if formats is None or fills is None or int(style) >= len(formats):
            return style
        if not self._twins:
            pattern = _add(_add(fills, "fill"), "patternFill", patternType="solid")
            _add(pattern, "fgColor", rgb=_HIGHLIGHT)
            fills.set("count", str(len(fills)))
        if style not in self._twins:
            self._twins[style] = str(len(formats))
            formats.append(copy.deepcopy(formats[int(style)]))
            formats[-1].attrib.update({"fillId": str(len(fills) - 1), "applyFill": "1"})
            formats.set("count", str(len(formats)))
        return self._twins[style]


def _extended(sheet: Any, additions: Mapping[int, Addition], styles: _Styles) -> Any:
    data = sheet.find("{*}sheetData")
    rows, number = {}, 0
    for row in data.iterfind("{*}row"):
        rows[number := int(row.get("r", number + 1))] = row
    used = [column for row in rows.values() for column, cell in _cells(row).items() if len(cell)]
    used += [_column(each.get("ref")) for each in sheet.iterfind("{*}mergeCells/{*}mergeCell")]
    first, count = max(used, default=0) + 1, max(len(each.cells) for each in additions.values())
    if first + count - 1 > _LAST_COLUMN:
        raise BadInput("the sheet has no room for more columns. Remove its last ones")
    for number, addition in additions.items():
        _extend_row(rows[number], number, first, addition, styles)
    _set_widths(sheet, data, range(first, first + count))
    for size in sheet.findall("{*}dimension"):
        last = max(number for number, row in rows.items() if any(map(len, row)))
        size.set("ref", f"A1:{get_column_letter(first + count - 1)}{last}")
    return sheet


def _extend_row(row: Any, number: int, first: int, addition: Addition, styles: _Styles) -> None:
    cells = _cells(row)
    filled = [cell for cell in cells.values() if len(cell)]
    style = filled[-1].get("s", "0") if addition.is_header and filled else "0"
    for column, value in enumerate(addition.cells, start=first):
        cell = cells[column] = _add(row, "c", s=style)
        if isinstance(value, str):
            cell.set("t", "inlineStr")
            text = _add(_add(cell, "is"), "t")
            text.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
            text.text = _READS_AS_ESCAPE.sub("_x005F_", NOT_IN_XML.sub("\ufffd", value))
        elif value is not None:
            _add(cell, "v").text = repr(value)
    for column, cell in cells.items():
        cell.set("r", f"{get_column_letter(column)}{number}")
        if addition.is_highlighted and column < first + len(addition.cells):
            cell.set("s", styles.highlighted(cell.get("s", "0")))
    row[:] = [*(cells[column] for column in sorted(cells)), *row.findall("{*}extLst")]
    row.attrib.pop("spans", None)


def _set_widths(sheet: Any, data: Any, columns: range) -> None:
    """A column that the sheet already gives a width keeps it."""
    if (widths := sheet.find("{*}cols")) is None:
        data.addprevious(widths := _add(sheet, "cols"))
    spans = [range(int(each.get("min")), int(each.get("max")) + 1) for each in widths]
    for column in (each for each in columns if not any(each in span for span in spans)):
        _add(widths, "col", min=str(column), max=str(column), width=_WIDTH, customWidth="1")
    widths[:] = sorted(widths, key=lambda each: int(each.get("min")))


def _cells(row: Any) -> dict[int, Any]:
    """By column. A cell without a reference follows the one before it."""
    cells, column = {}, 0
    for cell in row.iterfind("{*}c"):
        cells[column := _column(cell.get("r")) if cell.get("r") else column + 1] = cell
    return cells


def _column(reference: str) -> int:
    """The last column of a reference such as "B7" or "A1:C2"."""
    return column_index_from_string(reference.rpartition(":")[2].rstrip("0123456789"))


def _add(parent: Any, name: str, **attributes: str) -> Any:
    return etree.SubElement(parent, etree.QName(etree.QName(parent).namespace, name), attributes)
