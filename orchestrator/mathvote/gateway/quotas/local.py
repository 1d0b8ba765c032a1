"""Counts kept in this process."""

import time
from collections import defaultdict, deque
from dataclasses import dataclass, field

from mathvote.gateway.quotas.ledger import WINDOW_SECONDS, Lease, Refusal, Standing, today
from mathvote.gateway.tenants import Limits


@dataclass
class _Account:
    starts: deque[float] = field(default_factory=deque)
    requests: set[Lease] = field(default_factory=set)
    calls: set[Lease] = field(default_factory=set)
    day: int = 0
    tokens: int = 0


class LocalLedger:
    """No method waits, so each is atomic on the event loop."""

    def __init__(self) -> None:
        self._accounts: defaultdict[str, _Account] = defaultdict(_Account)

    async def admit(self, lease: Lease, limits: Limits) -> Refusal | None:
        account = self._recent(lease.tenant)
        rate, slots = limits.requests_per_minute, limits.concurrent_requests
        if rate is not None and len(account.starts) >= rate:
            age = time.monotonic() - account.starts[-rate] if rate else 0
            return Refusal("RATE_LIMIT", WINDOW_SECONDS - age)
        if slots is not None and len(account.requests) >= slots:
            return Refusal("CONCURRENCY_LIMIT")
        self.count_request(lease)
        return None

    async def reserve(self, lease: Lease, limit: int | None, least: int, most: int) -> int | None:
        account = self._account_today(lease)
        left = most if limit is None else limit - account.tokens
        if left < most and account.calls:
            return None
        if left < least:
            return 0
        self.count_call(lease, account.tokens + min(left, most))
        return min(left, most)

    async def release(self, lease: Lease, correction: int = 0) -> None:
        account = self._accounts[lease.tenant]
        account.requests.discard(lease)
        account.calls.discard(lease)
        if lease.day == account.day:
            account.tokens += correction

    async def standing(self, tenant: str) -> Standing:
        account = self._recent(tenant)
        tokens = account.tokens if account.day == today() else 0
        return Standing(len(account.starts), len(account.requests), tokens)

    def count_request(self, lease: Lease) -> None:
        account = self._recent(lease.tenant)
        account.starts.append(time.monotonic())
        account.requests.add(lease)

    def count_call(self, lease: Lease, tokens_today: int) -> None:
        account = self._account_today(lease)
        account.calls.add(lease)
        account.tokens = tokens_today

    def set_tokens(self, lease: Lease, tokens_today: int) -> None:
        self._account_today(lease).tokens = tokens_today

    def leases(self) -> list[Lease]:
        return [lease for each in self._accounts.values() for lease in each.requests | each.calls]

    def _recent(self, tenant: str) -> _Account:
        account, horizon = self._accounts[tenant], time.monotonic() - WINDOW_SECONDS
        while account.starts and account.starts[0] <= horizon:
            account.starts.popleft()
        return account

    def _account_today(self, lease: Lease) -> _Account:
        account = self._accounts[lease.tenant]
        if lease.day > account.day:
            account.day, account.tokens = lease.day, 0
        return account
