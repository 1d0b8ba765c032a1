"""Holds a tenant's requests and model calls to its limits, and records what they use."""

import asyncio
import random
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager
from dataclasses import asdict, dataclass, replace

from mathvote.domain.errors import Unavailable
from mathvote.gateway.keyring import Tenant
from mathvote.gateway.quotas.ledger import Lease, Ledger, sandbox_name, until_midnight
from mathvote.gateway.record import Record
from mathvote.gateway.refusals import RETRY_SECONDS, limit_reached
from mathvote.gateway.tenants import Limits
from mathvote.gateway.usage.records import Account, UsageBook, day_name
from mathvote.gateway.usage.records import Record as UsageRecord
from mathvote.models.backend import Backend, Reply, Request, estimate_prompt
from mathvote.telemetry import metrics

_KINDS_OF_TOKENS = ("prompt", "completion", "estimated")
_POLL_SECONDS = 0.1
_SHORTEST_REPLY = 128
# A token is at least a byte, and a chat template adds fewer than this to each message.
_TEMPLATE_TOKENS = 16
# What a cancelled call cost is unknown. It is charged as if the model had written this fast.
_FASTEST_TOKENS_A_SECOND = 500


@dataclass(frozen=True)
class Quotas:
    """The ledger that limits tenants, and the book that records what they used."""

    ledger: Ledger
    usage: UsageBook

    @asynccontextmanager
    async def admitted(
        self, tenant: Tenant, model: str, *, is_job: bool = False
    ) -> AsyncIterator[None]:
        """Counts a request, and holds one of the tenant's slots. Raises Unavailable at a limit."""
        lease = Lease(tenant.name, "requests")
        limits = _left_to_jobs(tenant.limits) if is_job else tenant.limits
        if refusal := await self.ledger.admit(lease, limits):
            if refusal.reason == "RATE_LIMIT":
                limit, unit = tenant.limits.requests_per_minute, "requests a minute"
            else:
                limit, unit = tenant.limits.concurrent_requests, "concurrent requests"
            raise limit_reached(refusal.reason, limit, unit, refusal.wait or RETRY_SECONDS)
        try:
            if not is_job:
                await self.usage.add(_account(tenant, model, lease), {"requests": 1})
            yield
            if is_job:  # A row that fails is tried again, and must count once.
                await self.usage.add(_account(tenant, model, lease), {"requests": 1})
        finally:
            await asyncio.shield(self.ledger.release(lease))

    def metered(self, backend: Backend, tenant: Tenant, model: str, record: Record) -> Backend:
        """The backend, with each call charged to the tenant."""
        return _Metered(backend, tenant, model, record, self.ledger, self.usage)


@dataclass(frozen=True)
class _Metered:
    """A backend that reserves the most that a call can use, and gives back what it did not."""

    backend: Backend
    tenant: Tenant
    model: str
    record: Record
    ledger: Ledger
    usage: UsageBook

    async def complete(self, request: Request) -> Reply:
        assert request.max_tokens is not None
        prompt = sum(len(each.content.encode()) + _TEMPLATE_TOKENS for each in request.messages)
        least, most = prompt + min(request.max_tokens, _SHORTEST_REPLY), prompt + request.max_tokens
        limit = self.tenant.limits.tokens_per_day
        # A job makes a call again if its replica dies, and must then pay for it only once.
        lapses = self.record.job is not None
        lease, reserved = await reserve(
            self.ledger, self.tenant.name, limit, least, most, lapses=lapses
        )
        ahead = {} if lapses else {"model_calls": 1, "estimated_tokens": reserved}
        if not reserved:
            raise self._out_of_tokens()
        account = _account(self.tenant, self.model, lease)
        started, counts, is_sent = time.monotonic(), Counter[str](), False
        try:
            if ahead:  # So that a killed replica leaves too much on record, never too little.
                await self.usage.add(account, ahead)
            is_sent = True
            reply = await self.backend.complete(replace(request, max_tokens=reserved - prompt))
            counts = _counted(reply)
        except Unavailable as error:
            counts.update(
                prompt_tokens=error.prompt_tokens, completion_tokens=error.completion_tokens
            )
            raise
        except asyncio.CancelledError:
            written = int((time.monotonic() - started) * _FASTEST_TOKENS_A_SECOND)
            guess = min(estimate_prompt(request.messages) + written, reserved)
            if is_sent:
                counts.update(model_calls=1, estimated_tokens=guess)
            raise
        finally:
            await asyncio.shield(self._settle(lease, account, reserved, counts, ahead))
        if reply.ending == "cut_off" and reserved < most:
            raise self._out_of_tokens()
        return reply

    async def _settle(
        self,
        lease: Lease,
        account: Account,
        reserved: int,
        counts: Counter[str],
        ahead: Mapping[str, int],
    ) -> None:
        """Charges what the call used, in the quota, the records, the metrics and the log alike."""
        tokens = {kind: counts[f"{kind}_tokens"] for kind in _KINDS_OF_TOKENS}
        for kind, count in tokens.items():
            metrics.TOKENS.labels(self.tenant.name, kind).inc(count)
        self.record.charge(sum(tokens.values()), tokens["estimated"])
        counts.subtract(ahead)
        await self.ledger.release(lease, sum(tokens.values()) - reserved)
        await self.usage.add(account, counts)

    def _out_of_tokens(self) -> Unavailable:
        limit = self.tenant.limits.tokens_per_day
        return limit_reached("TOKEN_LIMIT", limit, "model tokens a day", until_midnight())


async def reserve(
    ledger: Ledger, name: str, limit: int | None, least: int, most: int, *, lapses: bool = False
) -> tuple[Lease, int]:
    """A lease and its tokens, or 0 tokens. It waits while that depends on unsettled calls."""
    while True:
        lease = Lease(name, "calls", lapses=lapses)
        if (reserved := await ledger.reserve(lease, limit, least, most)) is not None:
            return lease, reserved
        await asyncio.sleep(
            _POLL_SECONDS * random.uniform(0.5, 1.5)
        )  # Replicas must not keep step.


def charged(records: Iterable[UsageRecord]) -> Counter[str]:
    """What these usage records cost, by the ledger's names. A restarted server begins from it."""
    totals = Counter[str]()
    for account, counts, _ in records:
        totals[account.tenant] += sum(counts[f"{kind}_tokens"] for kind in _KINDS_OF_TOKENS)
        totals[sandbox_name(account.tenant)] += counts["cpu_milliseconds"]
    return totals


def _left_to_jobs(limits: Limits) -> Limits:
    """Three quarters of the rate and the slots, so that a job never locks out its own tenant."""
    rate, slots = (
        limit and max(limit * 3 // 4, 1)
        for limit in (limits.requests_per_minute, limits.concurrent_requests)
    )
    return Limits(requests_per_minute=rate, concurrent_requests=slots)


def _account(tenant: Tenant, model: str, lease: Lease) -> Account:
    return Account(day_name(lease.day), tenant.name, tenant.key_id, model)


def _counted(reply: Reply) -> Counter[str]:
    usage = reply.usage
    if reply.is_estimate:
        return Counter(model_calls=usage.model_calls, estimated_tokens=usage.tokens)
    return Counter(asdict(usage))
