"""The one way from any protocol to the solver and the sandbox."""

import functools
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from typing import Any

from mathvote.answers.question import Question, check_question
from mathvote.checking import check as checking
from mathvote.checking.explanation import explained
from mathvote.domain.errors import MathvoteError
from mathvote.domain.program import Program, Run
from mathvote.domain.results import Attempt, Check, Solution
from mathvote.gateway.admission import Admission, Brake
from mathvote.gateway.choices import choose_method, offered_models
from mathvote.gateway.keyring import Keyring, Tenant
from mathvote.gateway.memory import MemoryBudget
from mathvote.gateway.overload import Overload
from mathvote.gateway.proxies import Network, client_address
from mathvote.gateway.quotas.enforcement import Quotas
from mathvote.gateway.record import Record
from mathvote.gateway.refusals import for_tenant
from mathvote.gateway.runs import Runs, ledger_name
from mathvote.models.backend import Backend
from mathvote.solver.core import Caller, Core
from mathvote.solver.solving import Role, Solving
from mathvote.telemetry import metrics

OnAttempt = Callable[[Attempt], Awaitable[None]]


class Gateway:
    """Checks a request's key and choices, admits it, holds it to its quotas, and records it.

    Each method acts for the tenant whose key is in the record's headers. It raises MathvoteError
    if the request is refused, or if an outage left no answer. The cheapest refusals come first,
    and none of them uses up any quota.
    """

    def __init__(
        self,
        core: Core,
        keyring: Keyring,
        quotas: Quotas,
        overload: Overload,
        memory: MemoryBudget,
        *,
        trusted_proxies: Sequence[Network] = (),
        log_questions: bool = False,
    ) -> None:
        self._core, self._keyring, self._quotas = core, keyring, quotas
        self._admission, self._brake = Admission(core.concurrency, overload), Brake()
        self.memory, self._trusted_proxies = memory, trusted_proxies
        self.runs = Runs(core.executor, quotas)
        self._log_questions = log_questions
        self.concurrency = core.concurrency
        self.models = offered_models(core.settings)

    def open_record(self, headers: Mapping[str, str], arrived: float, peer: str) -> Record:
        """The record of a request that has just come from the address `peer`."""
        forwarded = headers.get("x-forwarded-for", "")
        return Record(headers, arrived, client_address(peer, forwarded, self._trusted_proxies))

    def seconds_idle(self) -> float:
        """The time since a caller last waited for a problem: 0 if one waits now."""
        return self._admission.seconds_idle()

    def identify(self, record: Record) -> Tenant:
        """The caller's tenant. Raises Unavailable if the record's key is not valid."""
        if record.job:
            tenant = self._keyring.holder(record.job.tenant, record.job.key_id)
        else:
            tenant = self._keyring.tenant(record.headers.get("authorization", ""))
        record.fields |= {"tenant": tenant.name, "key_id": tenant.key_id}
        return tenant

    @asynccontextmanager
    async def screening(self, record: Record, action: str) -> AsyncIterator[None]:
        """A refusal that a protocol raises in this block is slowed and recorded like any other."""
        try:
            yield
        except MathvoteError:
            with record.keeping(action):
                await self._brake.slow_down(record.fields["tenant"])
                raise

    async def quota(self, record: Record) -> dict[str, Any]:
        """The caller's limits, and what counts against them now. Asking uses up nothing."""
        tenant, ledger = self.identify(record), self._quotas.ledger
        await self._brake.slow_down(f"quota of {tenant.name}")
        limits, used = tenant.limits.model_dump(), (await ledger.standing(tenant.name))._asdict()
        if tenant.sandbox:
            runs, _, milliseconds = await ledger.standing(ledger_name(tenant))
            limits |= tenant.sandbox.model_dump()
            used |= {"runs_per_minute": runs, "cpu_seconds_per_day": -(-milliseconds // 1_000)}
        quota: dict[str, Any] = {"tenant": tenant.name}
        for name, limit in limits.items():
            left = limit and max(limit - used[name], 0)
            quota[name] = {"used": max(used[name], 0), "limit": limit, "left": left}
        return quota

    async def solve(
        self,
        record: Record,
        question: str,
        choices: Mapping[str, Any],
        on_attempt: OnAttempt | None = None,
    ) -> Solution:
        """`choices` are the fields of the method that the caller wants changed."""
        with record.keeping("solve"):
            async with AsyncExitStack() as stack:
                async with self._braking(record, stack):
                    tenant = self.identify(record)
                    solving = await self._admit(
                        stack, record, tenant, check_question(question), choices
                    )
                return await _follow(solving, record, on_attempt)

    async def check(
        self,
        record: Record,
        submit: Callable[[], checking.Submission],
        choices: Mapping[str, Any],
        on_attempt: OnAttempt | None = None,
    ) -> Check:
        """`submit` reads the request, once its key has passed."""
        with record.keeping("check"):
            async with AsyncExitStack() as stack:
                async with self._braking(record, stack):
                    tenant, submission = self.identify(record), submit()
                    solving = await self._admit(stack, record, tenant, submission.question, choices)
                # Attempts hold the right answer, which a hint must not give away.
                solution = await _follow(solving, record, None if submission.hint else on_attempt)
                result = await checking.check(submission, solution, solving)
                record.fields["verdict"] = result.verdict
                metrics.VERDICTS.labels(result.verdict).inc()
                return result

    async def run(self, record: Record, submit: Callable[[], Program]) -> Run:
        async with self.as_tenant(record, "run") as tenant:
            return await self.runs.run(tenant, submit(), record)

    @asynccontextmanager
    async def as_tenant(self, record: Record, action: str) -> AsyncIterator[Tenant]:
        """Gives the caller's tenant to a block of work, records it, and slows any refusal."""
        with record.keeping(action):
            async with self._braking(record, AsyncExitStack()):
                yield self.identify(record)

    @asynccontextmanager
    async def _braking(self, record: Record, held: AsyncExitStack) -> AsyncIterator[None]:
        """A refusal gives back all that is `held` before it waits."""
        try:
            yield
        except MathvoteError:
            await held.aclose()
            if not record.job:
                await self._brake.slow_down(record.fields["tenant"])
            raise

    async def _admit(
        self,
        stack: AsyncExitStack,
        record: Record,
        tenant: Tenant,
        question: Question,
        choices: Mapping[str, Any],
    ) -> Solving:
        """Takes a place on this server and one of the tenant's, until `stack` closes."""
        method = choose_method(choices, self._core)
        if self._log_questions:
            record.fields["question"] = question
        has_neighbours = self._keyring.tenant_count > 1
        if not record.job:  # Jobs have places of their own.
            stack.enter_context(self._admission.place(tenant.name, has_neighbours=has_neighbours))
        model = self._core.model_for(method.tools[-1], method).model
        await stack.enter_async_context(
            self._quotas.admitted(tenant, model, is_job=bool(record.job))
        )

        def wrap(backend: Backend, role: Role) -> Backend:
            def meter(inner: Backend) -> Backend:
                return self._quotas.metered(inner, tenant, role.model, record)

            return record.job.wrap(backend, role.name, meter) if record.job else meter(backend)

        caller = Caller(
            tenant=tenant.name,
            request_id=record.request_id,
            wrap=wrap,
            all_or_nothing=bool(record.job),
            reword=functools.partial(for_tenant, record.request_id, question),
        )
        return self._core.begin(question, method, caller)


async def _follow(solving: Solving, record: Record, on_attempt: OnAttempt | None) -> Solution:
    async with aclosing(explained(solving)) as events:
        async for event in events:
            record.count(event)
            if on_attempt and isinstance(event, Attempt):
                await on_attempt(event)
    assert isinstance(event, Solution)
    return event
