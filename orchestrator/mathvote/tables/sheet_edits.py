"""Adds cells to the XML of one sheet, and keeps its widths, filter and tables in step."""

import copy
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from openpyxl.utils import get_column_letter, range_boundaries

from mathvote.domain.errors import BadInput
from mathvote.tables.package import add, cells_of, last_column
from mathvote.tables.writers import fit_in_a_cell

_LAST_COLUMN = 16_384
_HIGHLIGHT, _WIDTH = "FFFFC7CE", "20"
_READS_AS_ESCAPE = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)")


class Addition(NamedTuple):
    """The cells to add to one row.

    Attributes:
        is_header: They take the format of the cell before them.
        is_highlighted: The whole row is to stand out.
        highlighted_cells: The places, from 0, of the row's own cells that are to stand out.
    """

    cells: Sequence[str | float | None]
    is_header: bool = False
    is_highlighted: bool = False
    highlighted_cells: Collection[int] = ()


class Styles:
    """A workbook's cell formats, to which a highlighted twin is added for each that needs one."""

    def __init__(self, root: Any) -> None:
        self._formats, self._fills = (
            None if root is None else root.find(f"{{*}}{name}") for name in ("cellXfs", "fills")
        )
        self._twins: dict[str, str] = {}

    def highlighted(self, style: str) -> str:
        """The index of the twin of the format that has this index."""
        formats, fills = self._formats, self._fills
        if formats is None or fills is None or int(style) >= len(formats):
            return style
        if not self._twins:
            pattern = add(add(fills, "fill"), "patternFill", patternType="solid")
            add(pattern, "fgColor", rgb=_HIGHLIGHT)
            fills.set("count", str(len(fills)))
        if style not in self._twins:
            self._twins[style] = str(len(formats))
            formats.append(copy.deepcopy(formats[int(style)]))
            formats[-1].attrib.update({"fillId": str(len(fills) - 1), "applyFill": "1"})
            formats.set("count", str(len(formats)))
        return self._twins[style]


def extend_sheet(
    sheet: Any, tables: Sequence[Any], additions: Mapping[int, Addition], styles: Styles
) -> None:
    """Adds the cells of each row number, to the right of all that the sheet has."""
    data = sheet.find("{*}sheetData")
    rows, number = {}, 0
    for row in data.iterfind("{*}row"):
        rows[number := int(row.get("r", number + 1))] = row
    used = [column for row in rows.values() for column, cell in cells_of(row).items() if len(cell)]
    spans = (*sheet.iterfind("{*}mergeCells/{*}mergeCell"), *tables)
    first = max([*used, *(last_column(each.get("ref")) for each in spans)], default=0) + 1
    columns = range(first, first + max(len(each.cells) for each in additions.values()))
    if columns[-1] > _LAST_COLUMN:
        raise BadInput("the sheet has no room for more columns. Remove its last ones")
    for number, addition in additions.items():
        _extend_row(rows[number], number, first, addition, styles)
    _show_columns(sheet, data, columns)
    headers = {number: each.cells for number, each in additions.items() if each.is_header}
    for holder in (*tables, *sheet.iterfind("{*}autoFilter")):
        _, top, right, _ = range_boundaries(holder.get("ref") or "A1")
        if right == first - 1 and top in headers and holder.get("headerRowCount") != "0":
            _widen(holder, columns[-1], headers[top])
    for size in sheet.findall("{*}dimension"):
        last = max(number for number, row in rows.items() if any(map(len, row)))
        size.set("ref", f"A1:{get_column_letter(columns[-1])}{last}")


def _extend_row(row: Any, number: int, first: int, addition: Addition, styles: Styles) -> None:
    cells = cells_of(row)
    filled = [cell for cell in cells.values() if len(cell)]
    style = filled[-1].get("s", "0") if addition.is_header and filled else "0"
    for column, value in enumerate(addition.cells, start=first):
        cell = cells[column] = add(row, "c", s=style)
        if isinstance(value, str):
            cell.set("t", "inlineStr")
            text = add(add(cell, "is"), "t")
            text.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
            text.text = _escaped(value)
        elif value is not None:
            add(cell, "v").text = repr(value)
    for column, cell in cells.items():
        cell.set("r", f"{get_column_letter(column)}{number}")
        is_in_row = addition.is_highlighted and column < first + len(addition.cells)
        if is_in_row or column - 1 in addition.highlighted_cells:
            cell.set("s", styles.highlighted(cell.get("s", "0")))
    row[:] = [*(cells[column] for column in sorted(cells)), *row.findall("{*}extLst")]
    row.attrib.pop("spans", None)


def _escaped(text: str) -> str:
    return _READS_AS_ESCAPE.sub("_x005F_", fit_in_a_cell(text))


def _show_columns(sheet: Any, data: Any, columns: range) -> None:
    """Gives these columns a width, and takes them out of any span that is hidden or narrow."""
    if (spans := sheet.find("{*}cols")) is None:
        data.addprevious(spans := add(sheet, "cols"))
    for span in list(spans):
        low, high = int(span.get("min")), int(span.get("max"))
        spans.remove(span)
        for start, end in ((low, min(high, columns[0] - 1)), (max(low, columns[-1] + 1), high)):
            if start <= end:
                spans.append(copy.deepcopy(span))
                spans[-1].attrib.update({"min": str(start), "max": str(end)})
    for column in map(str, columns):
        add(spans, "col", min=column, max=column, width=_WIDTH, customWidth="1")
    spans[:] = sorted(spans, key=lambda each: int(each.get("min")))


def _widen(holder: Any, last: int, names: Sequence[object]) -> None:
    """Makes a table or a filter reach to the column `last`, so that sorting keeps rows whole."""
    for each in holder.iter("{*}table", "{*}autoFilter", "{*}sortState"):
        left, top, _, bottom = range_boundaries(each.get("ref"))
        each.set("ref", f"{get_column_letter(left or 1)}{top}:{get_column_letter(last)}{bottom}")
    if (listed := holder.find("{*}tableColumns")) is not None:
        next_id = max((int(column.get("id")) for column in listed), default=0) + 1
        for number, name in enumerate(names, start=next_id):
            add(listed, "tableColumn", id=str(number), name=_escaped(str(name)))
        listed.set("count", str(len(listed)))
