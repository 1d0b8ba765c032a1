"""Whether this replica can do its whole job: its models answer, and so does an executor."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from mathvote.domain.errors import MathvoteError
from mathvote.solver.core import Core
from mathvote.telemetry import metrics

_SECONDS_WHILE_UP = {"model": 5.0, "executor": 1.0}
_SECONDS_WHILE_DOWN = 1.0
# One failed check may only have met an executor that was stopping.
_FAILURES_IN_A_ROW = 3

log = logging.getLogger(__name__)


class Readiness:
    """Checks the models and the executor in turn, and tells `report` the result each time."""

    def __init__(self, core: Core, report: Callable[[bool], Awaitable[None]]) -> None:
        self._core, self._report = core, report
        self._checks: dict[str, Callable[[], Awaitable[object]]] = {"model": self._check_models}
        if core.needs_executor(core.method):
            self._checks["executor"] = core.executor.describe
        self._lacking = set(self._checks)
        self._checked = {part: asyncio.Event() for part in self._checks}

    def lacking(self) -> list[str]:
        """What keeps the replica from being ready: "model", "executor" or "stopping"."""
        return sorted(self._lacking)

    async def watch(self) -> None:
        await self._publish()
        await asyncio.gather(*map(self._watch, self._checks))

    async def checked_once(self) -> None:
        for event in self._checked.values():
            await event.wait()

    async def begin_draining(self) -> None:
        self._lacking.add("stopping")
        await self._publish()

    async def _check_models(self) -> None:
        for backend in {self._core.backend_for(tool) for tool in self._core.method.tools}:
            await backend.check(self._core.method.example_call())

    async def _watch(self, part: str) -> None:
        failures = _FAILURES_IN_A_ROW - 1
        while True:
            try:
                await self._checks[part]()
                if failures >= _FAILURES_IN_A_ROW:
                    log.info("the %s is usable", part)
                failures = 0
                self._lacking.discard(part)
            except MathvoteError as error:
                failures += 1
                if failures == _FAILURES_IN_A_ROW:
                    log.error("not ready: %s", error)
                    self._lacking.add(part)
            await self._publish()
            self._checked[part].set()
            await asyncio.sleep(_SECONDS_WHILE_DOWN if failures else _SECONDS_WHILE_UP[part])

    async def _publish(self) -> None:
        for part in self._checks:
            metrics.READY.labels(part).set(part not in self._lacking)
        await self._report(not self._lacking)
