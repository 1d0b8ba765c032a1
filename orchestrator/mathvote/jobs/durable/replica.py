"""This server's part in jobs: its connection to the store, its runner, and their upkeep."""

import asyncio
import contextlib
import logging
from collections.abc import Callable
from pathlib import Path

import filelock
from prometheus_client import Gauge

from mathvote.domain.errors import MathvoteError, Unavailable
from mathvote.jobs.durable import files, states
from mathvote.jobs.durable.database import Database
from mathvote.jobs.durable.engine import BEAT_SECONDS, Engine
from mathvote.jobs.durable.formats import Format
from mathvote.jobs.durable.pacing import Places
from mathvote.jobs.durable.records import Job
from mathvote.jobs.durable.runner import Endpoints, Runner
from mathvote.system.tasks import cancel_all

_SWEEP_SECONDS = 5

STORE_UP = Gauge("mathvote_job_store_up", "Whether the store of files and jobs can be used.")
IN_FLIGHT = Gauge("mathvote_job_rows_in_flight", "Rows of jobs that are being worked on.")

log = logging.getLogger(__name__)


class Replica:
    """Works on jobs from `start` to `stop`.

    Args:
        location: An SQLite file, which only one server at a time can use, or a Postgres URL.
        retention: For how many seconds a finished job is kept.
    """

    def __init__(
        self,
        location: Path | str,
        places: Places,
        endpoints: Endpoints,
        format_of: Callable[[Job], Format],
        retention: int,
    ) -> None:
        self.database = Database(location)
        self.engine = Engine(self.database, places.count)
        self.runner = Runner(self.database, self.engine, places, endpoints, format_of, retention)
        self._lock = None
        if isinstance(location, Path):
            path = location.with_suffix(".lock")
            self._lock = filelock.FileLock(path, blocking=False, thread_local=False)
        self._chores: list[asyncio.Task[None]] = []
        IN_FLIGHT.set_function(lambda: places.held)

    async def start(self) -> None:
        """Raises MathvoteError if the store cannot be used. It may then be called again."""
        try:
            if self._lock and not self._lock.is_locked:
                self._lock.acquire()
        except filelock.Timeout:
            message = "another server keeps its jobs in this one's data folder. Give it --data-dir"
            raise Unavailable(message, reason="STORE_UNAVAILABLE") from None
        await asyncio.to_thread(self.engine.launch, self.runner, asyncio.get_running_loop())
        STORE_UP.set_function(lambda: not self.database.is_away)
        self._chores = [asyncio.create_task(self._keep_up()), asyncio.create_task(self._sweep())]

    async def stop(self, seconds: float) -> None:
        """Gives the rows in flight `seconds` to end, and leaves the rest to the next replica."""
        await self.runner.drain(seconds)
        await cancel_all(self._chores)
        with contextlib.suppress(MathvoteError):  # Others will then notice the silence.
            await asyncio.to_thread(self.engine.stop)

    def close(self) -> None:
        """Lets go of the store, once no request needs it any more."""
        self.database.close()
        if self._lock:
            self._lock.release()

    async def _keep_up(self) -> None:
        while True:
            await asyncio.sleep(BEAT_SECONDS)
            try:
                await self.runner.notice_closed_jobs()
                if dead := await asyncio.to_thread(self.engine.keep_watch):
                    log.info("taking over jobs", extra={"fields": {"replicas": dead}})
            except Exception as error:
                self.engine.begin_watch_anew()
                _log_unless_outage(error)

    async def _sweep(self) -> None:
        while True:
            try:
                await self.database.call(states.enforce_times, self.engine)
                while await self.database.call(files.delete_expired):
                    await self.database.erase_deleted()
                await asyncio.to_thread(self.engine.forget_finished)
            except Exception as error:
                _log_unless_outage(error)
            await asyncio.sleep(_SWEEP_SECONDS)


def _log_unless_outage(error: Exception) -> None:
    """The database logs an outage itself, once."""
    if not isinstance(error, Unavailable):
        log.error("internal error in the upkeep of jobs", exc_info=error)
