"""Reads and writes a job's worksheet with the code of `mathvote solve --file`.

This runs in a process of its own, which exchanges rows with the server through a file.
"""

import itertools
import json
import os
import sys
import threading
import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from mathvote.domain.errors import BadInput
from mathvote.domain.results import Check, Solution
from mathvote.tables.collection import Problems, usual_answer_column
from mathvote.tables.forms import ClassExport
from mathvote.tables.rows import Problem, ReadOptions
from mathvote.worksheets.output import Output, check_target

# A workbook is whole in memory while it is copied, and takes about 10 KiB there for each row.
_MOST_PROBLEMS, _MOST_IN_A_WORKBOOK, _LARGEST_UNPACKED = 50_000, 10_000, 10 * 2**20
_MOST_MEMORY, _WATCH_SECONDS = 240 * 2**20, 0.02

_SUFFIXES = (".xlsx", ".xlsm", ".csv", ".tsv", ".json", ".jsonl")
_PACKED = (b"\x1f\x8b", b"PAR1")
_READ_OPTIONS = ("question_column", "encoding", "decimal", "key_form", "working")
_MOST_FAULTS_NAMED = 10
_NO_RESPONSE: list[Any] = [None, None, None]


@dataclass(frozen=True)
class Table:
    """A worksheet in `folder`. `name` is what its user calls it, and `options` how to read it."""

    folder: Path
    name: str
    is_checked: bool
    options: dict[str, Any]

    @property
    def source(self) -> Path:
        suffix = PurePosixPath(self.name).suffix.lower()
        if suffix not in _SUFFIXES:
            raise BadInput(f"the worksheet must be one of: {', '.join(_SUFFIXES)}")
        return self.folder / f"in{suffix}"

    @property
    def target(self) -> Path:
        return self.folder / f"out{self.options.get('output_suffix', self.source.suffix)}"

    @property
    def rows(self) -> Path:
        """Lines of JSON: the requests that `read` finds, or the responses for `write`."""
        return self.folder / "rows"

    def read(self) -> list[str]:
        """Writes `rows`, and returns the warnings. Raises BadInput for a fault in the file."""
        faults = []
        with self._opened() as (source, expected), self.rows.open("w") as rows:
            lost = check_target(source, self.target)
            most = _MOST_IN_A_WORKBOOK if source.is_workbook else _MOST_PROBLEMS
            for problem in self._problems(source):
                if problem.number > most:
                    cure = "Split it, or save it as CSV" if source.is_workbook else "Split it"
                    raise BadInput(f"{self.name} has more than {most:,} problems. {cure}")
                print(json.dumps(self._row_for(problem)), file=rows)
                if problem.fault:
                    faults.append(f"In {_place_of(problem)}: {problem.fault}")
            if source.is_workbook:  # One that cannot be copied must fail before it is paid for.
                unsolved = ((problem, None) for problem in self._problems(source))
                Output(source, unsolved, checking=bool(expected)).write(self.target)
            warnings = [*source.warnings(), *(f"The copy cannot keep {each}." for each in lost)]
        if self.is_checked and not expected:
            warnings.append("No column of answers was found, so the problems are only solved.")
        if (more := len(faults) - _MOST_FAULTS_NAMED) > 0:
            faults[_MOST_FAULTS_NAMED:] = [f"{more:,} more rows have a cell that cannot be read."]
        return warnings + faults

    def write(self) -> dict[str, int]:
        """Writes `target` from `rows`, and returns how many rows have each verdict."""
        with self._opened() as (source, expected), self.rows.open() as rows:
            results = _with_results(self._problems(source), map(json.loads, rows))
            output = Output(source, results, checking=bool(expected))
            output.write(self.target)
        return dict(output.counts)

    @contextmanager
    def _opened(self) -> Iterator[tuple[Problems, str | None]]:
        """The problems, and their column of answers. Errors name the file as its user does."""
        _stay_modest()
        _refuse_if_packed(self.source)
        sheets, expected = self.options.get("sheets", []), self.options.get("expected")
        reading = {name: self.options.get(name) for name in _READ_OPTIONS}
        try:
            if self.is_checked and not expected:
                expected = usual_answer_column(self.source, sheets)
            options = ReadOptions(**reading, answer_column=expected)
            yield Problems(self.source, options, sheets, scored=False), expected
        except ClassExport:
            raise ClassExport(self.name) from None
        except BadInput as error:
            message = str(error).replace(str(self.source), self.name)
            raise BadInput(message.replace(str(self.target), "the output")) from None

    def _problems(self, source: Problems) -> Iterator[Problem]:
        return itertools.islice(source.problems(), self.options.get("limit"))

    def _row_for(self, problem: Problem) -> dict[str, Any]:
        body = {"question": problem.question, "options": self.options.get("options", {})}
        if submission := problem.question and problem.submission():
            body |= {"answer": submission.written, "working": problem.working}
        return {
            "line": problem.line,
            "custom_id": _place_of(problem),
            "url": "/v1/check" if submission else "/v1/solve",
            "body": body,
            "fault": None if problem.question else problem.fault,
        }


def _stay_modest() -> None:
    """On Linux, yields the processor to the server, and dies before it could take its memory."""

    def watch() -> None:
        page = os.sysconf("SC_PAGE_SIZE")
        while int(Path("/proc/self/statm").read_text().split()[1]) * page < _MOST_MEMORY:
            time.sleep(_WATCH_SECONDS)
        os._exit(1)

    if sys.platform == "linux":
        os.nice(5)
        threading.Thread(target=watch, daemon=True).start()


def _place_of(problem: Problem) -> str:
    return f"row {problem.line}" + (f" of {problem.sheet}" if problem.sheet else "")


def _with_results(
    problems: Iterator[Problem], responses: Iterator[list[Any]]
) -> Iterator[tuple[Problem, Solution | Check | None]]:
    """Both are in the file's order, and a problem that was not run has no response."""
    place, url, body = next(responses, _NO_RESPONSE)
    for problem in problems:
        if _place_of(problem) != place:
            yield problem, None
            continue
        yield problem, (Check if url == "/v1/check" else Solution).from_dict(body)
        place, url, body = next(responses, _NO_RESPONSE)
    if place:
        raise BadInput("its rows are no longer read as they were when the job began")


def _refuse_if_packed(path: Path) -> None:
    """A server cannot give one file the time and the memory that a terminal can."""
    with path.open("rb") as file:
        if file.read(4).startswith(_PACKED):
            raise BadInput(f"the worksheet must be one of: {', '.join(_SUFFIXES)}")
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(entry.file_size for entry in archive.infolist())
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        return  # It is no workbook, or the reader names the damage.
    if size > _LARGEST_UNPACKED:
        raise BadInput(f"the workbook unpacks to over {_LARGEST_UNPACKED >> 20} MiB. Split it")
