"""CSV and TSV, with whichever separator they have."""

import csv
import functools
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from mathvote.domain.errors import BadInput
from mathvote.tables import text
from mathvote.tables.cells import filled
from mathvote.tables.columns import Sought
from mathvote.tables.grid import HEADER_WITHIN, Grid, find_header
from mathvote.tables.rows import MAX_ROW_CHARACTERS, Cells

_SEPARATORS = "\t;,|"
# A file of one column is read with a separator that no text has, so its commas need no quotes.
ONE_COLUMN = "\x1f"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*$')


def open_delimited(path: Path, encoding: str, sought: Sought) -> Grid:
    """The file as a table, with the separator and the quoting that fit it."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))
    top = list(itertools.islice(text.lines(path, encoding), 4 * HEADER_WITHIN))
    hint = _EXCEL_HINT.match(top[0]) if top else None
    separator = hint[1] if hint else _separator(top, sought)
    read = functools.partial(_read, path, encoding, separator, quoted=True)
    if separator in ("\t", ONE_COLUMN) and not _quotes_are_sound(path, encoding, separator):
        read = functools.partial(read, quoted=False)
    return Grid(read, sought, separator)


def _separator(top: list[str], sought: Sought) -> str:
    """The separator that gives a header, or else the same number of cells in nearly every row."""

    def merit(separator: str) -> tuple[int, int]:
        rows = [row for row in enumerate(csv.reader(top, delimiter=separator), 1) if filled(row[1])]
        by_name = not (sought.given or "").isdecimal()
        if by_name and (header := find_header(rows, sought)):
            return 2, len(header[1])
        width, count = (Counter(len(cells) for _, cells in rows).most_common(1) or [(0, 0)])[0]
        # A comma in a sentence has a space after it.
        in_prose = separator == "," and all(row[-1].startswith(" ") for _, row in rows if row[1:])
        return int(width > 1 and count >= 0.6 * len(rows) and not in_prose), 0

    return max(ONE_COLUMN + _SEPARATORS, key=merit)


def _quotes_are_sound(path: Path, encoding: str, separator: str) -> bool:
    """Whether the file reads with quoting.

    Many TSV files have no quoting at all, and a question may start with a quotation mark.
    """
    try:
        for _ in csv.reader(text.lines(path, encoding), delimiter=separator, strict=True):
            pass
    except csv.Error:
        return False
    return True


def _read(path: Path, encoding: str, separator: str, *, quoted: bool) -> Iterator[Cells]:
    reader = csv.reader(
        (line.rstrip(" \n") + "\n" for line in text.lines(path, encoding)),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise BadInput(
            f'row {line} has broken quotes ({error}). Inside a quoted cell, write " as ""'
        ) from None
