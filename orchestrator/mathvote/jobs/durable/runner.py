"""Does the pieces of work that the engine gives this replica."""

import asyncio
import contextlib
import logging
import math
import uuid
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol, TypeVar
from weakref import WeakValueDictionary

from prometheus_client import Counter

from mathvote.domain.errors import Unavailable
from mathvote.jobs.durable import formats, rows, states
from mathvote.jobs.durable.acting import ActingRow
from mathvote.jobs.durable.database import Database
from mathvote.jobs.durable.engine import Engine
from mathvote.jobs.durable.pacing import Pace, Places
from mathvote.jobs.durable.records import CLOSING, Job, Result
from mathvote.system.retries import Retry, RetryPolicy
from mathvote.system.tasks import cancel_all

_Result = TypeVar("_Result")

_FILES_AT_ONCE = 8
_SETTLE_SECONDS = 0.02
_OUTAGES = ("MODEL_UNAVAILABLE", "EXECUTOR_UNAVAILABLE")
# After this many outages, a row is tried beside a harmless one. If it goes on failing where that
# gets through, the fault is its own. Otherwise one row could hold up its job until it expires.
_OUTAGES_BEFORE_DOUBT, _FAILURES_ALONE = 2, 2
_UNTIL_THE_STORE_IS_BACK = RetryPolicy(first_pause=0.25, longest_pause=2)
_UNTIL_IT_IS_MENDED = RetryPolicy(first_pause=1, longest_pause=60)

ROWS = Counter("mathvote_job_rows", "Rows of jobs, by how they ended.", ["tenant", "outcome"])

log = logging.getLogger(__name__)


class Endpoints(Protocol):
    """The routes that a row can name."""

    async def answer(self, url: str, body: dict[str, Any], row: ActingRow) -> Result:
        """Raises Unavailable for what may pass, such as an outage or the end of a quota."""

    def harmless(self, url: str, body: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        """A request to the same models whose question cannot be the cause of a failure."""

    def refusal(self, url: str, error: Unavailable, row: ActingRow) -> Result:
        """The result of a row that fails with `error`."""


@dataclass
class _Running:
    """A job of which this replica has slices. `waiting` are its rows that have no place yet."""

    pace: Pace
    slices: int = 0
    is_closed: bool = False
    waiting: set[asyncio.Task[Any]] = field(default_factory=set)

    def close(self) -> None:
        """No row begins any more. Those in flight end, since their calls are paid for."""
        self.is_closed = True
        for task in self.waiting:
            task.cancel()

    @contextlib.contextmanager
    def until_closed(self) -> Iterator[None]:
        if self.is_closed:
            raise asyncio.CancelledError
        task = asyncio.current_task()
        assert task
        self.waiting.add(task)
        try:
            yield
        finally:
            self.waiting.discard(task)


@dataclass
class _Suspicion:
    """What one row's failures say about whether it is their cause."""

    outages: int = 0
    alone: int = 0


class Runner:
    """`format_of` gives a job's kind of file. A finished job is kept for `retention` seconds."""

    def __init__(
        self,
        database: Database,
        engine: Engine,
        places: Places,
        endpoints: Endpoints,
        format_of: Callable[[Job], formats.Format],
        retention: int,
    ) -> None:
        self._database, self._engine, self._places = database, engine, places
        self._endpoints, self._format_of, self._retention = endpoints, format_of, retention
        self._running: dict[str, _Running] = {}
        self._is_draining = False
        self._file_threads = ThreadPoolExecutor(_FILES_AT_ONCE, "job-files")
        self._file_turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def read_file(self, job_id: str) -> None:
        async def work() -> None:
            job = await self._database.call(states.load, job_id)
            if job and job.status == "validating":
                kind = self._format_of(job)
                await self._on_a_file(
                    job, formats.read_file, self._database, self._engine, job, kind, self._retention
                )

        await self._persist(work)

    async def write_output(self, job_id: str) -> None:
        async def work() -> None:
            self.close(job_id)
            while await asyncio.to_thread(self._engine.has_slices_at_work, job_id):
                await asyncio.sleep(0.1)
            job = await self._database.call(states.load, job_id)
            if job and job.status in CLOSING:
                kind = self._format_of(job)
                await self._on_a_file(
                    job, formats.write_output, self._database, job, kind, self._retention
                )

        await self._persist(work)

    async def work_on_slice(self, job_id: str, first: int, count: int, stride: int) -> None:
        running = self._running.setdefault(job_id, _Running(Pace(self._places.count)))
        running.is_closed |= self._is_draining
        running.slices += 1

        async def work() -> None:
            job = await self._database.call(states.load, job_id)
            if job is None or job.status != "in_progress":
                return
            numbers = await self._database.call(rows.pending, job_id, first, count)
            tasks = [asyncio.create_task(self._see_through(job, running, n)) for n in numbers]
            try:
                endings = await asyncio.gather(*tasks, return_exceptions=True)
            finally:
                await cancel_all(tasks)
            if self._is_draining:
                await (
                    asyncio.Event().wait()
                )  # The slice must stay unfinished, for the next replica.
            for ending in endings:
                if isinstance(ending, Exception):
                    raise ending
            if first + stride <= job.total and not running.is_closed:
                await self._database.call(
                    self._engine.work_on_slice, job_id, first + stride, count, stride
                )

        try:
            await self._persist(work)
        finally:
            running.slices -= 1
            if not running.slices:
                del self._running[job_id]

    def close(self, job_id: str) -> None:
        """Begins no more rows of the job."""
        if running := self._running.get(job_id):
            running.close()

    async def notice_closed_jobs(self) -> None:
        """Finds the jobs that were cancelled through another replica, or that have expired."""
        ours = set(self._running)
        for job_id in ours - await self._database.call(states.still_running, ours):
            self.close(job_id)

    async def drain(self, seconds: float) -> None:
        """Begins no more rows, and gives those in flight `seconds` to end."""
        self._is_draining = True
        for running in self._running.values():
            running.close()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while self._places.held:
                    await asyncio.sleep(0.05)
        self._file_threads.shutdown(wait=False, cancel_futures=True)

    async def _persist(self, work: Callable[[], Awaitable[None]]) -> None:
        """Nothing else would do the work, so it is repeated until it succeeds."""

        def judge(error: Exception) -> Retry:
            if not self._is_draining:
                log.error("internal error in a job", exc_info=error)
            return Retry(patience=math.inf)

        await _UNTIL_IT_IS_MENDED.call(partial(_despite_outages, work), judge)
        # The engine has room for more once it has recorded that this has ended.
        asyncio.get_running_loop().call_later(_SETTLE_SECONDS, self._engine.wake)

    async def _on_a_file(self, job: Job, work: Callable[..., None], *arguments: object) -> None:
        """In a thread, and one file at a time for each tenant."""
        async with self._file_turns.setdefault(job.tenant, asyncio.Lock()):
            await asyncio.wrap_future(self._file_threads.submit(work, *arguments))

    async def _stored(self, work: Callable[..., _Result], *arguments: object) -> _Result:
        return await _despite_outages(partial(self._database.call, work, *arguments))

    async def _see_through(self, job: Job, running: _Running, number: int) -> None:
        """Runs a row until it has a result, or its job is closed."""
        suspicion = _Suspicion()
        while True:
            async with contextlib.AsyncExitStack() as stack:
                with running.until_closed():
                    await stack.enter_async_context(running.pace.turn())
                    await stack.enter_async_context(self._places.place(job.tenant))
                try:
                    await self._try_row(job, number, suspicion)
                except Unavailable as error:
                    if running.pace.refused(error.retry_after):
                        await self._stored(states.note_waiting, job.id, _cause_of_wait(error))
                else:
                    return running.pace.succeeded()

    async def _try_row(self, job: Job, number: int, suspicion: _Suspicion) -> None:
        if (found := await self._stored(rows.take_up, job.id, number)) is None:
            return
        url, body, saved = found
        store = partial(self._stored, rows.save_reply, job.id, number)
        row = ActingRow(f"{job.id}-{number}", job.tenant, job.key_id, saved, store)
        if is_suspect := suspicion.outages >= _OUTAGES_BEFORE_DOUBT:
            trial = ActingRow(uuid.uuid4().hex, job.tenant, job.key_id, {}, _discard)
            await self._endpoints.answer(*self._endpoints.harmless(url, body), trial)
        try:
            result = await self._endpoints.answer(url, body, row)
        except Unavailable as error:
            if error.reason in _OUTAGES:
                suspicion.outages, suspicion.alone = (
                    suspicion.outages + 1,
                    suspicion.alone + is_suspect,
                )
            if suspicion.alone < _FAILURES_ALONE:
                raise
            result = self._endpoints.refusal(url, error, row)
        await self._stored(rows.save_result, self._engine, job.id, number, result)
        ROWS.labels(job.tenant, "failed" if result.fault else "completed").inc()


async def _despite_outages(work: Callable[[], Awaitable[_Result]]) -> _Result:
    def judge(error: Exception) -> Retry | None:
        is_away = isinstance(error, Unavailable) and error.reason == "STORE_UNAVAILABLE"
        return Retry(patience=math.inf) if is_away else None

    return await _UNTIL_THE_STORE_IS_BACK.call(work, judge)


async def _discard(call: str, reply: object) -> None:
    pass


def _cause_of_wait(error: Unavailable) -> dict[str, str]:
    message = str(error)
    if error.reason == "API_KEY_INVALID":
        message = "the key that created this batch has been revoked or has expired. Cancel it"
    return {"reason": error.reason, "message": message}
