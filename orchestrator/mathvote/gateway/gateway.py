"""The one way from any protocol to the solver."""

import functools
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import aclosing, asynccontextmanager
from typing import Any

from mathvote.answers.question import check_question
from mathvote.domain.errors import Unavailable
from mathvote.gateway.choices import choose_method
from mathvote.gateway.keyring import Keyring, Tenant
from mathvote.gateway.overload import Overload
from mathvote.gateway.quotas.enforcement import Quotas
from mathvote.gateway.record import Record
from mathvote.gateway.refusals import RETRY_SECONDS, for_tenant
from mathvote.solver.core import Caller, Core, Event
from mathvote.telemetry import metrics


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
        self._core, self._keyring, self._quotas, self._overload = core, keyring, quotas, overload
        self._log_questions = log_questions
        self._in_flight = 0
        metrics.CAPACITY.set(core.concurrency)
        metrics.IN_FLIGHT.set_function(lambda: self._in_flight)

    async def solve(
        self,
        record: Record,
        authorization: str,
        question: str,
        choices: Mapping[str, Any],
        deliver: Callable[[Event], Awaitable[None]],
    ) -> None:
        """Solves a problem for the tenant whose key is in `authorization`.

        Args:
            choices: The fields of the method that the caller wants changed.
            deliver: Is given each attempt as it ends, and then the solution.

        Raises:
            MathvoteError: The request is refused, or an outage left no answer. The cheapest
                refusals come first, and none of them uses up any quota.
        """
        with record.keeping("solve"):
            tenant = self._keyring.tenant(authorization)
            record.fields["tenant"] = tenant.name
            question = check_question(question)
            method = choose_method(choices, self._core.method, self._core.settings)
            if self._log_questions:
                record.fields["question"] = question
            async with (
                self._admitted(tenant, record) as caller,
                aclosing(self._core.stream(question, method, caller)) as events,
            ):
                async for event in events:
                    record.count(event)
                    await deliver(event)

    @asynccontextmanager
    async def _admitted(self, tenant: Tenant, record: Record) -> AsyncIterator[Caller]:
        """Holds one of this server's places and one of the tenant's."""
        if self._overload.refuses(self._in_flight) or self._in_flight >= self._core.concurrency:
            message = "this server is solving as many problems as it can"
            raise Unavailable(message, reason="SERVER_BUSY", retry_after=RETRY_SECONDS)
        self._in_flight += 1
        try:
            async with self._quotas.admitted(tenant):
                yield Caller(
                    tenant=tenant.name,
                    request_id=record.request_id,
                    wrap=lambda backend, tool: self._quotas.metered(backend, tenant),
                    reword=functools.partial(for_tenant, record.request_id),
                )
        finally:
            self._in_flight -= 1
