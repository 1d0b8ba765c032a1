"""Holds a tenant's requests and model calls to its limits."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace

from mathvote.domain.errors import Unavailable
from mathvote.gateway.keyring import Tenant
from mathvote.gateway.quotas.ledger import DAY_SECONDS, Lease, Ledger
from mathvote.models.backend import Backend, Reply, Request
from mathvote.telemetry import metrics

_SLOT_RETRY_SECONDS = 1.0
_POLL_SECONDS = 0.1
_SHORTEST_REPLY = 128
# A token is at least a byte, and a chat template adds fewer than this to each message.
_TEMPLATE_TOKENS = 16


@dataclass(frozen=True)
class Quotas:
    ledger: Ledger

    @asynccontextmanager
    async def admitted(self, tenant: Tenant) -> AsyncIterator[None]:
        lease = Lease(tenant.name, "requests")
        if refusal := await self.ledger.admit(lease, tenant.limits):
            if refusal.reason == "RATE_LIMIT":
                limit, unit = tenant.limits.requests_per_minute, "requests a minute"
            else:
                limit, unit = tenant.limits.concurrent_requests, "concurrent requests"
            raise _reached(refusal.reason, limit, unit, refusal.wait or _SLOT_RETRY_SECONDS)
        try:
            yield
        finally:
            await asyncio.shield(self.ledger.release(lease))

    def metered(self, backend: Backend, tenant: Tenant) -> Backend:
        return _Metered(backend, tenant, self.ledger)


@dataclass(frozen=True)
class _Metered:
    """Reserves the most that a call can use, and gives back what it did not."""

    backend: Backend
    tenant: Tenant
    ledger: Ledger

    async def complete(self, request: Request) -> Reply:
        assert request.max_tokens is not None
        prompt = sum(len(each.content.encode()) + _TEMPLATE_TOKENS for each in request.messages)
        least, most = prompt + min(request.max_tokens, _SHORTEST_REPLY), prompt + request.max_tokens
        lease, reserved = await self._reserve(least, most)
        used = reserved  # What a cancelled call cost is unknown.
        try:
            reply = await self.backend.complete(replace(request, max_tokens=reserved - prompt))
            used = reply.usage.tokens
        except Unavailable:
            used = 0
            raise
        finally:
            await asyncio.shield(self.ledger.release(lease, used - reserved))
        metrics.TOKENS.labels(self.tenant.name, "prompt").inc(reply.usage.prompt_tokens)
        metrics.TOKENS.labels(self.tenant.name, "completion").inc(reply.usage.completion_tokens)
        if reply.ending == "cut_off" and reserved < most:
            raise self._out_of_tokens()
        return reply

    async def _reserve(self, least: int, most: int) -> tuple[Lease, int]:
        while True:
            lease = Lease(self.tenant.name, "calls")
            reserved = await self.ledger.reserve(
                lease, self.tenant.limits.tokens_per_day, least, most
            )
            if reserved == 0:
                raise self._out_of_tokens()
            if reserved is not None:
                return lease, reserved
            await asyncio.sleep(_POLL_SECONDS)

    def _out_of_tokens(self) -> Unavailable:
        until_midnight = DAY_SECONDS - time.time() % DAY_SECONDS
        limit = self.tenant.limits.tokens_per_day
        return _reached("TOKEN_LIMIT", limit, "model tokens a day", until_midnight)


def _reached(reason: str, limit: int | None, unit: str, wait: float) -> Unavailable:
    message = f"this tenant has reached its limit of {limit:,} {unit}"
    if not limit:
        return Unavailable(f"{message}. Ask the operator for more", reason=reason, permanent=True)
    return Unavailable(
        f"{message}. Try again in {max(wait, 1):,.0f} s", reason=reason, retry_after=wait
    )
