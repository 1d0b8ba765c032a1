"""Opens a user's file as a table, whatever its format."""

import codecs
import re
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mathvote.domain.errors import BadInput
from mathvote.system.encodings import CERTAIN, encoding_of
from mathvote.system.extras import lack_of
from mathvote.tables import package
from mathvote.tables.columns import Sought
from mathvote.tables.delimited import open_delimited
from mathvote.tables.forms import ClassExport
from mathvote.tables.packed import unzip
from mathvote.tables.records import Records
from mathvote.tables.rows import MAX_FILE_BYTES, MAX_ROWS, TOO_MANY_ROWS, ReadOptions, Row, Table
from mathvote.tables.sheets import Sheet, open_sheet

_ACCEPTED = "Give an Excel workbook (.xlsx), CSV, TSV, JSON, JSON Lines or Parquet"
_ZIP, _GZIP, _PARQUET = b"PK\x03\x04", b"\x1f\x8b", b"PAR1"
# How the files begin that people mistake for a table.
_NO_TABLE = {
    "a PDF": rb"\s*%PDF-",
    "a Word document": rb"\{\\rtf",
    "an old or encrypted Word or Excel file": rb"\xd0\xcf\x11\xe0",
    "a picture": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*|BM....\0{4}"
    rb"|\0\0..ftyp(?:hei|mif|avi)|(?:<\?xml[^>]*>\s*)?<svg\b",
    "a web page": rb"(?i:\s*<(?:!doctype )?html)",
}
# A part by which a zip file that is no workbook can be told.
_NO_WORKBOOK = {
    "word/document.xml": "a Word document",
    "ppt/presentation.xml": "a PowerPoint presentation",
    "content.xml": "an OpenDocument file",
    "Index/Document.iwa": "a Numbers or Pages file",
    "xl/workbook.bin": "a binary workbook",
}


class TableFile:
    """A user's file, read as a table. Its format is told by its content, not by its name.

    Attributes:
        content: The file itself, or what it unpacks to.
        encoding: None unless it is text.
    """

    def __init__(self, path: Path, options: ReadOptions, sought: Sought) -> None:
        self.path = self.content = path
        self.options = options
        self.encoding: str | None = None
        with self.naming_errors():
            self.table = self._open(sought)

    @property
    def is_workbook(self) -> bool:
        return isinstance(self.table, Sheet)

    def warnings(self) -> list[str]:
        """What the user should know about how the file is read, in whole sentences."""
        if self.options.encoding or self.encoding in (None, *CERTAIN):
            return []
        cure = "save it as UTF-8, or run the command with --encoding"
        return [f"The file is read as {self.encoding}. If that is wrong, {cure}."]

    def data_rows(self) -> Iterator[Row]:
        """The rows that have fields, which leaves out titles, the header and blank lines."""
        for count, row in enumerate((row for row in self.table.rows() if row.fields), start=1):
            if count > MAX_ROWS:
                raise BadInput(TOO_MANY_ROWS)
            yield row

    @contextmanager
    def naming_errors(self) -> Iterator[None]:
        """Puts the file's name before the message of an error in reading it."""
        try:
            yield
        except ClassExport:
            raise ClassExport(self.path) from None
        except BadInput as error:
            raise BadInput(f"{self.path}: {error}") from None
        except OSError as error:
            raise BadInput(f"cannot read {self.path}: {error.strerror}") from None

    def _open(self, sought: Sought) -> Table:
        if self.path.stat().st_size > MAX_FILE_BYTES:
            raise BadInput("it is larger than 1 GiB. Split it")
        if not self.path.is_file():
            raise BadInput("it is not a regular file. Save the problems to one first")
        if (start := _start_of(self.path)).startswith(_GZIP):
            self._unpacked = tempfile.TemporaryDirectory(prefix="mathvote-")
            self.content = unzip(self.path, Path(self._unpacked.name))
            start = _start_of(self.content)
        if kind := _kind_if_no_table(self.content, start):
            raise BadInput(f"it is {kind}. {_ACCEPTED}")
        if start.startswith(_PARQUET) and b"\0" in start:
            return _open_parquet(self.content)
        if start.startswith(_ZIP):
            return open_sheet(self.content, self.options.sheet, sought)
        self.encoding = self.options.encoding or encoding_of(self.content.read_bytes())
        try:
            opening = codecs.decode(start, self.encoding, "ignore")
        except (LookupError, TypeError, AssertionError):
            raise BadInput(f"there is no encoding {self.encoding!r}") from None
        is_json = re.match(r'[\ufeff\s]*(?:\[\s*)?\{\s*["}]', opening)
        if is_json or "json" in self.content.suffix.lower():
            return Records(self.content, self.encoding, sought)
        return open_delimited(self.content, self.encoding, sought)


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4096)


def _kind_if_no_table(path: Path, start: bytes) -> str | None:
    if not start.startswith(_ZIP):
        return next((kind for kind, form in _NO_TABLE.items() if re.match(form, start, re.S)), None)
    with package.naming_damage(), zipfile.ZipFile(path) as archive:
        parts = set(archive.namelist())
    other = None if package.CONTENT_TYPES in parts else "a zip file, to be unpacked first"
    return next((kind for part, kind in _NO_WORKBOOK.items() if part in parts), other)


def _open_parquet(path: Path) -> Table:
    if lack := lack_of("parquet"):
        raise BadInput(f"Parquet needs {lack}")
    from mathvote.tables.parquet import Parquet

    return Parquet(path)
