"""Translates between SolverService and the solver, on behalf of one tenant at a time."""

import asyncio
import functools
import logging
import time
import uuid
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from typing import Any

from mathvote.errors import MathvoteError, Unavailable
from mathvote.results import Attempt, Solution
from mathvote.service import messages, metrics
from mathvote.service.access import Keyring
from mathvote.service.choices import choose_method
from mathvote.service.overload import Overload
from mathvote.service.quotas.enforcement import Quotas
from mathvote.service.refusals import Context, code_of, refuse
from mathvote.service.settings import ServeSettings
from mathvote.solver.core import Caller, Core, Event
from mathvote.solver.method import check_question
from mathvote_proto import solver_pb2 as pb
from mathvote_proto import solver_pb2_grpc

_PARTS = {"MODEL_UNAVAILABLE": "model", "EXECUTOR_UNAVAILABLE": "executor"}
_RETRY_SECONDS = 1.0

log = logging.getLogger(__name__)


class Servicer(solver_pb2_grpc.SolverServiceServicer):
    def __init__(
        self,
        core: Core,
        settings: ServeSettings,
        keyring: Keyring,
        quotas: Quotas,
        overload: Overload,
    ) -> None:
        self._core, self._settings, self._keyring, self._quotas = core, settings, keyring, quotas
        self._in_flight = 0
        self._overload = overload
        metrics.CAPACITY.set(core.concurrency)
        metrics.IN_FLIGHT.set_function(lambda: self._in_flight)

    async def Solve(self, request: pb.SolveRequest, context: Context) -> pb.SolveResponse:
        async with (
            self._recorded(context) as fields,
            self._solving(request, context, fields) as events,
        ):
            *_, solution = [_counted(event, fields) async for event in events]
            assert isinstance(solution, Solution)
            return messages.write_solution(solution)

    async def StreamSolve(self, request: pb.StreamSolveRequest, context: Context) -> None:  # type: ignore[override]
        # Written rather than yielded, so that a cancellation always lands inside these blocks.
        async with (
            self._recorded(context) as fields,
            self._solving(request, context, fields) as events,
        ):
            async for event in events:
                _counted(event, fields)
                if isinstance(event, Attempt):
                    response = pb.StreamSolveResponse(attempt=messages.write_attempt(event))
                else:
                    response = pb.StreamSolveResponse(verdict=messages.write_solution(event))
                await context.write(response)

    @asynccontextmanager
    async def _solving(
        self,
        request: pb.SolveRequest | pb.StreamSolveRequest,
        context: Context,
        fields: dict[str, Any],
    ) -> AsyncIterator[AsyncIterator[Event]]:
        """The cheapest refusals come first, and none of them uses up any quota."""
        tenant = self._keyring.tenant(context.invocation_metadata())
        fields["tenant"] = tenant.name
        question = check_question(request.question)
        method = choose_method(request.options, self._core.method, self._settings)
        if self._settings.log_questions:
            fields["question"] = question
        if self._overload.refuses(self._in_flight) or self._in_flight >= self._core.concurrency:
            message = "this server is solving as many problems as it can"
            raise Unavailable(message, reason="SERVER_BUSY", retry_after=_RETRY_SECONDS)
        caller = Caller(
            tenant=tenant.name,
            request_id=fields["request_id"],
            wrap=lambda backend, tool: self._quotas.metered(backend, tenant),
            reword=functools.partial(_for_tenant, fields["request_id"]),
        )
        self._in_flight += 1
        try:
            async with (
                self._quotas.admitted(tenant),
                aclosing(self._core.stream(question, method, caller)) as events,
            ):
                yield events
        finally:
            self._in_flight -= 1

    @asynccontextmanager
    async def _recorded(self, context: Context) -> AsyncIterator[dict[str, Any]]:
        """Yields the fields of the call's log line, and turns any error into a status."""
        request_id, started = uuid.uuid4().hex, time.monotonic()
        fields: dict[str, Any] = {"request_id": request_id, "tenant": "", "code": "OK"}
        try:
            await context.send_initial_metadata((("x-request-id", request_id),))
            yield fields
        except asyncio.CancelledError:
            fields["code"] = "CANCELLED"
            raise
        except Exception as error:
            if context.done():  # The caller left while a message was being written.
                fields["code"] = "CANCELLED"
                return
            if not isinstance(error, MathvoteError):
                log.exception("internal error", extra={"fields": {"request_id": request_id}})
                error = MathvoteError(f"an internal error is logged under {request_id}")
            fields |= {"code": code_of(error).name, "reason": error.reason}
            await refuse(context, error, request_id)
        finally:
            fields["seconds"] = round(time.monotonic() - started, 4)
            metrics.REQUESTS.labels(
                fields["tenant"], fields["code"], fields.get("reason", "")
            ).inc()
            log.info("solve", extra={"fields": fields})


def _counted(event: Event, fields: dict[str, Any]) -> Event:
    if isinstance(event, Attempt):
        metrics.ATTEMPTS.labels(event.tool, event.cause or "answered").inc()
    else:
        metrics.DECISIONS.labels(event.decision).inc()
        metrics.SECONDS.observe(event.seconds)
        fields |= {"decision": event.decision, "tokens": event.usage.tokens}
    return event


def _for_tenant(request_id: str, outage: Unavailable) -> Unavailable:
    """The operator's addresses and the cure go to the log. The tenant learns whether to retry."""
    if outage.reason not in _PARTS:
        return outage
    cause = str(outage).replace(outage.quote, "...") if outage.quote else str(outage)
    log.warning(cause, extra={"fields": {"request_id": request_id, "reason": outage.reason}})
    return Unavailable(
        f"the server's {_PARTS[outage.reason]} could not be used. "
        f"Its operator finds the cause in the log, under {request_id}",
        reason=outage.reason,
        lasting=outage.lasting,
        retry_after=None if outage.lasting else outage.retry_after or _RETRY_SECONDS,
    )
