"""The parts of a workbook's zip file, and how they refer to each other."""

import posixpath
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from lxml import etree
from openpyxl.utils import column_index_from_string

from mathvote.domain.errors import BadInput

CONTENT_TYPES = "[Content_Types].xml"


@contextmanager
def naming_damage() -> Iterator[None]:
    """Turns any error in reading a workbook into a message for the user."""
    try:
        yield
    except BadInput:
        raise
    except Exception as error:  # No library here has an error of its own for a damaged file.
        raise BadInput(f"it is not a readable workbook ({error}). Save it again as .xlsx") from None


def read_part(archive: zipfile.ZipFile, name: str) -> Any:
    """The part's root element. Entities are never expanded."""
    with archive.open(name) as part:
        return etree.parse(part, etree.XMLParser(resolve_entities=False)).getroot()


def stream_part(archive: zipfile.ZipFile, name: str, tag: str) -> Iterator[Any]:
    """Each element of a part that has this tag. It is emptied when the next one is read."""
    with archive.open(name) as part:
        for _, element in etree.iterparse(part, tag=f"{{*}}{tag}", resolve_entities=False):
            yield element
            element.clear()
            while element.getprevious() is not None and (parent := element.getparent()) is not None:
                del parent[0]


def relations_part(part: str) -> str:
    """The name of the part that lists what `part` refers to."""
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{name}.rels")


def related(archive: zipfile.ZipFile, part: str) -> dict[str, tuple[str, str]]:
    """The kind and the name of each part that `part` refers to, by the reference's id."""
    if relations_part(part) not in archive.NameToInfo:
        return {}
    folder = posixpath.join("/", posixpath.dirname(part))
    return {
        each.get("Id"): (
            each.get("Type").rpartition("/")[2],
            posixpath.normpath(posixpath.join(folder, each.get("Target"))).lstrip("/"),
        )
        for each in read_part(archive, relations_part(part)).iterfind("{*}Relationship")
    }


def main_part(archive: zipfile.ZipFile) -> str:
    """The name of the part that lists the sheets."""
    return dict(related(archive, "").values())["officeDocument"]


def sheet_parts(archive: zipfile.ZipFile) -> dict[str, str]:
    """The part of each worksheet, by the sheet's name."""
    main = main_part(archive)
    targets = related(archive, main)
    return {
        sheet.get("name"): targets[value][1]
        for sheet in read_part(archive, main).iterfind("{*}sheets/{*}sheet")
        for attribute, value in sheet.attrib.items()
        if attribute.endswith("}id") and targets.get(value, ("",))[0] == "worksheet"
    }


def cells_of(row: Any) -> dict[int, Any]:
    """A row's cells by column, from 1. A cell without a reference follows the one before it."""
    cells, column = {}, 0
    for cell in row.iterfind("{*}c"):
        cells[column := last_column(cell.get("r")) if cell.get("r") else column + 1] = cell
    return cells


def last_column(reference: str) -> int:
    """The last column of a reference such as "B7" or "A1:C2"."""
    return column_index_from_string(reference.rpartition(":")[2].rstrip("0123456789"))


def add(parent: Any, tag: str, /, **attributes: str) -> Any:
    """Appends an element, in its parent's namespace."""
    return etree.SubElement(parent, etree.QName(etree.QName(parent).namespace, tag), attributes)
