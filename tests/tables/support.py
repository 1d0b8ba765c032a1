"""What the tests of users' files share."""

import csv
import subprocess
import zipfile
from typing import NamedTuple

import openpyxl
from click.testing import CliRunner

from mathvote.cli import entry
from mathvote.domain.errors import BadInput, MathvoteError
from mathvote.tables.problems import ProblemFile
from mathvote.tables.rows import ReadOptions
from tests.support.needs import need_programs

# What tells Strict Open XML from the usual kind.
STRICT = (
    (
        "http://schemas.openxmlformats.org/spreadsheetml/2006/main",
        "http://purl.oclc.org/ooxml/spreadsheetml/main",
    ),
    (
        "http://schemas.openxmlformats.org/officeDocument/2006/relationships",
        "http://purl.oclc.org/ooxml/officeDocument/relationships",
    ),
)


class Done(NamedTuple):
    returncode: int
    stdout: str
    stderr: str


def mathvote(*arguments, input=None):
    """Runs a command in this process, which saves the time that a start takes."""
    words = list(map(str, arguments))
    result = CliRunner().invoke(entry.mathvote, words, input=input, standalone_mode=False)
    match result.exception:
        case None:
            return Done(result.return_value or 0, result.stdout, result.stderr)
        case MathvoteError() as error:
            status = 2 if isinstance(error, BadInput) else 3
            return Done(status, result.stdout, f"{result.stderr}mathvote: {error}\n")
    raise result.exception


def problems_of(path, *, scored=True, **options):
    return list(ProblemFile(path, ReadOptions(**options), scored=scored).problems())


def rows_of(path, delimiter=","):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def through_libreoffice(path, kind):
    need_programs("soffice")
    folder = path.parent / "office"
    profile = f"-env:UserInstallation={(path.parent / 'office-profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", kind, "--outdir", folder, path]
    subprocess.run(command, check=True, capture_output=True)
    return folder / f"{path.stem}.{kind}"


def new_workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def rewrite(path, *replacements):
    """Replaces pairs of texts in every part of a workbook."""
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    for old, new in replacements:
        assert any(old in text for text in parts.values()), old
        parts = {name: text.replace(old, new) for name, text in parts.items()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
