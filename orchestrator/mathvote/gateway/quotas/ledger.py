"""What is counted, wherever the counts are kept."""

import time
import uuid
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from mathvote.gateway.tenants import Limits

WINDOW_SECONDS = 60
DAY_SECONDS = 86_400


def today() -> int:
    """Days begin at midnight UTC."""
    return int(time.time() // DAY_SECONDS)


def until_midnight() -> float:
    return DAY_SECONDS - time.time() % DAY_SECONDS


@dataclass(frozen=True)
class Lease:
    """A request in flight, or a model call whose tokens are not settled yet."""

    tenant: str
    kind: Literal["requests", "calls"]
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    day: int = field(default_factory=today)


class Refusal(NamedTuple):
    """`wait` is how long until the window has room, for RATE_LIMIT."""

    reason: str
    wait: float = 0.0


class Standing(NamedTuple):
    """What counts against each of a tenant's limits now."""

    requests_per_minute: int
    concurrent_requests: int
    tokens_per_day: int


class Ledger(Protocol):
    async def standing(self, tenant: str) -> Standing: ...

    async def admit(self, lease: Lease, limits: Limits) -> Refusal | None:
        """Counts a request against the rate and takes a slot: both, or neither."""

    async def reserve(self, lease: Lease, limit: int | None, least: int, most: int) -> int | None:
        """Charges `most` tokens, or all that are left if that is at least `least`.

        Returns the charge; 0 if too few are left; None if that depends on unsettled calls.
        """

    async def release(self, lease: Lease, correction: int = 0) -> None:
        """Ends the lease, and adds `correction` to the tokens of its day."""
