"""A ledger in Valkey, for all replicas together.

Each replica keeps its own counts in a local ledger, which goes on alone while Valkey is down.
Requests in flight are leases there, which lapse 10 s after their last renewal, so a killed replica
frees its own slots. Tokens are tallies, as `tally.py` explains.

To reserve tokens, a replica first reports them as claimed, and learns the others' totals in the
same step. It keeps the claim only if the sum is within the limit. Of two replicas that claim at
once, at least one sees the other's claim, so together they never overspend.
"""

import contextlib
from collections import deque
from importlib import resources
from typing import Any

from mathvote.domain.errors import Unavailable
from mathvote.gateway.quotas.ledger import Lease, Refusal, Standing, today
from mathvote.gateway.quotas.local import LocalLedger, Spending, grant
from mathvote.gateway.tally import due
from mathvote.gateway.tenants import Limits
from mathvote.gateway.valkey_link import Down, ValkeyLink

_REQUESTS, _TOKENS = (
    resources.files("mathvote.gateway.quotas").joinpath(name).read_text("utf-8")
    for name in ("requests.lua", "tokens.lua")
)
# Each replica holds one lease under this name, which no tenant can have.
_REPLICAS = "-"
_OUTAGE_RETRY_SECONDS = 10


class SharedLedger:
    """The `Ledger` of one replica. `catch_up` must be called every few seconds."""

    def __init__(self, link: ValkeyLink) -> None:
        self._link = link
        self._local = LocalLedger()
        self._presence = Lease(_REPLICAS, "requests")
        # A Valkey that has just restarted has not heard from every replica yet.
        self._replica_counts = deque([1], maxlen=5)

    async def admit(self, lease: Lease, limits: Limits) -> Refusal | None:
        rate, slots = limits.requests_per_minute, limits.concurrent_requests
        try:
            async with self._link.using():
                reason, wait = await self._on_requests("admit", lease, rate, slots)
        except Down:
            return await self._local.admit(lease, limits)
        if reason:
            return Refusal(reason.decode(), wait / 1000)
        self._local.count_request(lease)
        return None

    async def reserve(self, lease: Lease, limit: int | None, least: int, most: int) -> int | None:
        spending = self._local.spending(lease.tenant, lease.day)
        if lease in spending.reserved:
            return spending.reserved[lease]
        is_tight = limit is not None and limit - spending.elsewhere - spending.own_total < most
        if is_tight and spending.reserved:
            return None
        spending.reserve(lease, most)
        try:
            return await self._decide_claim(spending, lease, limit, least, most)
        except BaseException:
            spending.withdraw(lease)
            raise

    async def release(self, lease: Lease, correction: int = 0) -> None:
        await self._local.release(lease, correction)
        with contextlib.suppress(Down):
            async with self._link.using():
                if lease.kind == "requests":
                    await self._on_requests("release", lease)
                else:
                    await self._report(self._local.spending(lease.tenant, lease.day))

    async def standing(self, tenant: str) -> Standing:
        try:
            async with self._link.using():
                await self._report(self._local.spending(tenant, today()))
                recent, in_flight = await self._on_requests("look", Lease(tenant, "requests"))
        except Down:
            return await self._local.standing(tenant)
        return Standing(recent, in_flight, (await self._local.standing(tenant)).tokens_per_day)

    async def catch_up(self) -> None:
        """Renews this replica's leases, and reports its tokens. Raises one of FAULTS."""
        # A script that writes, rather than a ping: a full or read-only server is down too.
        self._replica_counts.append(await self._on_requests("renew", self._presence))
        renewed = self._local.requests_in_flight()
        for first, *others in filter(None, renewed.values()):
            await self._on_requests("renew", first, *(lease.id for lease in others))
        # A lease that ended while it was being renewed must not come back to life.
        for tenant, leases in self._local.requests_in_flight().items():
            for lease in renewed.get(tenant, set()) - leases:
                await self._on_requests("release", lease)
        days = self._local.spending_today()
        in_use = [each for each in days if each.reserved]
        for spending in dict.fromkeys([*in_use, *due(days, after_outage=not self._link.is_up)]):
            await self._report(spending)

    async def _decide_claim(
        self, spending: Spending, lease: Lease, limit: int | None, least: int, most: int
    ) -> int | None:
        """Keeps, lowers or withdraws the claim of `most` tokens that `lease` has made."""
        replicas, is_busy_elsewhere = 1, False
        try:
            async with self._link.using():
                is_busy_elsewhere = await self._report(spending)
        except Down:
            replicas = max(self._replica_counts)
        if limit is None:
            return most
        # While they cannot hear of each other, each replica takes an equal part of what was left.
        known = spending.reported_total
        own_limit = known + (limit - spending.elsewhere - known) // replicas
        left = own_limit - (spending.own_total - most)
        tokens = grant(left, least, most, may_grow=is_busy_elsewhere or len(spending.reserved) > 1)
        if tokens == most:
            return most
        if tokens:
            spending.reserve(lease, tokens)
        else:
            spending.withdraw(lease)
        with contextlib.suppress(Down):
            async with self._link.using():
                await self._report(spending)
        if (
            tokens == 0
            and limit - spending.elsewhere - spending.own_total >= least
            and replicas > 1
        ):
            message = (
                "this tenant has used this replica's part of its daily limit, during an outage"
            )
            raise Unavailable(message, reason="SERVER_BUSY", retry_after=_OUTAGE_RETRY_SECONDS)
        return tokens

    async def _report(self, spending: Spending) -> bool:
        """Tells this replica's totals, and learns the others'. True if they have calls open."""
        version, total = spending.version, spending.own_total
        lapsing = sum(tokens for lease, tokens in spending.reserved.items() if lease.lapses)
        numbers = [version, spending.settled, total - spending.settled - lapsing, lapsing]
        keys = [_key(spending.tenant, f"{name}:{spending.day}") for name in ("spent", "tokens")]
        settled, unsettled, is_busy = await self._link.run(_TOKENS, keys, [spending.id, *numbers])
        # What is settled only grows, unless Valkey has lost some of it.
        spending.settled_elsewhere = max(spending.settled_elsewhere, settled)
        spending.elsewhere = spending.settled_elsewhere + unsettled
        if version >= spending.reported_version:
            spending.reported_total = total
        spending.mark_reported(version)
        return bool(is_busy)

    async def _on_requests(self, verb: str, lease: Lease, *values: int | str | None) -> Any:
        keys = [_key(lease.tenant, name) for name in ("starts", "requests")]
        arguments = [verb, lease.id, *(-1 if each is None else each for each in values)]
        return await self._link.run(_REQUESTS, keys, arguments)


def _key(tenant: str, name: str) -> str:
    """The braces keep a tenant's keys on one node of a cluster."""
    return f"mathvote:{{{tenant}}}:{name}"
