"""The gateway, through which every protocol reaches the solver and the sandbox."""

import functools
import traceback
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import aclosing, asynccontextmanager, nullcontext
from typing import Any

from mathvote.answers.question import Question, check_question
from mathvote.checking import check as checking
from mathvote.checking import grading
from mathvote.checking.explanation import explained
from mathvote.domain.errors import MathvoteError, Unavailable
from mathvote.domain.program import Run
from mathvote.domain.results import Attempt, Check, Grade, Solution
from mathvote.gateway.admission import Admission, Brake
from mathvote.gateway.choices import choose_method, offered_models
from mathvote.gateway.keyring import KeyRefused, Keyring, Tenant
from mathvote.gateway.memory import MemoryBudget
from mathvote.gateway.overload import Overload
from mathvote.gateway.proxies import Network, client_address
from mathvote.gateway.quotas.enforcement import Quotas
from mathvote.gateway.quotas.ledger import sandbox_name
from mathvote.gateway.record import Record
from mathvote.gateway.refusals import for_tenant
from mathvote.gateway.runs import Runs
from mathvote.gateway.shedding import Shedding
from mathvote.gateway.usage.records import NO_MODEL
from mathvote.models.backend import Backend
from mathvote.solver.conversation import NO_PROBLEM, Conversation
from mathvote.solver.core import Caller, Core
from mathvote.solver.solving import Role, Solving
from mathvote.telemetry import metrics

# Each second, of one tenant. A busy server's callers are not at fault, and can try another replica.
_QUICK_REFUSALS, _QUICK_BUSY_REFUSALS = 20, 1_000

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
        self._admission = Admission(core.concurrency, overload)
        self._shedding = Shedding()
        self._brake, self._busy_brake = Brake(_QUICK_REFUSALS), Brake(_QUICK_BUSY_REFUSALS)
        self.memory, self._trusted_proxies = memory, trusted_proxies
        self.runs = Runs(core.executor, quotas, memory)
        self._log_questions = log_questions
        self.concurrency = core.concurrency
        self.models = offered_models(core.settings)

    def open_record(self, headers: Mapping[str, str], arrived: float, peer: str) -> Record:
        """The record of a request that has just come from the address `peer`."""
        return Record(headers, arrived, self._client(headers, peer))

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

    async def sheds(self, headers: Mapping[str, str], peer: str) -> bool:
        """Whether to refuse a problem as SERVER_BUSY now, unread and with no record of its own.

        This is the path of an overload, so it must cost very little beside solving.
        """
        try:
            tenant = self._keyring.tenant(headers.get("authorization", ""))
        except KeyRefused:
            return False
        if self._admission.has_place(tenant.name, has_neighbours=self._keyring.tenant_count > 1):
            return False
        if not self._shedding.count(tenant, self._client(headers, peer)):
            return False
        await self._busy_brake.slow_down(tenant.name, headers)
        return True

    @asynccontextmanager
    async def screening(self, record: Record, action: str) -> AsyncIterator[None]:
        """A refusal that a protocol raises in this block is slowed and recorded like any other."""
        try:
            yield
        except MathvoteError as error:
            with record.keeping(action):
                await self._slow_down(record, error)
                raise

    @asynccontextmanager
    async def as_tenant(self, record: Record, action: str) -> AsyncIterator[Tenant]:
        """Gives the caller's tenant to a block of work, records it, and slows any refusal.

        The block is cancelled if the key is revoked meanwhile.
        """
        with record.keeping(action):
            try:
                tenant = self.identify(record)
                async with self._keyring.while_valid(tenant):
                    yield tenant
            except MathvoteError as error:
                await self._slow_down(record, error)
                raise

    async def quota(self, record: Record) -> dict[str, Any]:
        """The caller's limits, and what counts against them now. Asking uses up nothing."""
        tenant, ledger = self.identify(record), self._quotas.ledger
        await self._brake.slow_down(f"quota of {tenant.name}", record.headers)
        limits, used = tenant.limits.model_dump(), (await ledger.standing(tenant.name))._asdict()
        if tenant.sandbox:
            runs, _, milliseconds = await ledger.standing(sandbox_name(tenant.name))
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
        """Solves a problem. `choices` are the options that the caller wants changed."""
        async with (
            self.as_tenant(record, "solve") as tenant,
            self._solving(record, tenant, check_question(question), choices) as solving,
        ):
            return await _follow(solving, record, on_attempt)

    async def check(
        self,
        record: Record,
        submit: Callable[[], checking.Submission],
        choices: Mapping[str, Any],
        on_attempt: OnAttempt | None = None,
    ) -> Check:
        """Checks someone's answer. `submit` reads the request, once its key has passed."""
        async with self.as_tenant(record, "check") as tenant:
            submission = submit()
            async with self._solving(record, tenant, submission.question, choices) as solving:
                # Attempts hold the right answer, which a hint must not give away.
                solution = await _follow(solving, record, None if submission.hint else on_attempt)
                result = await checking.check(submission, solution, solving)
            record.fields["verdict"] = result.verdict
            metrics.VERDICTS.labels(result.verdict).inc()
            return result

    async def chat(
        self,
        record: Record,
        conversation: Conversation,
        choices: Mapping[str, Any],
        on_question: Callable[[str], Awaitable[None]],
        on_attempt: OnAttempt | None = None,
    ) -> Solution:
        """Solves the whole question that a chat's last message asks, after telling it."""
        async with (
            self.as_tenant(record, "solve") as tenant,
            self._solving(
                record, tenant, conversation.opening_question, choices, private=conversation.text
            ) as solving,
        ):
            if not await solving.take_up(conversation):
                record.count(solution := solving.with_totals(NO_PROBLEM))
                return solution
            await on_question(solving.question)
            return await _follow(solving, record, on_attempt)

    async def grade(self, record: Record, answer: str, key: str, question: str | None) -> Grade:
        """Marks an answer against a key. It counts as a request, and calls no model."""
        async with self.as_tenant(record, "grade") as tenant:
            asked = check_question(question) if question else Question()

            async def run(code: str) -> Run:
                try:
                    return await self._core.executor.run(code, tenant.name, record.request_id)
                except Unavailable as outage:
                    raise for_tenant(record.request_id, asked, outage) from None

            async with self._admitted(record, tenant, NO_MODEL):
                result = await grading.grade(answer, key, asked, run)
            record.fields["verdict"] = result.verdict
            return result

    def _client(self, headers: Mapping[str, str], peer: str) -> str:
        return client_address(peer, headers.get("x-forwarded-for", ""), self._trusted_proxies)

    async def _slow_down(self, record: Record, error: MathvoteError) -> None:
        # While it waits, a refusal must not keep its request's body alive.
        traceback.clear_frames(error.__traceback__)
        if not record.job:
            brake = self._busy_brake if error.reason == "SERVER_BUSY" else self._brake
            await brake.slow_down(record.fields["tenant"], record.headers)

    @asynccontextmanager
    async def _admitted(self, record: Record, tenant: Tenant, model: str) -> AsyncIterator[None]:
        """Holds a place on this server, and one of the tenant's. Jobs have their own places."""
        has_neighbours, is_job = self._keyring.tenant_count > 1, record.job is not None
        place = self._admission.place(tenant.name, has_neighbours=has_neighbours)
        with nullcontext() if is_job else place:
            async with self._quotas.admitted(tenant, model, is_job=is_job):
                yield

    @asynccontextmanager
    async def _solving(
        self,
        record: Record,
        tenant: Tenant,
        question: Question,
        choices: Mapping[str, Any],
        *,
        private: str = "",
    ) -> AsyncIterator[Solving]:
        """Admits a problem, and begins it with each model call charged to the tenant.

        `private` is the caller's text that must stay out of the log, if more than the question.
        """
        method = choose_method(choices, self._core)
        if self._log_questions:
            record.fields["question"] = question

        def wrap(backend: Backend, role: Role) -> Backend:
            def meter(inner: Backend) -> Backend:
                return self._quotas.metered(inner, tenant, role.model, record)

            return record.job.wrap(backend, role.name, meter) if record.job else meter(backend)

        caller = Caller(
            tenant=tenant.name,
            request_id=record.request_id,
            wrap=wrap,
            all_or_nothing=bool(record.job),
            reword=functools.partial(for_tenant, record.request_id, private or question),
        )
        model = self._core.model_for(method.tools[-1], method).model
        async with self._admitted(record, tenant, model):
            yield self._core.begin(question, method, caller)


async def _follow(solving: Solving, record: Record, on_attempt: OnAttempt | None) -> Solution:
    async with aclosing(explained(solving)) as events:
        async for event in events:
            record.count(event)
            if on_attempt and isinstance(event, Attempt):
                await on_attempt(event)
    assert isinstance(event, Solution)
    return event
