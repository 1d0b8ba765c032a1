"""Turns a job's file into rows, and its rows into output files. All of this blocks."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import IO, Any, Protocol

from mathvote.domain.errors import BadInput
from mathvote.jobs.durable import files, rows, states
from mathvote.jobs.durable.database import Database
from mathvote.jobs.durable.records import Job, Row

MOST_ROWS = 200_000
_MOST_ERRORS_LISTED = 100
# Rows are stored this many at a time, or fewer if their requests are large.
_STORED_AT_ONCE, _BYTES_AT_ONCE = 250, 2**20


@dataclass(frozen=True)
class Written:
    """What a format says of the output that it wrote. `name` is the file's."""

    name: str
    tally: dict[str, int] | None = None
    warnings: list[str] = field(default_factory=list)


class Format(Protocol):
    """A kind of file that can be a job."""

    def read(self, job: Job, content: IO[bytes], warnings: list[str]) -> Iterator[Row]:
        """Yields the rows, and adds to `warnings`. Raises BadInput if the file is of no use."""

    def write(
        self,
        job: Job,
        content: IO[bytes],
        rows: Callable[[], Iterable[Row]],
        output: files.Draft,
        errors: files.Draft,
    ) -> Written:
        """Writes the results. `content` is the job's own file. A row with none was never run."""


def read_file(
    database: Database, queue: states.Queue, job: Job, kind: Format, retention: int
) -> None:
    """Stores the job's rows and starts it, or fails it if no row can be run."""
    total = failed = 0
    errors: list[dict[str, Any]] = []
    warnings = list(job.warnings)
    database.call_blocking(rows.clear, job.id)
    try:
        content = files.open_for_reading(database, job.input_file_id)
        for some in _in_groups(kind.read(job, content, warnings)):
            if total + len(some) > MOST_ROWS:
                raise BadInput(f"the file has more than {MOST_ROWS:,} requests. Split it")
            if not database.call_blocking(rows.add, job.id, total + 1, some):
                return
            faults = [
                {"code": row.result.fault_code, "message": row.result.fault, "line": row.line}
                for row in some
                if row.result
            ]
            total, failed = total + len(some), failed + len(faults)
            errors = (errors + faults)[:_MOST_ERRORS_LISTED]
    except BadInput as error:
        total, failed, errors = 0, 0, [{"code": "invalid_file", "message": str(error)}]
    if failed == total:
        errors = errors or [{"code": "empty_file", "message": "the file has no requests"}]
        database.call_blocking(states.fail, job.id, errors, retention)
    else:
        found = {"total": total, "failed": failed, "errors": errors, "warnings": warnings}
        database.call_blocking(states.start, queue, job.id, **found)


def write_output(database: Database, job: Job, kind: Format, retention: int) -> None:
    """Writes the job's files, and ends it."""
    output, errors = files.Draft(database, job.tenant), files.Draft(database, job.tenant)
    try:
        written = Written("")
        if job.total:
            content = files.open_for_reading(database, job.input_file_id)
            results = partial(rows.in_order, database, job.id, job.total)
            written = kind.write(job, content, results, output, errors)
        outputs: dict[str, tuple[str, str]] = {}
        for field_name, draft, name in (
            ("output_file_id", output, written.name),
            ("error_file_id", errors, f"{job.id}_error.jsonl"),
        ):
            draft.flush()
            outputs |= {field_name: (draft.id, name)} if draft.id else {}
        found = {"tally": written.tally, "warnings": job.warnings + written.warnings}
        database.call_blocking(states.finish, job.id, outputs, retention, **found)
    finally:
        for draft in (output, errors):
            if draft.id:
                database.call_blocking(files.discard, draft.id)


def _in_groups(all_rows: Iterator[Row]) -> Iterator[list[Row]]:
    while True:
        group, size = [], 0
        for row in itertools.islice(all_rows, _STORED_AT_ONCE):
            group.append(row)
            if (size := size + len(repr(row.body))) > _BYTES_AT_ONCE:
                break
        if not group:
            return
        yield group
