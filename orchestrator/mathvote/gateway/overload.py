"""Notices when the event loop is too busy, so that work is refused rather than all slowed down.

gRPC hands over new calls one at a time, each over several turns of the loop. Without idle time
they queue up inside it, where nothing can count or refuse them.
"""

import asyncio
import selectors
import time

from mathvote.telemetry import metrics

_BUSIEST = 0.9
_WINDOW_SECONDS = 0.05
# With fewer problems in flight, a busy moment is a passing one, unless an overload is going on.
_MANY = 64
_LASTS_SECONDS = 1.0
_LAG_EVERY_SECONDS = 0.025


async def watch_lag() -> None:
    """Measures how late the event loop wakes a timer, which is how long any request is held up."""
    while True:
        due = time.monotonic() + _LAG_EVERY_SECONDS
        await asyncio.sleep(_LAG_EVERY_SECONDS)
        metrics.LOOP_LAG.observe(max(time.monotonic() - due, 0))


class Overload(selectors.DefaultSelector):
    """Serves as the event loop's selector, and so learns how long the loop waits."""

    def __init__(self) -> None:
        super().__init__()
        self._since, self._idle = time.monotonic(), 0.0
        self._busy = self._until = 0.0

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        started = time.monotonic()
        events = super().select(timeout)
        now = time.monotonic()
        if timeout != 0:
            self._idle += now - started
        if now - self._since > _WINDOW_SECONDS:
            self._busy = 1 - self._idle / (now - self._since)
            self._since, self._idle = now, 0.0
        return events

    def refuses(self, in_flight: int) -> bool:
        now = time.monotonic()
        if self._busy < _BUSIEST or (in_flight < _MANY and now > self._until):
            return False
        self._until = now + _LASTS_SECONDS
        return True
