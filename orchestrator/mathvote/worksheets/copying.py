"""Writes a copy of a user's file with our columns added, in the format that its name asks for."""

import itertools
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from mathvote.domain.errors import BadInput
from mathvote.system.atomic import replacing
from mathvote.tables import workbook_copy, writers
from mathvote.tables.files import TableFile
from mathvote.tables.rows import Row
from mathvote.tables.sheet_edits import Addition
from mathvote.tables.workbook_copy import Sheets

WORKBOOKS, _RECORDS = (".xlsx", ".xlsm"), (".jsonl", ".json")
_FORMATS = (*_RECORDS, ".csv", ".tsv", *WORKBOOKS)

Cell = str | float | None


class CopiedRow(NamedTuple):
    """A row of the user's file, and what we add to it.

    Attributes:
        added: Our cells, by name.
        is_highlighted: In a workbook, the whole row stands out.
        highlighted_cells: Or only the row's own cells at these places, from 0.
    """

    part: TableFile
    row: Row
    added: Mapping[str, Cell]
    is_highlighted: bool = False
    highlighted_cells: Collection[int] = ()


def check_copy(parts: Sequence[TableFile], target: Path) -> list[str]:
    """Refuses a target that cannot be written. Returns what it cannot keep of a workbook."""
    source, suffix = parts[0], target.suffix.lower()
    if suffix not in _FORMATS:
        raise BadInput(f"--out must end in one of {', '.join(_FORMATS)}")
    if suffix == ".xlsm" and source.path.suffix.lower() != ".xlsm":
        raise BadInput("--out can end in .xlsm only if the input does")
    if target.exists() and target.samefile(source.path):
        raise BadInput(f"--out is the input file, {source.path}. Choose another name")
    if target.exists() and not target.is_file():
        raise BadInput(f"{target} is not a file. Choose another --out")
    if len(parts) > 1 and suffix not in (*WORKBOOKS, *_RECORDS):
        raise BadInput(f"a {suffix} file holds one sheet. Give an --out that ends in .xlsx")
    if not source.is_workbook:
        return []
    if suffix in WORKBOOKS:
        return workbook_copy.losses(source.content, target)
    return ["its formats, formulas and other sheets (an .xlsx would)"]


@dataclass(frozen=True, kw_only=True)
class Copy:
    """A user's file with more columns.

    Attributes:
        parts: The file, or each of its sheets that gets the columns.
        rows: Gives every row of those parts, in order.
        names: Our columns. In the file they have the `prefix`, and a number if the name is taken.
        new_sheets: The rows of further sheets, by name. Only a workbook gets them.
    """

    parts: Sequence[TableFile]
    rows: Callable[[], Iterator[CopiedRow]]
    names: Sequence[str]
    prefix: str = ""
    new_sheets: Sheets = field(default_factory=dict)

    def write(self, target: Path) -> None:
        """Replaces `target` in one step."""
        first, columns = self.parts[0], [_columns_of(part) for part in self.parts]
        headings = self._headings({name.casefold() for each in columns for name in each})
        with replacing(target) as draft:
            match target.suffix.lower():
                case ".xlsx" | ".xlsm" if first.is_workbook:
                    additions = self._additions(headings)
                    workbook_copy.copy_with(
                        first.content, draft, target, additions, self.new_sheets
                    )
                case ".xlsx" | ".xlsm":
                    grid = self._grid(columns[0], headings)
                    writers.write_workbook(draft, {"Problems": grid, **self.new_sheets})
                case ".csv" | ".tsv":
                    write_delimited_like(first, draft, target, self._grid(columns[0], headings))
                case suffix:
                    writers.write_records(draft, self._records(headings), as_list=suffix == ".json")

    def _headings(self, taken: set[str]) -> list[str]:
        """Our columns' names in the file. One that is itself an output keeps what it has."""
        suffixes = itertools.chain([""], (f"_{count}" for count in itertools.count(2)))
        choices = ([f"{self.prefix}{name}{end}" for name in self.names] for end in suffixes)
        return next(each for each in choices if taken.isdisjoint(map(str.casefold, each)))

    def _additions(self, headings: list[str]) -> dict[str, dict[int, Addition]]:
        sheets: dict[str, dict[int, Addition]] = {}
        for each in self.rows():
            if each.row.is_header:
                addition = Addition(headings, is_header=True)
            elif each.added:
                cells = self._listed(each)
                addition = Addition(cells, False, each.is_highlighted, each.highlighted_cells)
            else:
                continue
            sheets.setdefault(getattr(each.part.table, "name", ""), {})[each.row.line] = addition
        return sheets

    def _records(self, headings: list[str]) -> Iterator[dict[str, Any]]:
        for each in self.rows():
            sheet = {"mathvote_sheet": each.part.options.sheet} if len(self.parts) > 1 else {}
            if each.row.fields is not None:
                yield each.row.fields | sheet | dict(zip(headings, self._listed(each), strict=True))

    def _grid(self, columns: list[str], headings: list[str]) -> Iterator[list[Any]]:
        if self.parts[0].table.columns is None:
            yield [*columns, *headings]
        for each in self.rows():
            row, cells = each.row, self._listed(each) if each.row.fields else []
            added = [writers.fit_in_a_cell(c) if isinstance(c, str) else c for c in cells]
            if row.cells is None:
                yield [*map((row.fields or {}).get, columns), *added]
            elif row.is_header:
                yield [*(row.cells + [None] * len(columns))[: len(columns)], *headings]
            else:
                yield [*row.cells, *added]

    def _listed(self, row: CopiedRow) -> list[Cell]:
        return [row.added.get(name) for name in self.names]


def write_delimited_like(
    source: TableFile, draft: Path, target: Path, rows: Iterator[list[Any]]
) -> None:
    """Writes CSV or TSV, as `target` is named, that opens well wherever `source` came from."""
    delimiter = ";" if source.table.delimiter == ";" else ","
    # Excel takes a file for UTF-8 only if it has the mark.
    encoding = "utf-8" if source.encoding in ("ascii", "utf-8") else "utf-8-sig"
    is_tsv = target.suffix.lower() == ".tsv"
    writers.write_delimited(draft, rows, "\t" if is_tsv else delimiter, encoding)


def _columns_of(part: TableFile) -> list[str]:
    names = (name for row in part.table.rows() for name in row.fields or ())
    return part.table.columns or list(dict.fromkeys(names))
