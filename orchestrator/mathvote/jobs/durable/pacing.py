"""When a row may begin: tenants take turns, interactive calls go first, and refusals slow a job."""

import asyncio
import contextlib
import time
from collections import Counter, deque
from collections.abc import AsyncIterator, Callable

# While interactive calls have come this lately, jobs keep to a share of their places, and begin
# their rows far enough apart to leave the processor free.
_LATELY_SECONDS = 2.0
_SHARE_BESIDE_CALLS, _SECONDS_APART_BESIDE_CALLS = 0.25, 0.2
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
        self._last_given = -float("inf")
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
        while self._waiting and self._has_room():
            tenant = min(self._waiting, key=self._held.__getitem__)
            queue = self._waiting.pop(tenant)
            if not (given := queue.popleft()).cancelled():
                given.set_result(None)
                self._held[tenant] += 1
                self._last_given = time.monotonic()
            if queue:
                self._waiting[tenant] = queue  # It is now the last among equals.
        if self._waiting and self._timer is None:
            loop = asyncio.get_running_loop()
            self._timer = loop.call_later(_SECONDS_APART_BESIDE_CALLS, self._look_again)

    def _look_again(self) -> None:
        self._timer = None
        self._hand_out()

    def _has_room(self) -> bool:
        if self._seconds_idle() > _LATELY_SECONDS:
            return self.held < self.count
        is_due = time.monotonic() - self._last_given >= _SECONDS_APART_BESIDE_CALLS
        return is_due and self.held < self.count * _SHARE_BESIDE_CALLS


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
