"""Shares one server's places fairly among tenants, and keeps a flood of retries cheap."""

import asyncio
import math
import random
import time
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from mathvote.gateway.overload import Overload
from mathvote.gateway.refusals import RETRY_SECONDS, server_busy
from mathvote.telemetry import metrics

# One place in this many is kept for tenants that hold few.
_KEPT_ONE_IN = 8
_SLOW_SECONDS = 3
# A refusal that waits keeps its connection, and the start of any body that was not read.
_MOST_HELD_BYTES, _REFUSAL_BYTES, _UNREAD_BYTES = 32 * 2**20, 32 * 1024, 320 * 1024


class Admission:
    """The places of one server, each for one problem that is being solved."""

    def __init__(self, capacity: int, overload: Overload) -> None:
        self._capacity, self._overload = capacity, overload
        self._held: Counter[str] = Counter()
        self._last_ended = -math.inf
        metrics.CAPACITY.set(capacity)
        metrics.IN_FLIGHT.set_function(self._held.total)

    def seconds_idle(self) -> float:
        return 0 if self._held else time.monotonic() - self._last_ended

    def has_place(self, tenant: str, *, has_neighbours: bool) -> bool:
        """When places or CPU are short, the tenants that hold the most yield."""
        total, own = self._held.total(), self._held[tenant]
        kept = self._capacity // _KEPT_ONE_IN if has_neighbours else 0
        is_short = self._overload.refuses(total) or total >= self._capacity - kept
        most = max(self._held.values(), default=0)
        is_modest = own < kept and (own < most or total < self._capacity / 2)
        holds_few = is_modest or own < total / (len(self._held) + 1)
        return total < self._capacity and (holds_few or not is_short)

    @contextmanager
    def place(self, tenant: str, *, has_neighbours: bool) -> Iterator[None]:
        """Holds a place. Raises Unavailable if the tenant has none."""
        if not self.has_place(tenant, has_neighbours=has_neighbours):
            raise server_busy()
        self._held[tenant] += 1
        self._overload.count_start()
        try:
            yield
        finally:
            self._overload.count_end()
            self._last_ended = time.monotonic()
            self._held[tenant] -= 1
            if not self._held[tenant]:
                del self._held[tenant]


class Brake:
    """Delays the refusals of a tenant that is refused very often.

    A caller that retries at once then sends one request a second, where it sent hundreds. A
    refusal that waits costs no CPU.

    Args:
        quick_a_second: How many of a tenant's refusals go out at once. Past that, all wait for
            the next few seconds.
    """

    def __init__(self, quick_a_second: int) -> None:
        self._recent: defaultdict[str, deque[float]] = defaultdict(
            lambda: deque(maxlen=quick_a_second)
        )
        self._slow_until: dict[str, float] = {}
        self._held_bytes = 0

    async def slow_down(self, tenant: str, headers: Mapping[str, str]) -> None:
        """Waits or not, for the refusal of a request with these headers."""
        recent, now = self._recent[tenant], time.monotonic()
        if len(recent) == recent.maxlen and now - recent[0] <= 1:
            recent.clear()
            self._slow_until[tenant] = now + _SLOW_SECONDS
        if now >= self._slow_until.get(tenant, 0):
            recent.append(now)
        elif self._held_bytes < _MOST_HELD_BYTES:
            size = _REFUSAL_BYTES + _unread_bytes(headers)
            self._held_bytes += size
            try:  # Spread out, so that the callers do not all come back together.
                await asyncio.sleep(RETRY_SECONDS * random.uniform(0.5, 1.5))
            finally:
                self._held_bytes -= size


def _unread_bytes(headers: Mapping[str, str]) -> int:
    """The most of a request's body that the HTTP server buffers by itself."""
    length = headers.get("content-length", "0")
    is_short = len(length) < 7 and length.isdecimal() and "transfer-encoding" not in headers
    return min(int(length), _UNREAD_BYTES) if is_short else _UNREAD_BYTES
