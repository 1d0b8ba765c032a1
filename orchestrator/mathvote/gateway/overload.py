"""Measures the event loop's load, and paces new problems so that it stays just short of full.

gRPC hands over new calls one at a time, each over several turns of the loop. Without idle time
they queue up inside it, where nothing can count or refuse them.
"""

import asyncio
import math
import selectors
import time

from mathvote.telemetry import metrics

# The share of its time for which the loop is busy when pacing starts, and while it goes on.
_START_BUSY, _TARGET_BUSY = 0.9, 0.92
_WINDOW_SECONDS, _MEMORY_SECONDS = 0.05, 0.5
# With fewer problems in flight than the first, a busy moment is a passing one. With fewer than the
# second, the problems are not what keeps the loop busy.
_MANY, _FEW = 64, 8
_LASTS_SECONDS = 1.0
_BURST = 4
_LAG_EVERY_SECONDS = 0.025


async def watch_lag() -> None:
    """Measures how late the event loop wakes a timer, which is how long any request is held up."""
    while True:
        due = time.monotonic() + _LAG_EVERY_SECONDS
        await asyncio.sleep(_LAG_EVERY_SECONDS)
        metrics.LOOP_LAG.observe(max(time.monotonic() - due, 0))


class Overload(selectors.DefaultSelector):
    """The event loop's selector, which so learns how long the loop waits.

    A problem takes CPU when it begins, and again when its model replies. Admitting all while the
    loop is free and none while it is busy would make waves. So an overloaded server admits at an
    even pace: the rate at which it has lately worked, scaled to the load that it wants.
    """

    def __init__(self) -> None:
        super().__init__()
        self._window_began, self._idle, self._problems = time.monotonic(), 0.0, 0.0
        self._busy_now = self._mean_busy = self._mean_rate = 0.0
        self._paced_until, self._allowance = 0.0, float(_BURST)
        self._refilled = self._window_began

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        started = time.monotonic()
        events = super().select(timeout)
        now = time.monotonic()
        if timeout != 0:
            self._idle += now - started
        if (seconds := now - self._window_began) > _WINDOW_SECONDS:
            weight = 1 - math.exp(-seconds / _MEMORY_SECONDS)
            self._busy_now = 1 - self._idle / seconds
            self._mean_busy += weight * (self._busy_now - self._mean_busy)
            self._mean_rate += weight * (self._problems / seconds - self._mean_rate)
            self._window_began, self._idle, self._problems = now, 0.0, 0.0
        return events

    def refuses(self, in_flight: int) -> bool:
        """Whether one more problem now would be too many."""
        now = time.monotonic()
        pace = self._mean_rate * _TARGET_BUSY / max(self._mean_busy, 0.01)
        self._allowance = min(self._allowance + pace * (now - self._refilled), _BURST)
        self._refilled = now
        if now > self._paced_until:
            if self._busy_now < _START_BUSY or in_flight < _MANY:
                return False
            self._allowance = 0
        is_refused = self._allowance < 1 and in_flight >= _FEW
        # A full loop hears of few new calls, so a lack of refusals does not show that it is over.
        if is_refused or self._busy_now >= _START_BUSY:
            self._paced_until = now + _LASTS_SECONDS
        return is_refused

    def count_start(self) -> None:
        self._problems += 0.5
        self._allowance = max(self._allowance - 1, 0)

    def count_end(self) -> None:
        self._problems += 0.5
