"""The parts of a workbook's zip file, and how they refer to each other."""

import posixpath
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from lxml import etree

from mathvote.domain.errors import BadInput

CONTENT_TYPES = "[Content_Types].xml"


@contextmanager
def naming_damage() -> Iterator[None]:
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


def relations_part(part: str) -> str:
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{name}.rels")


def related(archive: zipfile.ZipFile, part: str) -> dict[str, tuple[str, str]]:
    """The kind and the name of each part that `part` refers to, by the reference's id."""
    folder = posixpath.join("/", posixpath.dirname(part))
    return {
        each.get("Id"): (
            each.get("Type").rpartition("/")[2],
            posixpath.normpath(posixpath.join(folder, each.get("Target"))).lstrip("/"),
        )
        for each in read_part(archive, relations_part(part)).iterfind("{*}Relationship")
    }


def main_part(archive: zipfile.ZipFile) -> str:
    return dict(related(archive, "").values())["officeDocument"]


def sheet_parts(archive: zipfile.ZipFile) -> dict[str, str]:
    """The part of each sheet, by the sheet's name."""
    main = main_part(archive)
    targets = related(archive, main)
    return {
        sheet.get("name"): targets[value][1]
        for sheet in read_part(archive, main).iterfind("{*}sheets/{*}sheet")
        for attribute, value in sheet.attrib.items()
        if attribute.endswith("}id") and value in targets
    }
