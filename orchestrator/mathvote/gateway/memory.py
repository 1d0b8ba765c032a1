"""The budget of memory for all that waits on a replica: bodies, programs, uploads and replies."""

from collections import Counter
from typing import Self

from mathvote.domain.errors import Unavailable
from mathvote.gateway.refusals import RETRY_SECONDS
from mathvote.telemetry import metrics

MIB = 2**20
# What a request takes in memory beside its body: its connection, its tasks and its record.
REQUEST_BYTES = 48 * 1024
# A body is in memory as it came, as text, and three times more on its way to the executor.
COPIES = 5
# A megabyte can hold half a million values, and each can cost a parser or a validator a kilobyte.
MOST_VALUES = 10_000
# Large holds leave this share of the budget free, so that ordinary requests still find room.
_KEPT_SHARE, _LARGE = 1 / 8, MIB // 4


def check_size(size: int, largest: int) -> None:
    """Raises Unavailable if a request's body is larger than it may be."""
    if size > largest:
        limit = f"{largest // MIB} MiB" if largest >= MIB else f"{largest:,} bytes"
        raise Unavailable(f"the body is larger than {limit}", reason="TOO_LARGE")


def widening(body: bytes, *, is_json: bool = False) -> int:
    """The further bytes that its text takes in Python if one character, as an emoji, needs four."""
    starts = (*range(0xF0, 0xF5), *((rb"\ud", rb"\uD") if is_json else ()))
    return 3 * len(body) if any(start in body for start in starts) else 0


def no_room() -> Unavailable:
    message = "this server holds as much of this tenant's waiting work as it can"
    return Unavailable(message, reason="SERVER_BUSY", retry_after=RETRY_SECONDS)


class MemoryBudget:
    """Counts bytes by tenant. A tenant gets more only while it holds no more than would be left.

    So one tenant alone can fill about half of the budget, and a second half of the rest.
    """

    def __init__(self, capacity: int) -> None:
        self._capacity = self._free = capacity
        self._held: Counter[str] = Counter()
        metrics.WAITING_LIMIT.set(capacity)
        metrics.WAITING.set_function(lambda: self._capacity - self._free)

    def hold(self, tenant: str, size: int = 0) -> "Hold":
        """Counts `size` bytes until the hold's `with` block ends. Raises Unavailable if full."""
        hold = Hold(self, tenant)
        hold.resize(size)
        return hold

    def _change(self, tenant: str, before: int, after: int, *, force: bool) -> None:
        left, elsewhere = self._free - (after - before), self._held[tenant] - before
        kept = self._capacity * _KEPT_SHARE if after >= _LARGE else 0
        if after > before and not force and left < max(elsewhere, kept):
            if after > self._capacity - kept:
                message = "this is too large for the server's memory. Its operator can raise it"
                raise Unavailable(f"{message} with --waiting-mib", reason="TOO_LARGE")
            raise no_room()
        self._free = left
        self._held[tenant] = elsewhere + after
        if not self._held[tenant]:
            del self._held[tenant]


class Hold:
    """Some bytes of the budget, given back when its `with` block ends."""

    def __init__(self, budget: MemoryBudget, tenant: str) -> None:
        self._budget, self._tenant = budget, tenant
        self.size = 0

    def resize(self, size: int, *, force: bool = False) -> None:
        """Raises Unavailable if there is no room. `force` is for bytes that exist already."""
        self._budget._change(self._tenant, self.size, size, force=force)
        self.size = size

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.resize(0)
