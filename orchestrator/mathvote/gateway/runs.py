"""Runs tenants' own programs, within their limits on runs and on processor time.

The ledger counts both under a name of their own: a run as it does a request, and a millisecond as
it does a token.
"""

import asyncio
import math
from collections import Counter, defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

from mathvote.domain.errors import Unavailable
from mathvote.domain.program import DEFAULT_SECONDS, Program, Run
from mathvote.executors.client import ExecutorClient
from mathvote.gateway.keyring import Tenant
from mathvote.gateway.quotas.enforcement import Quotas, reserve
from mathvote.gateway.quotas.ledger import Lease, until_midnight
from mathvote.gateway.record import Record
from mathvote.gateway.refusals import RETRY_SECONDS, for_tenant, limit_reached
from mathvote.gateway.tenants import Limits, SandboxLimits
from mathvote.gateway.usage.records import SANDBOX, Account, day_name
from mathvote.telemetry import metrics

# Of one tenant's programs, this many go on to the executors at once, and the rest wait here.
_AT_ONCE = 64
# A tenant's burst gets a place while it holds fewer than are free, so one alone can have half.
_PLACES = 2_048
_LEAST_MILLISECONDS = 100


def ledger_name(tenant: Tenant) -> str:
    """No tenant's name has a slash."""
    return f"{tenant.name}/sandbox"


class Runs:
    def __init__(self, executor: ExecutorClient, quotas: Quotas) -> None:
        self._executor, self._ledger, self._usage = executor, quotas.ledger, quotas.usage
        self._held: Counter[str] = Counter()
        self._turns = defaultdict[str, asyncio.Semaphore](lambda: asyncio.Semaphore(_AT_ONCE))

    async def run(self, tenant: Tenant, program: Program, record: Record) -> Run:
        if (limits := tenant.sandbox) is None:
            message = "this tenant may not run programs. Ask the operator to grant the sandbox"
            raise Unavailable(message, reason="NOT_GRANTED", permanent=True)
        async with self._admitted(tenant, limits):
            most = math.ceil(1_000 * (program.seconds or DEFAULT_SECONDS))
            daily = limits.cpu_seconds_per_day
            least = min(most, _LEAST_MILLISECONDS)
            lease, reserved = await reserve(
                self._ledger, ledger_name(tenant), daily and 1_000 * daily, least, most
            )
            if not reserved:
                raise limit_reached("CPU_LIMIT", daily, "seconds of CPU a day", until_midnight())
            shortened = replace(program, seconds=reserved / 1_000) if reserved < most else program
            return await self._metered(tenant, shortened, record, lease, reserved)

    @asynccontextmanager
    async def _admitted(self, tenant: Tenant, limits: SandboxLimits) -> AsyncIterator[None]:
        if self._held[tenant.name] >= _PLACES - self._held.total():
            message = "this server has as many of this tenant's programs waiting as it can"
            raise Unavailable(message, reason="SERVER_BUSY", retry_after=RETRY_SECONDS)
        self._held[tenant.name] += 1
        try:
            lease, rate = Lease(ledger_name(tenant), "requests"), limits.runs_per_minute
            if refusal := await self._ledger.admit(lease, Limits(requests_per_minute=rate)):
                raise limit_reached("RUN_LIMIT", rate, "runs a minute", refusal.wait)
            await asyncio.shield(self._ledger.release(lease))  # Only its start counts.
            async with self._turns[tenant.name]:
                yield
        finally:
            self._held[tenant.name] -= 1

    async def _metered(
        self, tenant: Tenant, program: Program, record: Record, lease: Lease, reserved: int
    ) -> Run:
        """What a cancelled run used is unknown. It is charged the time since it was sent."""
        clock = asyncio.get_running_loop().time
        started, used = clock(), 0
        try:
            run = await self._executor.execute(
                program, tenant.name, record.request_id, as_guest=True
            )
            used, record.fields["status"] = math.ceil(1_000 * run.cpu_seconds), run.status
            return run
        except Unavailable as outage:
            raise for_tenant(record.request_id, "", outage) from None
        except asyncio.CancelledError:
            used = min(math.ceil(1_000 * (clock() - started)), reserved)
            raise
        finally:
            record.fields["cpu_seconds"] = used / 1_000
            metrics.RUN_CPU.labels(tenant.name).inc(used / 1_000)
            await asyncio.shield(self._settle(tenant, lease, used, reserved))

    async def _settle(self, tenant: Tenant, lease: Lease, used: int, reserved: int) -> None:
        await self._ledger.release(lease, used - reserved)
        account = Account(day_name(lease.day), tenant.name, tenant.key_id, SANDBOX)
        await self._usage.add(account, {"runs": int(used > 0), "cpu_milliseconds": used})
