"""Checks an uploaded worksheet. Each row is one request of its tenant, and nothing is kept."""

import asyncio
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from mathvote.domain.errors import BadInput, MathvoteError, Unavailable
from mathvote.domain.results import Check, Solution
from mathvote.gateway.gateway import Gateway
from mathvote.gateway.record import Record
from mathvote.jobs.patience import patiently
from mathvote.server.http.events import Emit
from mathvote.server.page.upload import Upload
from mathvote.system.subprocesses import in_a_process
from mathvote.system.tasks import cancel_all
from mathvote.tables.rows import Problem

_Result = TypeVar("_Result")

_ROWS_AT_ONCE, _SHEETS_AT_ONCE = 4, 16
_BUSY_SECONDS, _FILE_SECONDS = 10, 30


class Worksheets:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._one_file = asyncio.Lock()
        self._held: Counter[str] = Counter()

    async def check(self, upload: Upload, record: Record, emit: Emit) -> None:
        """Emits `progress` events, and then `done` with the checked file."""
        async with self._gateway.screening(record, "worksheet"):
            tenant = self._gateway.identify(record).name
            if self._held[tenant] >= _SHEETS_AT_ONCE - self._held.total():
                message = "this server is checking as many worksheets as it can"
                raise Unavailable(message, reason="SERVER_BUSY", retry_after=_BUSY_SECONDS)
            self._held[tenant] += 1
            try:
                with tempfile.TemporaryDirectory(prefix="mathvote-") as folder:
                    await self._check_in(Path(folder), upload, record, emit)
            finally:
                self._held[tenant] -= 1

    async def _check_in(self, folder: Path, upload: Upload, record: Record, emit: Emit) -> None:
        upload, problems, notes = await self._on_the_file(partial(upload.read, folder))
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

        await emit("progress", {"done": 0, "total": len(problems), "notes": notes})
        tasks = [asyncio.create_task(work()) for _ in range(_ROWS_AT_ONCE)]
        try:
            await asyncio.gather(*tasks)
        finally:
            await cancel_all(tasks)
        in_order = [(problem, results.get(problem.number)) for problem in problems]
        done = await self._on_the_file(partial(upload.write, folder, in_order))
        await emit("done", done | {"stopped": stopped and str(stopped)})

    async def _on_the_file(self, work: Callable[[], _Result]) -> _Result:
        """Apart from the server and one at a time, since a small file can take long to read."""
        try:
            async with self._one_file:
                return await in_a_process(work, _FILE_SECONDS)
        except TimeoutError:
            raise BadInput(
                f"the worksheet takes over {_FILE_SECONDS} s to read. Split it"
            ) from None

    async def _solve(self, problem: Problem, whole: Record) -> Solution | Check:
        headers = {**whole.headers, "x-request-id": f"{whole.request_id[:48]}-{problem.number}"}
        submission = problem.submission()

        async def once() -> Solution | Check:
            record = Record(headers, time.monotonic())
            if submission:
                return await self._gateway.check(record, lambda: submission, {})
            return await self._gateway.solve(record, problem.question, {})

        return await patiently(once)
