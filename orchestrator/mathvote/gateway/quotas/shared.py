"""Counts kept in Valkey, for all replicas together.

A lease lapses 10 s after its last renewal, so a killed replica frees its own slots. Everything is
mirrored in a local ledger, which takes over while Valkey is down.
"""

import asyncio
import logging
from collections import Counter
from importlib import resources
from typing import Any

import valkey.asyncio
from pydantic import SecretStr

from mathvote.domain.errors import BadInput
from mathvote.gateway.quotas.ledger import Lease, Refusal
from mathvote.gateway.quotas.local import LocalLedger
from mathvote.gateway.tenants import Limits
from mathvote.telemetry import metrics

_SCRIPT = resources.files("mathvote.gateway.quotas").joinpath("ledger.lua").read_text("utf-8")
_PATIENCE_SECONDS = 2.0
_RENEW_SECONDS = 2.0
_CONNECTIONS = 16

log = logging.getLogger(__name__)


class _Down(Exception):
    pass


class SharedLedger:
    def __init__(self, url: SecretStr, password: SecretStr | None) -> None:
        try:
            pool = valkey.asyncio.BlockingConnectionPool.from_url(
                url.get_secret_value(),
                password=password and password.get_secret_value(),
                max_connections=_CONNECTIONS,
            )
        except ValueError:
            raise BadInput("the setting valkey_url is wrong: check its host and port") from None
        self._client = valkey.asyncio.Valkey.from_pool(pool)
        self._script = self._client.register_script(_SCRIPT)
        self._local = LocalLedger()
        self._up = True
        # Tokens charged while Valkey was down, by tenant and day.
        self._unreported: Counter[tuple[str, int]] = Counter()

    async def admit(self, lease: Lease, limits: Limits) -> Refusal | None:
        try:
            reason, wait = await self._call(
                "admit", lease, limits.requests_per_minute, limits.concurrent_requests
            )
        except _Down:
            return await self._local.admit(lease, limits)
        if reason:
            return Refusal(reason.decode(), wait / 1000)
        self._local.note_request(lease)
        return None

    async def reserve(self, lease: Lease, limit: int | None, least: int, most: int) -> int | None:
        try:
            charge, total = await self._call("reserve", lease, limit, least, most)
        except _Down:
            local_charge = await self._local.reserve(lease, limit, least, most)
            self._unreported[lease.tenant, lease.day] += local_charge or 0
            return local_charge
        (self._local.note_call if charge > 0 else self._local.note_tokens)(lease, total)
        return None if charge < 0 else int(charge)

    async def release(self, lease: Lease, correction: int = 0) -> None:
        await self._local.release(lease, correction)
        try:
            await self._call("release", lease, correction)
        except _Down:
            self._unreported[lease.tenant, lease.day] += correction

    async def maintain(self) -> None:
        """Renews this replica's leases, and notices Valkey going and coming, until cancelled."""
        try:
            while True:
                try:
                    async with asyncio.timeout(_PATIENCE_SECONDS):
                        await self._catch_up()
                    self._set_state(None)
                except (valkey.ValkeyError, OSError) as error:
                    self._set_state(error)
                await asyncio.sleep(_RENEW_SECONDS)
        finally:
            await self._client.aclose()

    async def _catch_up(self) -> None:
        # A script that writes, rather than a ping: a full or read-only server is down too.
        await self._run("release", Lease("", "calls"), 1)
        leases = self._local.leases()
        async with self._client.pipeline(transaction=False) as pipeline:
            for lease in leases:
                await self._run("renew", lease, client=pipeline)
            await pipeline.execute()
        # A lease that ended while it was being renewed must not come back to life.
        for lease in set(leases).difference(self._local.leases()):
            await self._run("release", lease, 0)
        for (tenant, day), tokens in list(self._unreported.items()):
            await self._run("release", Lease(tenant, "calls", day=day), tokens)
            self._unreported[tenant, day] -= tokens
            if not self._unreported[tenant, day]:
                del self._unreported[tenant, day]

    async def _call(self, verb: str, lease: Lease, *numbers: int | None) -> Any:
        if not self._up:
            raise _Down
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                return await self._run(verb, lease, *numbers)
        except (valkey.ValkeyError, OSError) as error:
            self._set_state(error)
            raise _Down from None

    async def _run(self, verb: str, lease: Lease, *numbers: int | None, client: Any = None) -> Any:
        names = ("starts", lease.kind, f"tokens:{lease.day}")
        keys = [f"mathvote:{{{lease.tenant}}}:{name}" for name in names]
        arguments = [verb, lease.id, *(str(-1 if each is None else each) for each in numbers)]
        return await self._script(keys, arguments, client)

    def _set_state(self, fault: Exception | None) -> None:
        if fault and self._up:
            why = str(fault) or "no answer"
            log.error("Valkey is down, so this replica enforces the limits by itself: %s", why)
        elif not fault and not self._up:
            log.warning("Valkey is back, and the limits are shared again")
        self._up = fault is None
        metrics.QUOTAS_LOCAL.set(not self._up)
