"""Starts and stops this server's work on jobs."""

import asyncio
import contextlib
import importlib
import logging
import math
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING

from mathvote.domain.errors import MathvoteError, Unavailable
from mathvote.gateway.gateway import Gateway
from mathvote.jobs.durable.records import store_unavailable
from mathvote.server.settings import ServeSettings
from mathvote.system.retries import Retry, RetryPolicy
from mathvote.system.tasks import cancel_all

if TYPE_CHECKING:
    from mathvote.server.jobs.operations import Operations

DATABASE = "jobs.sqlite"

_START_SECONDS = 60
_UNTIL_IT_STARTS = RetryPolicy(first_pause=0.5, longest_pause=2)

log = logging.getLogger(__name__)


class Jobs:
    """The server starts and serves its other routes whether or not the store can be used.

    A server that has never had a file does not load the engine until it gets one.
    """

    def __init__(self, gateway: Gateway, settings: ServeSettings) -> None:
        self._gateway, self._settings = gateway, settings
        self._operations: Operations | None = None
        self._starting: asyncio.Task[None] | None = None
        self._tried, self._obstacle = asyncio.Event(), store_unavailable()
        self._is_started = self._is_stopped = False

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Goes on with the jobs that are in the store, until the block ends."""
        if self._settings.job_store or (self._settings.data_folder / DATABASE).exists():
            self._starting = asyncio.create_task(self._start())
        try:
            yield
        finally:
            await self.stop(0)
            if self._operations:
                self._operations.replica.close()

    async def operations(self) -> "Operations":
        """Raises Unavailable while the store has not been opened."""
        if not (self._starting or self._is_stopped):
            self._starting = asyncio.create_task(self._start())
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._tried.wait(), _START_SECONDS)
        if self._operations is None or not self._is_started:
            raise self._obstacle.with_traceback(None)
        return self._operations

    async def stop(self, seconds: float) -> None:
        """Gives the rows in flight `seconds` to end. Requests that come meanwhile are served."""
        if self._is_stopped:
            return
        self._is_stopped = True
        await cancel_all([self._starting] if self._starting else [])
        self._tried.set()
        if self._operations:
            await self._operations.replica.stop(seconds)

    async def _start(self) -> None:
        # Loading the SQL libraries takes a second, which other callers must not wait for.
        module = await asyncio.to_thread(importlib.import_module, f"{__package__}.operations")
        complaint = None

        async def attempt() -> None:
            if self._operations is None:
                store = self._settings.job_store
                location = (
                    store.get_secret_value()
                    if store
                    else self._settings.make_data_folder() / DATABASE
                )
                self._operations = await asyncio.to_thread(
                    module.Operations, self._gateway, self._settings, location
                )
            await self._operations.replica.start()

        def judge(error: Exception) -> Retry:
            nonlocal complaint
            self._obstacle = error if isinstance(error, Unavailable) else store_unavailable()
            if str(error) != complaint:
                complaint, is_ours = str(error), isinstance(error, MathvoteError)
                cause = complaint if is_ours else "an internal error"
                log.error("jobs cannot start: %s", cause, exc_info=None if is_ours else error)
            self._tried.set()
            return Retry(patience=math.inf)

        await _UNTIL_IT_STARTS.call(attempt, judge)
        self._is_started = True
        self._tried.set()
