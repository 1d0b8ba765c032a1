"""A table of problems as a job: its rows go to solve or check, and it comes back with the results.

A small file can take long to parse, so that happens in a process which can be stopped.
"""

import asyncio
import json
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import IO, TypeVar

from mathvote.domain.errors import BadInput
from mathvote.jobs.durable.files import Draft
from mathvote.jobs.durable.formats import Written
from mathvote.jobs.durable.records import Job, Result, Row
from mathvote.server.jobs.lines import Lines
from mathvote.server.jobs.table import Table
from mathvote.system.subprocesses import in_a_process

_Result = TypeVar("_Result")

LARGEST = 32 * 2**20

_ALWAYS = (".xlsx", ".xlsm", ".csv", ".tsv")
_READING_SECONDS, _WRITING_SECONDS = 180, 600
# A tenant has one file worked on at a time, so no tenant takes both.
_PROCESSES = threading.Semaphore(2)


def is_always_a_worksheet(name: str) -> bool:
    """JSON is one only if the caller says so."""
    return name.lower().endswith(_ALWAYS)


class Worksheets:
    """The output is the whole file with columns added. The error file has the rows that failed."""

    def read(self, job: Job, content: IO[bytes], warnings: list[str]) -> Iterator[Row]:
        with _unpacked(job, content) as table:
            warnings += _apart(table.read, _READING_SECONDS)
            with table.rows.open() as rows:
                for row in map(json.loads, rows):
                    fault = row.pop("fault")
                    result = Result(fault_code="invalid_row", fault=fault) if fault else None
                    yield Row(**row, result=result)

    def write(
        self,
        job: Job,
        content: IO[bytes],
        rows: Callable[[], Iterable[Row]],
        output: Draft,
        errors: Draft,
    ) -> Written:
        try:
            with _unpacked(job, content) as table:
                with table.rows.open("w") as results:
                    for row in rows():
                        if row.result and not row.result.fault:
                            print(
                                json.dumps([row.custom_id, row.url, row.result.body]), file=results
                            )
                tally = _apart(table.write, _WRITING_SECONDS)
                with table.target.open("rb") as written:
                    shutil.copyfileobj(written, output)
        except (BadInput, OSError) as error:
            # The results are paid for, so they come back in the one format that cannot fail.
            cause = error if isinstance(error, BadInput) else "the server has no room to write it"
            warning = f"The results are lines of JSON, and not in the worksheet, since {cause}."
            return replace(Lines().write(job, content, rows, output, errors), warnings=[warning])
        Lines().write(job, content, rows, None, errors)
        ending = "checked" if job.endpoint == "/v1/check" else "solved"
        return Written(
            f"{PurePosixPath(job.filename).stem}-{ending}{table.target.suffix}",
            tally,
            _on_failures(job, rows()),
        )


def _on_failures(job: Job, rows: Iterable[Row]) -> list[str]:
    """A warning that names the first row that the server refused, if there is one."""
    refused = (row for row in rows if row.result and row.result.fault and row.result.status_code)
    first = next(refused, None) if job.failed else None
    if first is None or first.result is None:
        return []
    return [f"Some rows could not be done. The first is {first.custom_id}: {first.result.fault}."]


@contextmanager
def _unpacked(job: Job, content: IO[bytes]) -> Iterator[Table]:
    with _PROCESSES, tempfile.TemporaryDirectory(prefix="mathvote-") as folder:
        table = Table(Path(folder), job.filename, job.endpoint == "/v1/check", job.worksheet or {})
        with table.source.open("wb") as copy:
            shutil.copyfileobj(content, copy)
        yield table


def _apart(work: Callable[[], _Result], seconds: int) -> _Result:
    try:
        return asyncio.run(in_a_process(work, seconds))
    except TimeoutError:
        message = f"the worksheet takes over {seconds} s, or too much memory. Split it"
        raise BadInput(message) from None
