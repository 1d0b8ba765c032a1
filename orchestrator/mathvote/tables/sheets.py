"""Chooses the sheet of a workbook that holds the table."""

import functools
import itertools
from pathlib import Path

from mathvote.domain.errors import BadInput
from mathvote.tables.cells import filled
from mathvote.tables.columns import Sought
from mathvote.tables.grid import HEADER_WITHIN, Grid, find_header
from mathvote.tables.workbook import Workbook

# The name of the sheet that marking a class adds. It is never the one to read.
QUESTIONS_SHEET = "mathvote questions"


class Sheet(Grid):
    """One sheet of a workbook, as a table."""

    def __init__(self, book: Workbook, name: str, sought: Sought) -> None:
        self.name = name
        super().__init__(functools.partial(book.read, name), sought)


def open_sheet(path: Path, name: str | None, sought: Sought) -> Sheet:
    """The sheet of this name, or else the only visible one that has the sought column."""
    book = Workbook(path)
    if name is not None and name not in book.sheets:
        raise BadInput(f"it has no sheet {name!r}, only: {', '.join(book.sheets)}")
    candidates = [name] if name else book.visible or book.sheets[:1]
    for each in candidates:
        book.refuse_if_too_long(each)
    if len(candidates) > 1:
        tops = {
            each: list(itertools.islice(book.read(each), HEADER_WITHIN))
            for each in candidates
            if not each.startswith(QUESTIONS_SHEET)
        }
        used = [each for each, top in tops.items() if any(filled(cells) for _, cells in top)]
        likely = [each for each in used if find_header(tops[each], sought)] or used
        if len(likely) > 1:
            where = " or ".join(likely)
            raise BadInput(f"the problems could be on {where}. Choose with --sheet, once for each")
        candidates = likely or candidates
    return Sheet(book, candidates[0], sought)
