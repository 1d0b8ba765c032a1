"""Copies a workbook, with more columns on some of its sheets, and perhaps more sheets.

A library that loads and saves a workbook drops charts, pictures and the results of formulas. So
every part is copied as it is, and only the cells that we add or highlight are touched.
"""

import itertools
import posixpath
import re
import shutil
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from lxml import etree

from mathvote.tables import package
from mathvote.tables.sheet_edits import Addition, Styles, extend_sheet

_CONTENT_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.{}+xml"
_MACROS = re.compile(r"vbaProject", re.IGNORECASE)
_SIGNATURES = re.compile(r"_xmlsignatures")

Sheets = Mapping[str, Sequence[Sequence[str | float | None]]]


def losses(source: Path, target: Path) -> list[str]:
    """What a copy of `source` that is named as `target` cannot keep."""
    with zipfile.ZipFile(source) as archive:
        names = "\n".join(archive.namelist())
    return [what for what, pattern in _dropped(target).items() if pattern.search(names)]


def copy_with(
    source: Path,
    draft: Path,
    target: Path,
    additions: Mapping[str, Mapping[int, Addition]],
    new_sheets: Sheets,
) -> None:
    """Writes to `draft` what is to be `target`. `additions` go by sheet, and then by row."""
    dropped = re.compile("|".join(each.pattern for each in _dropped(target).values()), re.I)
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as new:
        changed = _Parts(old)
        main, sheets = package.main_part(old), package.sheet_parts(old)
        styles_part = dict(package.related(old, main).values()).get("styles")
        styles = Styles(changed[styles_part] if styles_part else None)
        for name, rows in additions.items():
            related = package.related(old, sheets[name]).values()
            tables = [changed[part] for kind, part in related if kind == "table"]
            extend_sheet(changed[sheets[name]], tables, rows, styles)
        for name, cells in new_sheets.items():
            _add_sheet(changed, main, name, cells, styles)
        for index in (package.CONTENT_TYPES, *map(package.relations_part, ("", main))):
            for entry in list(changed[index]):
                if dropped.search(entry.get("PartName") or entry.get("Target") or ""):
                    changed[index].remove(entry)
                if entry.get("PartName") == f"/{main}" and target.suffix.lower() != ".xlsm":
                    entry.set("ContentType", _CONTENT_TYPE.format("sheet.main"))
        names = dict.fromkeys([*old.namelist(), *changed])
        for name in itertools.filterfalse(dropped.search, names):
            with new.open(name, "w") as part:
                if name in changed:
                    etree.ElementTree(changed[name]).write(part, encoding="UTF-8", standalone=True)
                else:
                    with old.open(name) as original:
                        shutil.copyfileobj(original, part)


def _dropped(target: Path) -> dict[str, re.Pattern[str]]:
    macros = {} if target.suffix.lower() == ".xlsm" else {"its macros (an .xlsm would)": _MACROS}
    return {"its digital signature": _SIGNATURES, **macros}


class _Parts(dict[str, Any]):
    """The parts that are being changed, by name. Each is parsed when it is first asked for."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive

    def __missing__(self, name: str) -> Any:
        return self.setdefault(name, package.read_part(self.archive, name))


def _add_sheet(
    parts: _Parts, main: str, name: str, rows: Sequence[Sequence[Any]], styles: Styles
) -> None:
    listed, relations = parts[main].find("{*}sheets"), parts[package.relations_part(main)]
    pattern = posixpath.join(posixpath.dirname(main), "worksheets/mathvote{}.xml")
    part = _unused(pattern, [*parts.archive.namelist(), *parts])
    namespace = etree.QName(listed).namespace or ""
    sheet = parts[part] = etree.Element(f"{{{namespace}}}worksheet", nsmap={None: namespace})
    data = package.add(sheet, "sheetData")
    for _ in rows:
        package.add(data, "row").set("r", str(len(data)))
    extend_sheet(sheet, (), dict(enumerate(map(Addition, rows), start=1)), styles)

    # The namespaces of references differ in Strict Open XML, so they are taken from a sheet.
    id_attribute = next(each for each in listed[0].attrib if each.endswith("}id"))
    reference = _unused("rIdMathvote{}", (each.get("Id") for each in relations))
    kind = f"{etree.QName(id_attribute).namespace}/worksheet"
    package.add(relations, "Relationship", Id=reference, Type=kind, Target=f"/{part}")
    title = _unused(name + " {}", (each.get("name") for each in listed))
    number = max(int(each.get("sheetId")) for each in listed) + 1
    package.add(listed, "sheet", name=title, sheetId=str(number)).set(id_attribute, reference)
    kind = _CONTENT_TYPE.format("worksheet")
    package.add(parts[package.CONTENT_TYPES], "Override", PartName=f"/{part}", ContentType=kind)


def _unused(pattern: str, taken: Iterable[str]) -> str:
    """The pattern with nothing in its gap, or else with the first number that makes it new."""
    names = {name.casefold() for name in taken}
    choices = (pattern.format(n).strip() for n in itertools.chain([""], itertools.count(2)))
    return next(each for each in choices if each.casefold() not in names)
