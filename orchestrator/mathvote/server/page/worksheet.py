"""Checks an uploaded worksheet. Each row is one request of its tenant, and nothing is kept."""

import asyncio
import base64
import io
import itertools
import re
import tempfile
import time
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from mathvote.domain.errors import BadInput, MathvoteError, Unavailable
from mathvote.domain.results import Check, Solution
from mathvote.evaluation.output import Output, check_target
from mathvote.evaluation.patience import patiently
from mathvote.gateway.gateway import Gateway
from mathvote.gateway.record import Record
from mathvote.server.http.events import Emit
from mathvote.system.tasks import cancel_all
from mathvote.tables import columns
from mathvote.tables.collection import Problems
from mathvote.tables.rows import Problem, ReadOptions

MAX_ROWS, MAX_UNPACKED = 1_000, 20 * 2**20

_SUFFIXES = (".xlsx", ".xlsm", ".csv", ".tsv", ".json", ".jsonl")
_PACKED = (b"\x1f\x8b", b"PAR1")
_ROWS_AT_ONCE, _SHEETS_AT_ONCE, _LAST_ROW = 4, 16, 100_000
_BUSY_SECONDS = 10
# The page has a field for each of these options.
_IN_THE_PAGE = {
    "--expected": "“Answer column”",
    "--working": "“Working column”",
    "--sheet": "“Sheets”",
}


@dataclass(frozen=True)
class Upload:
    name: str
    content: bytes
    expected: str | None
    working: str | None
    sheets: Sequence[str]


class Worksheets:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        # Reading a file takes CPU from everyone, so only one is read or written at a time.
        self._reading = asyncio.Lock()
        self._in_progress = 0

    async def check(self, upload: Upload, record: Record, emit: Emit) -> None:
        """Emits `progress` events, and then `done` with the checked file."""
        async with self._gateway.screening(record, "worksheet"):
            await self._gateway.pace(record, "worksheet")
            if self._in_progress >= _SHEETS_AT_ONCE:
                message = "this server is checking as many worksheets as it can"
                raise Unavailable(message, reason="SERVER_BUSY", retry_after=_BUSY_SECONDS)
        self._in_progress += 1
        try:
            with tempfile.TemporaryDirectory(
                prefix="mathvote-", ignore_cleanup_errors=True
            ) as folder:
                await self._check_in(_Sheet(upload, Path(folder)), record, emit)
        finally:
            self._in_progress -= 1

    async def _check_in(self, sheet: "_Sheet", record: Record, emit: Emit) -> None:
        async with self._gateway.screening(record, "worksheet"), self._reading:
            problems = await asyncio.to_thread(sheet.read)
        results: dict[int, Solution | Check] = {}
        waiting = (problem for problem in problems if problem.question)
        stopped: MathvoteError | None = None

        async def work() -> None:
            nonlocal stopped
            while not stopped and (problem := next(waiting, None)):
                try:
                    results[problem.number] = await self._solve(problem, record)
                except MathvoteError as error:
                    stopped = error
                await emit("progress", {"done": len(results), "total": len(problems)})

        await emit("progress", {"done": 0, "total": len(problems), "notes": sheet.notes})
        tasks = [asyncio.create_task(work()) for _ in range(_ROWS_AT_ONCE)]
        try:
            await asyncio.gather(*tasks)
        finally:
            await cancel_all(tasks)
        async with self._reading:
            done = await asyncio.to_thread(
                sheet.write, [(p, results.get(p.number)) for p in problems]
            )
        await emit("done", done | {"stopped": stopped and str(stopped)})

    async def _solve(self, problem: Problem, whole: Record) -> Solution | Check:
        headers = {**whole.headers, "x-request-id": f"{whole.request_id[:48]}-{problem.number}"}
        submission = problem.submission()

        async def once() -> Solution | Check:
            record = Record(headers, time.monotonic())
            if submission:
                return await self._gateway.check(record, lambda: submission, {})
            return await self._gateway.solve(record, problem.question, {})

        return await patiently(once)


class _Sheet:
    """The upload as a file in `folder`. Its methods block."""

    def __init__(self, upload: Upload, folder: Path) -> None:
        self._upload, self._name = upload, PurePosixPath(upload.name.replace("\\", "/"))
        self._suffix = self._name.suffix.lower()
        self._path, self._target = (folder / f"{each}{self._suffix[:6]}" for each in ("in", "out"))
        self.notes: list[str] = []

    def read(self) -> list[Problem]:
        upload = self._upload
        if self._suffix not in _SUFFIXES or upload.content.startswith(_PACKED):
            raise BadInput(f"the worksheet must be one of: {', '.join(_SUFFIXES)}")
        _refuse_if_large(upload.content)
        self._path.write_bytes(upload.content)
        try:
            self._expected = upload.expected or self._usual_answer_column()
            reading = ReadOptions(answer_column=self._expected, working=upload.working)
            self._source = Problems(self._path, reading, upload.sheets, scored=False)
            rows = (row for part in self._source.parts for row in part.table.rows())
            is_long = any(itertools.islice(rows, _LAST_ROW, None))
            problems = (
                [] if is_long else list(itertools.islice(self._source.problems(), MAX_ROWS + 1))
            )
            self.notes = [
                f"It cannot keep {each}." for each in check_target(self._source, self._target)
            ]
        except BadInput as error:
            message = str(error).replace(str(self._path), self._name.name)
            raise BadInput(
                re.sub(r"--[a-z]+", lambda m: _IN_THE_PAGE.get(m[0], m[0]), message)
            ) from None
        if is_long or len(problems) > MAX_ROWS:
            raise BadInput(f"the worksheet has more than {MAX_ROWS:,} problems. Split it")
        if not self._expected:
            self.notes.append("No column of answers was found, so the problems are only solved.")
        return problems

    def write(self, results: list[tuple[Problem, Solution | Check | None]]) -> dict[str, object]:
        output = Output(self._source, results, checking=bool(self._expected))
        output.write(self._target)
        return {
            "name": f"{self._name.stem}-checked{self._suffix}",
            "content": base64.b64encode(self._target.read_bytes()).decode(),
            "counts": output.counts,
        }

    def _usual_answer_column(self) -> str | None:
        (first,) = Problems(self._path, ReadOptions(), self._upload.sheets[:1], scored=False).parts
        names = next((row.fields for row in first.table.rows() if row.fields), {})
        return columns.find(names, [name for name in columns.ANSWER if len(name) > 1])


def _refuse_if_large(content: bytes) -> None:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            size = sum(entry.file_size for entry in archive.infolist())
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        return  # It is no workbook, or the reader names the damage.
    if size > MAX_UNPACKED:
        raise BadInput(f"the worksheet unpacks to more than {MAX_UNPACKED >> 20} MiB. Split it")
