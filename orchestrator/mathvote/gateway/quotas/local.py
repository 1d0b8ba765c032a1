"""A ledger in this process's memory: a single server's, or a replica's part of a shared one."""

import time
from collections import defaultdict, deque
from collections.abc import Mapping
from dataclasses import dataclass, field

from mathvote.gateway.quotas.ledger import WINDOW_SECONDS, Lease, Refusal, Standing, today
from mathvote.gateway.tally import Tally
from mathvote.gateway.tenants import Limits


@dataclass(eq=False)
class Spending(Tally):
    """One tenant's tokens on one day.

    Attributes:
        settled: What the calls that ended in this process used.
        reserved: What each of its calls in flight may still use.
        elsewhere: What other replicas had settled and reserved, when last heard of.
        settled_elsewhere: The most that they were ever known to have settled.
        reported_total: This process's own total, as they last heard of it.
    """

    tenant: str
    day: int
    settled: int = 0
    reserved: dict[Lease, int] = field(default_factory=dict)
    elsewhere: int = 0
    settled_elsewhere: int = 0
    reported_total: int = 0

    @property
    def own_total(self) -> int:
        return self.settled + sum(self.reserved.values())

    def reserve(self, lease: Lease, tokens: int) -> None:
        self.reserved[lease] = tokens
        self.version += 1

    def settle(self, lease: Lease, correction: int) -> None:
        if lease in self.reserved:
            self.settled += max(self.reserved.pop(lease) + correction, 0)
            self.version += 1

    def withdraw(self, lease: Lease) -> None:
        self.settle(lease, -self.reserved.get(lease, 0))


def grant(left: int, least: int, most: int, *, may_grow: bool) -> int | None:
    """The tokens for a call, as `Ledger.reserve` returns them. Calls in flight may free more."""
    if left < most and may_grow:
        return None
    return min(left, most) if left >= least else 0


@dataclass
class _Requests:
    starts: deque[float] = field(default_factory=deque)
    in_flight: set[Lease] = field(default_factory=set)


class LocalLedger:
    """No method waits, so each is atomic on the event loop.

    Args:
        spent_today: By tenant, the tokens that were used before this process started.
    """

    def __init__(self, spent_today: Mapping[str, int] | None = None) -> None:
        self._requests: defaultdict[str, _Requests] = defaultdict(_Requests)
        self._spending: dict[tuple[str, int], Spending] = {}
        self._newest_day = today()
        for tenant, tokens in (spent_today or {}).items():
            self.spending(tenant, today()).settled = tokens

    async def admit(self, lease: Lease, limits: Limits) -> Refusal | None:
        requests = self._recent(lease.tenant)
        if lease in requests.in_flight:
            return None
        rate, slots = limits.requests_per_minute, limits.concurrent_requests
        if rate is not None and len(requests.starts) >= rate:
            age = time.monotonic() - requests.starts[-rate] if rate else 0
            return Refusal("RATE_LIMIT", WINDOW_SECONDS - age)
        if slots is not None and len(requests.in_flight) >= slots:
            return Refusal("CONCURRENCY_LIMIT")
        self.count_request(lease)
        return None

    async def reserve(self, lease: Lease, limit: int | None, least: int, most: int) -> int | None:
        spending = self.spending(lease.tenant, lease.day)
        if lease in spending.reserved:
            return spending.reserved[lease]
        left = most if limit is None else limit - spending.own_total
        if tokens := grant(left, least, most, may_grow=bool(spending.reserved)):
            spending.reserve(lease, tokens)
        return tokens

    async def release(self, lease: Lease, correction: int = 0) -> None:
        if lease.kind == "requests":
            self._requests[lease.tenant].in_flight.discard(lease)
        else:
            self.spending(lease.tenant, lease.day).settle(lease, correction)

    async def standing(self, tenant: str) -> Standing:
        requests, spending = self._recent(tenant), self.spending(tenant, today())
        tokens = spending.own_total + spending.elsewhere
        return Standing(len(requests.starts), len(requests.in_flight), tokens)

    def count_request(self, lease: Lease) -> None:
        requests = self._recent(lease.tenant)
        requests.starts.append(time.monotonic())
        requests.in_flight.add(lease)

    def requests_in_flight(self) -> dict[str, set[Lease]]:
        return {name: set(each.in_flight) for name, each in self._requests.items()}

    def spending(self, tenant: str, day: int) -> Spending:
        if day > self._newest_day:  # Earlier days limit nothing, once their calls have ended.
            self._newest_day = day
            self._spending = {key: each for key, each in self._spending.items() if each.reserved}
        if (tenant, day) not in self._spending:
            self._spending[tenant, day] = Spending(tenant, day)
        return self._spending[tenant, day]

    def spending_today(self) -> list[Spending]:
        return [each for each in self._spending.values() if each.day >= today()]

    def _recent(self, tenant: str) -> _Requests:
        requests, horizon = self._requests[tenant], time.monotonic() - WINDOW_SECONDS
        while requests.starts and requests.starts[0] <= horizon:
            requests.starts.popleft()
        return requests
