"""Holds a tenant's requests and model calls to its limits, and records what they use."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import asdict, dataclass, replace

from mathvote.domain.errors import Unavailable
from mathvote.gateway.keyring import Tenant
from mathvote.gateway.quotas.ledger import Lease, Ledger, until_midnight
from mathvote.gateway.record import Record
from mathvote.gateway.refusals import RETRY_SECONDS, limit_reached
from mathvote.gateway.tenants import Limits
from mathvote.gateway.usage.records import Account, UsageBook, day_name
from mathvote.models.backend import Backend, Reply, Request, estimate_prompt
from mathvote.telemetry import metrics

_POLL_SECONDS = 0.1
_SHORTEST_REPLY = 128
# A token is at least a byte, and a chat template adds fewer than this to each message.
_TEMPLATE_TOKENS = 16
# What a cancelled call cost is unknown. It is charged as if the model had written this fast.
_FASTEST_TOKENS_A_SECOND = 500


@dataclass(frozen=True)
class Quotas:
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
        return _Metered(backend, tenant, model, record, self.ledger, self.usage)


@dataclass(frozen=True)
class _Metered:
    """Reserves the most that a call can use, and gives back what it did not."""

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
        lease, reserved = await reserve(self.ledger, self.tenant.name, limit, least, most)
        if not reserved:
            raise self._out_of_tokens()
        account = _account(self.tenant, self.model, lease)
        started, counts = time.monotonic(), Counter[str]()
        try:
            # Written ahead, so that a killed replica leaves too much on record, never too little.
            await asyncio.shield(
                self.usage.add(account, {"model_calls": 1, "estimated_tokens": reserved})
            )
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
            counts.update(model_calls=1, estimated_tokens=guess)
            raise
        finally:
            await asyncio.shield(self._settle(lease, account, reserved, counts))
        if reply.ending == "cut_off" and reserved < most:
            raise self._out_of_tokens()
        return reply

    async def _settle(
        self, lease: Lease, account: Account, reserved: int, counts: Counter[str]
    ) -> None:
        """Charges what the call used, in the quota, the records, the metrics and the log alike."""
        tokens = {kind: counts[f"{kind}_tokens"] for kind in ("prompt", "completion", "estimated")}
        for kind, count in tokens.items():
            metrics.TOKENS.labels(self.tenant.name, kind).inc(count)
        self.record.charge(sum(tokens.values()), tokens["estimated"])
        counts.subtract({"model_calls": 1, "estimated_tokens": reserved})
        await self.ledger.release(lease, sum(tokens.values()) - reserved)
        await self.usage.add(account, counts)

    def _out_of_tokens(self) -> Unavailable:
        limit = self.tenant.limits.tokens_per_day
        return limit_reached("TOKEN_LIMIT", limit, "model tokens a day", until_midnight())


async def reserve(
    ledger: Ledger, name: str, limit: int | None, least: int, most: int
) -> tuple[Lease, int]:
    """As the ledger's own, but it waits while the outcome depends on unsettled calls."""
    while True:
        lease = Lease(name, "calls")
        if (reserved := await ledger.reserve(lease, limit, least, most)) is not None:
            return lease, reserved
        await asyncio.sleep(_POLL_SECONDS)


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
