"""When a row may begin: tenants take turns, interactive calls go first, and refusals slow a job."""

import asyncio
import contextlib
import math
import time
from collections import Counter, deque
from collections.abc import AsyncIterator, Callable
from typing import NamedTuple


class _Restraint(NamedTuple):
    """What jobs keep to until `seconds` after an interactive call: a share of their places, and a
    gap between the beginnings of rows, which leaves the processor free."""

    seconds: float
    share: float
    gap: float


# The second is for the next call, which would otherwise meet a loop that is full of rows. It slows
# only a job whose model answers within about a second.
_RESTRAINTS = (_Restraint(2, 0.25, 0.2), _Restraint(60, 1, 0.04), _Restraint(math.inf, 1, 0))
_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 15.0


class Places:
    """This server's places for rows. The next free one goes to the tenant that holds fewest.

    Args:
        seconds_idle: How long ago the server last worked on an interactive call.
    """

    def __init__(self, count: int, seconds_idle: Callable[[], float]) -> None:
        self.count, self._seconds_idle = count, seconds_idle
        self._held: Counter[str] = Counter()
        self._waiting: dict[str, deque[asyncio.Future[None]]] = {}
        self._last_given = -math.inf
        self._timer: asyncio.TimerHandle | None = None

    @property
    def held(self) -> int:
        return self._held.total()

    @contextlib.asynccontextmanager
    async def place(self, tenant: str) -> AsyncIterator[None]:
        """Waits for a place, and holds it."""
        given = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(tenant, deque()).append(given)
        self._hand_out()
        try:
            await given
            yield
        finally:
            if not given.cancelled():
                self._held -= Counter([tenant])
                self._hand_out()

    def _hand_out(self) -> None:
        while self._waiting and not (wait := self._wait()):
            tenant = min(self._waiting, key=self._held.__getitem__)
            queue = self._waiting.pop(tenant)
            if not (given := queue.popleft()).cancelled():
                given.set_result(None)
                self._held[tenant] += 1
                self._last_given = time.monotonic()
            if queue:
                self._waiting[tenant] = queue  # It is now the last among equals.
        if self._waiting:
            if self._timer:
                self._timer.cancel()
            self._timer = asyncio.get_running_loop().call_later(wait, self._hand_out)

    def _wait(self) -> float:
        """0 if a row may begin, or else the seconds after which to look again."""
        idle = self._seconds_idle()
        restraint = next(each for each in _RESTRAINTS if idle <= each.seconds)
        if self.held >= self.count * restraint.share:
            return _RESTRAINTS[0].gap
        return max(self._last_given + restraint.gap - time.monotonic(), 0)


class Pace:
    """How many rows of one job may try at once.

    Each refusal allows fewer, down to one row after a pause, and each success allows one more.
    So a job that is out of quota asks now and then, and not with all of its rows.
    """

    def __init__(self, most: int) -> None:
        self._most = self._allowed = most
        self._trying, self._pause, self._not_before = 0, 0.0, 0.0
        self._line, self._changed = asyncio.Lock(), asyncio.Event()

    @contextlib.asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Waits until one more row may try."""
        async with self._line:
            while (left := self._not_before - time.monotonic()) > 0 or (
                self._trying >= self._allowed
            ):
                self._changed.clear()
                await (asyncio.sleep(left) if left > 0 else self._changed.wait())
            self._trying += 1
        try:
            yield
        finally:
            self._trying -= 1
            self._changed.set()

    def succeeded(self) -> None:
        self._allowed, self._pause = min(self._allowed + 1, self._most), 0.0

    def refused(self, retry_after: float | None) -> bool:
        """Call it during the row's turn. Returns whether the job is now at a standstill here."""
        self._allowed = max(self._trying - 1, 1)
        if self._trying > 1:
            return False
        self._pause = min(max(2 * self._pause, _FIRST_PAUSE), _LONGEST_PAUSE)
        # An operator may raise a limit at any time, so a long wait is not taken at its word.
        is_short = retry_after and retry_after <= _LONGEST_PAUSE
        self._not_before = time.monotonic() + max(self._pause, (is_short and retry_after) or 0)
        return True
