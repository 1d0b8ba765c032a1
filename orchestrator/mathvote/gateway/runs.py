"""Runs tenants' own programs, within their limits on calls and on processor time.

The ledger counts both under a name of their own: a call as it does a request, and a millisecond as
it does a token.
"""

import asyncio
import math
import uuid
from collections import Counter, defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace

from mathvote.domain.errors import Unavailable
from mathvote.domain.program import DEFAULT_SECONDS, Batch, Program, Run
from mathvote.executors.client import ExecutorClient
from mathvote.executors.messages import Sender
from mathvote.gateway.keyring import Tenant
from mathvote.gateway.memory import MemoryBudget
from mathvote.gateway.quotas.enforcement import Quotas, reserve
from mathvote.gateway.quotas.ledger import Lease, sandbox_name, until_midnight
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
_ALWAYS_DELIVERED = 256 * 1024
_OUTPUT_DROPPED = "the output is left out: the server holds too many of this tenant's replies"


@dataclass
class _Grant:
    """Processor time that is reserved for one call, and what the call then used."""

    sender: Sender
    seconds: float
    runs: int = 0
    cpu_seconds: float = 0.0


class Runs:
    """The way from a tenant to the executors. Each method raises MathvoteError if it is refused.

    A call can be cancelled at any moment. It is charged the processor time that it had used.
    """

    def __init__(self, executor: ExecutorClient, quotas: Quotas, memory: MemoryBudget) -> None:
        self._executor, self._ledger, self._usage = executor, quotas.ledger, quotas.usage
        self._memory = memory
        self._held: Counter[str] = Counter()
        self._turns = defaultdict[str, asyncio.Semaphore](lambda: asyncio.Semaphore(_AT_ONCE))

    async def run(self, tenant: Tenant, program: Program, record: Record) -> Run:
        """Runs one program, fresh or in one of the tenant's sessions."""
        async with self._granted(tenant, program.seconds or DEFAULT_SECONDS, record) as grant:
            program, notices = _within(program, grant)
            run = await self._executor.execute(program, grant.sender)
            grant.runs, grant.cpu_seconds = 1, run.cpu_seconds
            record.fields["status"] = run.status
            try:
                self._check_room(tenant, [run])
            except Unavailable:
                if not program.session:
                    raise
                # The program has changed its session, so the caller must not just try again.
                notices += (_OUTPUT_DROPPED,)
                run = replace(
                    run, stdout="", stderr="", stdout_truncated=True, files={}, figures=()
                )
        return replace(run, notices=notices + run.notices) if notices else run

    async def run_many(self, tenant: Tenant, batch: Batch, record: Record) -> list[Run]:
        """Runs one program on many inputs. It counts as one call against the tenant's rate."""
        most = len(batch.inputs) * (batch.program.seconds or DEFAULT_SECONDS)
        async with self._granted(tenant, most, record) as grant:
            program, notices = _within(batch.program, grant)
            runs, grant.cpu_seconds = await self._executor.execute_many(
                replace(batch, program=program),
                grant.sender,
                grant.seconds if _limits_of(tenant).cpu_seconds_per_day else None,
            )
            grant.runs = record.fields["runs"] = len(runs)
            self._check_room(tenant, runs)
        if len(runs) < len(batch.inputs) and (runs[-1].succeeded or not batch.stop_at_failure):
            raise _out_of_cpu(tenant)
        return [replace(run, notices=notices + run.notices) for run in runs] if notices else runs

    async def end_session(self, tenant: Tenant, session: str, record: Record) -> bool:
        """Ends one of the tenant's sessions, and says whether it still existed. That is free."""
        async with self._place(tenant, record), self._turns[tenant.name]:
            return await self._executor.end_session(session, tenant.name)

    @asynccontextmanager
    async def _place(self, tenant: Tenant, record: Record) -> AsyncIterator[SandboxLimits]:
        limits = _limits_of(tenant)
        if self._held[tenant.name] >= _PLACES - self._held.total():
            message = "this server has as many of this tenant's programs waiting as it can"
            raise Unavailable(message, reason="SERVER_BUSY", retry_after=RETRY_SECONDS)
        self._held[tenant.name] += 1
        try:
            yield limits
        except Unavailable as outage:
            raise for_tenant(record.request_id, "", outage) from None
        finally:
            self._held[tenant.name] -= 1

    @asynccontextmanager
    async def _granted(
        self, tenant: Tenant, seconds: float, record: Record
    ) -> AsyncIterator[_Grant]:
        """Waits for the tenant's turn, reserves up to `seconds` of its quota, and settles."""
        async with self._place(tenant, record) as limits:
            start, rate = Lease(sandbox_name(tenant.name), "requests"), limits.runs_per_minute
            if refusal := await self._ledger.admit(start, Limits(requests_per_minute=rate)):
                raise limit_reached("RUN_LIMIT", rate, "runs a minute", refusal.wait)
            await asyncio.shield(self._ledger.release(start))  # Only its start counts.
            async with self._turns[tenant.name]:
                most, daily = math.ceil(1_000 * seconds), limits.cpu_seconds_per_day
                least = min(most, _LEAST_MILLISECONDS)
                lease, reserved = await reserve(
                    self._ledger, sandbox_name(tenant.name), daily and 1_000 * daily, least, most
                )
                if not reserved:
                    raise _out_of_cpu(tenant)
                sender = Sender(tenant.name, record.request_id, True, uuid.uuid4().hex)
                grant, is_cancelled = _Grant(sender, reserved / 1_000), False
                try:
                    yield grant
                except asyncio.CancelledError:
                    is_cancelled = True
                    raise
                finally:
                    settling = self._settle(tenant, lease, reserved, grant, record, is_cancelled)
                    await asyncio.shield(settling)

    async def _settle(
        self,
        tenant: Tenant,
        lease: Lease,
        reserved: int,
        grant: _Grant,
        record: Record,
        is_cancelled: bool,
    ) -> None:
        try:
            if is_cancelled:
                grant.cpu_seconds = await self._executor.cpu_seconds_of(grant.sender.call_id)
                grant.runs = int(grant.cpu_seconds > 0)
        finally:
            used = math.ceil(1_000 * grant.cpu_seconds)
            record.fields["cpu_seconds"] = used / 1_000
            metrics.RUN_CPU.labels(tenant.name).inc(used / 1_000)
            await self._ledger.release(lease, used - reserved)
            account = Account(day_name(lease.day), tenant.name, tenant.key_id, SANDBOX)
            await self._usage.add(account, {"runs": grant.runs, "cpu_milliseconds": used})

    def _check_room(self, tenant: Tenant, runs: list[Run]) -> None:
        """Refuses a large output while the tenant has not yet read its earlier ones."""
        parts = ((run.stdout, run.stderr, *run.files.values(), *run.figures) for run in runs)
        size = sum(len(part) for each in parts for part in each)
        if size > _ALWAYS_DELIVERED:
            self._memory.hold(tenant.name, size).resize(0)


def _limits_of(tenant: Tenant) -> SandboxLimits:
    if tenant.sandbox is None:
        message = "this tenant may not run programs. Ask the operator to grant the sandbox"
        raise Unavailable(message, reason="NOT_GRANTED", permanent=True)
    return tenant.sandbox


def _out_of_cpu(tenant: Tenant) -> Unavailable:
    daily = _limits_of(tenant).cpu_seconds_per_day
    return limit_reached("CPU_LIMIT", daily, "seconds of CPU a day", until_midnight())


def _within(program: Program, grant: _Grant) -> tuple[Program, tuple[str, ...]]:
    """The program within the time that was granted, and a notice if that is less than it asked."""
    if grant.seconds >= (program.seconds or DEFAULT_SECONDS):
        return program, ()
    notice = f"the time limit was lowered to {grant.seconds:g} s, the rest of today's CPU quota"
    return replace(program, seconds=grant.seconds), (notice,)
