"""Counts kept in Valkey, for all replicas together.

A lease lapses 10 s after its last renewal, so a killed replica frees its own slots. Everything is
mirrored in a local ledger, which takes over while Valkey is down.
"""

from collections import Counter, defaultdict
from importlib import resources
from typing import Any

from mathvote.gateway.quotas.ledger import Lease, Refusal, Standing
from mathvote.gateway.quotas.local import LocalLedger
from mathvote.gateway.tenants import Limits
from mathvote.gateway.valkey_link import Down, ValkeyLink

_SCRIPT = resources.files("mathvote.gateway.quotas").joinpath("ledger.lua").read_text("utf-8")
# No tenant can have this name.
_NOBODY = "-"


class SharedLedger:
    def __init__(self, link: ValkeyLink) -> None:
        self._link = link
        self._local = LocalLedger()
        # Tokens charged while Valkey was down, by tenant and day.
        self._unreported: Counter[tuple[str, int]] = Counter()

    async def admit(self, lease: Lease, limits: Limits) -> Refusal | None:
        try:
            reason, wait = await self._call(
                "admit", lease, limits.requests_per_minute, limits.concurrent_requests
            )
        except Down:
            return await self._local.admit(lease, limits)
        if reason:
            return Refusal(reason.decode(), wait / 1000)
        self._local.count_request(lease)
        return None

    async def reserve(self, lease: Lease, limit: int | None, least: int, most: int) -> int | None:
        try:
            charge, total = await self._call("reserve", lease, limit, least, most)
        except Down:
            local_charge = await self._local.reserve(lease, limit, least, most)
            self._unreported[lease.tenant, lease.day] += local_charge or 0
            return local_charge
        (self._local.count_call if charge > 0 else self._local.set_tokens)(lease, total)
        return None if charge < 0 else int(charge)

    async def release(self, lease: Lease, correction: int = 0) -> None:
        await self._local.release(lease, correction)
        try:
            await self._call("release", lease, correction)
        except Down:
            self._unreported[lease.tenant, lease.day] += correction

    async def standing(self, tenant: str) -> Standing:
        try:
            return Standing(*await self._call("look", Lease(tenant, "requests")))
        except Down:
            return await self._local.standing(tenant)

    async def catch_up(self) -> None:
        """Renews this replica's leases, and reports the tokens that Valkey has missed."""
        # A script that writes, rather than a ping: a full or read-only server is down too.
        await self._run("release", Lease(_NOBODY, "calls"), 1)
        leases = self._local.leases()
        groups = defaultdict(list)
        for lease in leases:
            groups[lease.tenant, lease.kind].append(lease)
        for first, *others in groups.values():
            await self._run("renew", first, *(lease.id for lease in others))
        # A lease that ended while it was being renewed must not come back to life.
        for lease in set(leases).difference(self._local.leases()):
            await self._run("release", lease, 0)
        for (tenant, day), tokens in list(self._unreported.items()):
            await self._run("release", Lease(tenant, "calls", day=day), tokens)
            self._unreported[tenant, day] -= tokens
            if not self._unreported[tenant, day]:
                del self._unreported[tenant, day]

    async def _call(self, verb: str, lease: Lease, *numbers: int | None) -> Any:
        async with self._link.using():
            return await self._run(verb, lease, *numbers)

    async def _run(self, verb: str, lease: Lease, *values: int | str | None) -> Any:
        names = ("starts", lease.kind, f"tokens:{lease.day}")
        keys = [f"mathvote:{{{lease.tenant}}}:{name}" for name in names]
        arguments = [verb, lease.id, *(str(-1 if each is None else each) for each in values)]
        return await self._link.run(_SCRIPT, keys, arguments)
