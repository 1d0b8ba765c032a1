"""The ledger of what counts against tenants' limits, wherever it is kept."""

import secrets
import time
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from mathvote.gateway.tenants import Limits

WINDOW_SECONDS = 60
DAY_SECONDS = 86_400


def today() -> int:
    """The number of this day, from 1970. Days begin at midnight UTC."""
    return int(time.time() // DAY_SECONDS)


def until_midnight() -> float:
    return DAY_SECONDS - time.time() % DAY_SECONDS


def sandbox_name(tenant: str) -> str:
    """The name under which a tenant's programs count. No tenant's own name has a slash."""
    return f"{tenant}/sandbox"


@dataclass(frozen=True)
class Lease:
    """A request in flight, or a model call whose tokens are not settled yet.

    Attributes:
        lapses: If the replica dies, the tokens go back. Otherwise they stay charged.
    """

    tenant: str
    kind: Literal["requests", "calls"]
    id: str = field(default_factory=lambda: secrets.token_hex(16))
    day: int = field(default_factory=today)
    lapses: bool = False


class Refusal(NamedTuple):
    """Why a request is not admitted. For RATE_LIMIT, `wait` is the seconds until it may be."""

    reason: str
    wait: float = 0.0


class Standing(NamedTuple):
    """What counts against each of a tenant's limits now."""

    requests_per_minute: int
    concurrent_requests: int
    tokens_per_day: int


class Ledger(Protocol):
    """Counts requests and tokens. Repeating a call with the same lease counts nothing twice."""

    async def standing(self, tenant: str) -> Standing: ...

    async def admit(self, lease: Lease, limits: Limits) -> Refusal | None:
        """Counts a request against the rate and takes a slot: both, or neither."""

    async def reserve(self, lease: Lease, limit: int | None, least: int, most: int) -> int | None:
        """Charges `most` tokens, or all that are left if that is at least `least`.

        Returns the charge; 0 if too few are left; None if that depends on unsettled calls.
        """

    async def release(self, lease: Lease, correction: int = 0) -> None:
        """Ends the lease, and charges what it reserved plus `correction`."""
