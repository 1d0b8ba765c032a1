"""The one way from any protocol to the solver."""

import functools
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, aclosing
from typing import Any

from mathvote.answers.question import check_question
from mathvote.domain.errors import MathvoteError
from mathvote.gateway.admission import Admission, Brake
from mathvote.gateway.choices import choose_method
from mathvote.gateway.keyring import Keyring, Tenant
from mathvote.gateway.overload import Overload
from mathvote.gateway.quotas.enforcement import Quotas
from mathvote.gateway.quotas.ledger import Standing
from mathvote.gateway.record import Record
from mathvote.gateway.refusals import for_tenant
from mathvote.solver.core import Caller, Core, Event


class Gateway:
    """Checks a request's key and choices, admits it, holds it to its quotas, and records it."""

    def __init__(
        self,
        core: Core,
        keyring: Keyring,
        quotas: Quotas,
        overload: Overload,
        *,
        log_questions: bool = False,
    ) -> None:
        self._core, self._keyring, self._quotas = core, keyring, quotas
        self._admission, self._brake = Admission(core.concurrency, overload), Brake()
        self._log_questions = log_questions

    async def quota(self, record: Record) -> tuple[Tenant, Standing]:
        """The caller's limits, and what counts against them now. Asking uses up nothing."""
        tenant = self._keyring.tenant(record.headers.get("authorization", ""))
        await self._brake.slow_down(f"quota of {tenant.name}")
        return tenant, await self._quotas.ledger.standing(tenant.name)

    async def solve(
        self,
        record: Record,
        question: str,
        choices: Mapping[str, Any],
        deliver: Callable[[Event], Awaitable[None]],
    ) -> None:
        """Solves a problem for the tenant whose key is in the record's headers.

        Args:
            choices: The fields of the method that the caller wants changed.
            deliver: Is given each attempt as it ends, and then the solution.

        Raises:
            MathvoteError: The request is refused, or an outage left no answer. The cheapest
                refusals come first, and none of them uses up any quota.
        """
        with record.keeping("solve"):
            async with AsyncExitStack() as stack:
                try:
                    events = await self._admit(stack, record, question, choices)
                except MathvoteError:
                    await stack.aclose()
                    await self._brake.slow_down(record.fields["tenant"])
                    raise
                async for event in events:
                    record.count(event)
                    await deliver(event)

    async def _admit(
        self, stack: AsyncExitStack, record: Record, question: str, choices: Mapping[str, Any]
    ) -> AsyncIterator[Event]:
        """Takes a place on this server and one of the tenant's, until `stack` closes."""
        tenant = self._keyring.tenant(record.headers.get("authorization", ""))
        record.fields["tenant"] = tenant.name
        question = check_question(question)
        method = choose_method(choices, self._core.method, self._core.settings)
        if self._log_questions:
            record.fields["question"] = question

        def model_of(tool: str) -> str:
            return self._core.model_for(tool, method.model).model

        has_neighbours = self._keyring.tenant_count > 1
        stack.enter_context(self._admission.place(tenant.name, has_neighbours=has_neighbours))
        await stack.enter_async_context(self._quotas.admitted(tenant, model_of(method.tools[-1])))
        caller = Caller(
            tenant=tenant.name,
            request_id=record.request_id,
            wrap=lambda backend, tool: self._quotas.metered(
                backend, tenant, model_of(tool), record
            ),
            reword=functools.partial(for_tenant, record.request_id, question),
        )
        return await stack.enter_async_context(
            aclosing(self._core.stream(question, method, caller))
        )
