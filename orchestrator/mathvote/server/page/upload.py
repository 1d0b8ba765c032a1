"""An uploaded worksheet: reading its problems, and writing it with their results."""

import base64
import itertools
import re
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from mathvote.domain.errors import BadInput
from mathvote.domain.results import Check, Solution
from mathvote.tables import columns
from mathvote.tables.collection import Problems
from mathvote.tables.rows import Problem, ReadOptions
from mathvote.worksheets.output import Output, check_target

MAX_ROWS, MAX_UNPACKED = 1_000, 10 * 2**20

_SUFFIXES = (".xlsx", ".xlsm", ".csv", ".tsv", ".json", ".jsonl")
_PACKED = (b"\x1f\x8b", b"PAR1")
# The page has a field for each of these options.
_IN_THE_PAGE = {
    "--expected": "“Answer column”",
    "--working": "“Working column”",
    "--sheet": "“Sheets”",
}


@dataclass(frozen=True)
class Upload:
    """Each method blocks, and keeps its files in `folder`."""

    name: str
    content: bytes
    expected: str | None
    working: str | None
    sheets: Sequence[str]

    def read(self, folder: Path) -> "Reading":
        if self._name.suffix.lower() not in _SUFFIXES or self.content.startswith(_PACKED):
            raise BadInput(f"the worksheet must be one of: {', '.join(_SUFFIXES)}")
        path = self._path(folder, "in")
        path.write_bytes(self.content)
        _refuse_if_large(path)
        try:
            settled = replace(self, expected=self.expected or self._usual_answer_column(path))
            source = settled._open(folder)
            problems = list(itertools.islice(source.problems(), MAX_ROWS + 1))
        except BadInput as error:
            message = str(error).replace(str(path), self._name.name)
            raise BadInput(
                re.sub(r"--[a-z]+", lambda m: _IN_THE_PAGE.get(m[0], m[0]), message)
            ) from None
        if len(problems) > MAX_ROWS:
            raise BadInput(f"the worksheet has more than {MAX_ROWS:,} problems. Split it")
        notes = [
            f"It cannot keep {each}." for each in check_target(source, self._path(folder, "out"))
        ]
        if not settled.expected:
            notes.append("No column of answers was found, so the problems are only solved.")
        return Reading(settled, problems, notes)

    def write(
        self, folder: Path, results: list[tuple[Problem, Solution | Check | None]]
    ) -> dict[str, object]:
        output = Output(self._open(folder), results, checking=bool(self.expected))
        output.write(target := self._path(folder, "out"))
        return {
            "name": f"{self._name.stem}-checked{target.suffix}",
            "content": base64.b64encode(target.read_bytes()).decode(),
            "counts": output.counts,
        }

    @property
    def _name(self) -> PurePosixPath:
        return PurePosixPath(self.name.replace("\\", "/"))

    def _path(self, folder: Path, stem: str) -> Path:
        return folder / f"{stem}{self._name.suffix.lower()}"

    def _open(self, folder: Path) -> Problems:
        reading = ReadOptions(answer_column=self.expected, working=self.working)
        return Problems(self._path(folder, "in"), reading, self.sheets, scored=False)

    def _usual_answer_column(self, path: Path) -> str | None:
        (first,) = Problems(path, ReadOptions(), self.sheets[:1], scored=False).parts
        names = next((row.fields for row in first.table.rows() if row.fields), {})
        return columns.find(names, [name for name in columns.ANSWER if len(name) > 1])


class Reading(NamedTuple):
    """`upload` names the answers' column, if one was found. `notes` are for the user."""

    upload: Upload
    problems: list[Problem]
    notes: list[str]


def _refuse_if_large(path: Path) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(entry.file_size for entry in archive.infolist())
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        return  # It is no workbook, or the reader names the damage.
    if size > MAX_UNPACKED:
        raise BadInput(f"the worksheet unpacks to more than {MAX_UNPACKED >> 20} MiB. Split it")
