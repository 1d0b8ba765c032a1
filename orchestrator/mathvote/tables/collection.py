"""The problems of one command: those of a file, or of several sheets of a workbook."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from mathvote.domain.errors import BadInput
from mathvote.tables import columns
from mathvote.tables.problems import ProblemFile
from mathvote.tables.rows import Problem, ReadOptions

# The parts of a run's identity that come from the file and from how it is read.
READING = ("file_sha256", "scored", *(field.name for field in fields(ReadOptions)))


class Problems:
    """The problems of a file. `parts` has an entry for each sheet, or else a single one."""

    def __init__(
        self, path: Path, options: ReadOptions, sheets: Sequence[str], *, scored: bool
    ) -> None:
        self.path, self._sheets = path, list(dict.fromkeys(sheets))
        self.parts = [
            ProblemFile(path, replace(options, sheet=sheet), scored=scored)
            for sheet in self._sheets or [None]  # type: ignore[list-item]
        ]
        if len(self.parts) > 1 and not self.is_workbook:
            raise BadInput(f"{path} is no workbook, so it has no sheets to choose among")

    @property
    def is_workbook(self) -> bool:
        return self.parts[0].is_workbook

    def warnings(self) -> list[str]:
        """What the user should know about how the file is read, in whole sentences."""
        return list(dict.fromkeys(each for part in self.parts for each in part.warnings()))

    def identity(self) -> dict[str, Any]:
        several = {"sheet": self._sheets} if len(self.parts) > 1 else {}
        return self.parts[0].identity() | several

    def problems(self) -> Iterator[Problem]:
        numbers = itertools.count(1)
        for part in self.parts:
            sheet = part.options.sheet if len(self.parts) > 1 else None
            try:
                for problem in part.problems():
                    yield replace(problem, number=next(numbers), sheet=sheet)
            except BadInput as error:
                raise BadInput(f"{error} (sheet {sheet})") if sheet else error from None


def usual_answer_column(path: Path, sheets: Sequence[str]) -> str | None:
    """The column that has a usual name for answers, in the file or the first of these sheets."""
    (first,) = Problems(path, ReadOptions(), sheets[:1], scored=False).parts
    with first.naming_errors():
        names = next((row.fields for row in first.data_rows()), None) or {}
        return columns.find(names, [name for name in columns.ANSWER if len(name) > 1])
