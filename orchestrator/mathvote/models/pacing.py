"""Slows a batch down to the rate that a provider allows."""

import asyncio
import time

_FIRST_GAP, _LONGEST_GAP = 0.1, 10.0
_SPEED_UP = 0.9


class Pacer:
    """Leaves a gap between calls. It doubles when one is refused, and shrinks with each success."""

    def __init__(self) -> None:
        self._gap = self._next_start = self._slowed_at = 0.0
        self._turn = asyncio.Lock()

    async def wait(self) -> float:
        """Waits for a call's turn, and returns the time at which it starts."""
        async with self._turn:
            while (left := self._next_start - time.monotonic()) > 0:
                await asyncio.sleep(left)
            self._next_start = time.monotonic() + self._gap
        return time.monotonic()

    def refused(self, started: float, retry_after: float | None) -> None:
        """Slows down, since the call that began at `started` met the rate limit."""
        now = time.monotonic()
        if started >= self._slowed_at:  # Calls that were on their way already tell nothing new.
            self._gap, self._slowed_at = min(max(2 * self._gap, _FIRST_GAP), _LONGEST_GAP), now
        self._next_start = max(self._next_start, now + max(retry_after or 0, self._gap))

    def accepted(self) -> None:
        """Speeds up a little, since a call succeeded."""
        self._gap = self._gap * _SPEED_UP if self._gap > _FIRST_GAP / 100 else 0.0
