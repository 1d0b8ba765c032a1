"""ExecutorService: checks the caller, calls the sandbox, and records each call."""

import asyncio
import contextlib
import math
import platform
import time
from collections.abc import Awaitable, Callable
from datetime import timedelta
from typing import Any, NoReturn, TypeVar

import grpc
from google.rpc import error_details_pb2, status_pb2

from mathvote_executor.front import metrics
from mathvote_executor.front.batch import INPUT_LIMIT, Batch
from mathvote_executor.front.logs import log_call
from mathvote_executor.front.messages import NAME_LIMIT, Offer, duration, write_outcome
from mathvote_executor.front.outcome import (
    InvalidJob,
    Meter,
    QueueFull,
    SandboxUnavailable,
    SessionLost,
)
from mathvote_executor.front.sandbox import Sandbox
from mathvote_executor.front.sessions import SessionKey
from mathvote_proto import executor_pb2 as pb
from mathvote_proto import executor_pb2_grpc

_RETRY_AFTER = timedelta(milliseconds=100)
_CALLS_REMEMBERED = 8192
_CANCEL_SECONDS = 2
# By the sandbox's error: the code, the reason, and whether to ask for another try.
_REFUSALS = {
    InvalidJob: (grpc.StatusCode.INVALID_ARGUMENT, "INVALID_REQUEST", False),
    QueueFull: (grpc.StatusCode.RESOURCE_EXHAUSTED, "QUEUE_FULL", True),
    SandboxUnavailable: (grpc.StatusCode.UNAVAILABLE, "RESTARTING", True),
    SessionLost: (grpc.StatusCode.NOT_FOUND, "SESSION_LOST", False),
}

Context = grpc.aio.ServicerContext[Any, Any]
_Response = TypeVar("_Response")


class Servicer(executor_pb2_grpc.ExecutorServiceServicer):
    """With `client_name`, only a client whose certificate has that name is served."""

    def __init__(self, sandbox: Sandbox, max_seconds: float, client_name: str | None) -> None:
        self._sandbox, self._client_name = sandbox, client_name
        has_scratch = sandbox.zygotes.scratch is not None
        self._offer = Offer(max_seconds, sandbox.capacity.max_memory_mib, has_scratch)
        # The processor time of each recent call that has an id, known once the call ends.
        self._calls: dict[str, asyncio.Future[float]] = {}

    async def Execute(self, request: pb.ExecuteRequest, context: Context) -> pb.ExecuteResponse:
        async def execute(meter: Meter, fields: dict[str, Any]) -> pb.ExecuteResponse:
            job, notices = self._offer.read_job(request)
            if request.session:
                key, create = SessionKey(request.tenant, request.session), request.create_session
                kept = self._sandbox.sessions.memory_mib(key, job.memory_mib, create=create)
                if request.memory_mib and kept != job.memory_mib:
                    notices.append(f"the session keeps its memory limit of {kept} MiB")
                outcome = await self._sandbox.execute_in_session(job, key, meter, create=create)
            else:
                outcome = await self._sandbox.execute(job, request.tenant, meter)
            fields["status"] = outcome.status
            metrics.RUNS.labels(outcome.status).inc()
            return write_outcome(outcome, notices)

        return await self._recorded(execute, request, context)

    async def ExecuteMany(
        self, request: pb.ExecuteManyRequest, context: Context
    ) -> pb.ExecuteManyResponse:
        async def execute(meter: Meter, fields: dict[str, Any]) -> pb.ExecuteManyResponse:
            if not 0 < len(request.inputs) <= INPUT_LIMIT:
                raise InvalidJob(f"give from 1 to {INPUT_LIMIT:,} inputs")
            if request.program.session or request.program.stdin:
                raise InvalidJob("a program on many inputs has no session and no input of its own")
            inputs = [each.encode() for each in request.inputs]
            job, notices = self._offer.read_job(request.program, inputs)
            batch = Batch(
                job,
                self._sandbox.zygotes,
                meter,
                stop_at_failure=request.stop_at_failure,
                cpu_seconds=request.cpu_budget.ToNanoseconds() / 1e9 or math.inf,
            )
            outcomes = await self._sandbox.execute_many(batch, inputs, request.program.tenant)
            fields["runs"] = len(outcomes)
            for outcome in outcomes:
                metrics.RUNS.labels(outcome.status).inc()
            runs = [write_outcome(outcome, notices) for outcome in outcomes]
            return pb.ExecuteManyResponse(runs=runs, cpu_time=duration(meter.cpu_seconds))

        return await self._recorded(execute, request.program, context)

    async def FindSession(
        self, request: pb.FindSessionRequest, context: Context
    ) -> pb.FindSessionResponse:
        await self._check_client(context)
        key, response = SessionKey(request.tenant, request.session), pb.FindSessionResponse()
        if created := self._sandbox.sessions.created(key):
            response.create_time.FromNanoseconds(int(created * 1e9))
        else:
            response.why_lost = self._sandbox.sessions.why_lost(key)
        return response

    async def DeleteSession(
        self, request: pb.DeleteSessionRequest, context: Context
    ) -> pb.DeleteSessionResponse:
        await self._check_client(context)
        existed = self._sandbox.sessions.end(SessionKey(request.tenant, request.session))
        return pb.DeleteSessionResponse(existed=existed)

    async def GetCallUsage(
        self, request: pb.GetCallUsageRequest, context: Context
    ) -> pb.GetCallUsageResponse:
        await self._check_client(context)
        seconds = 0.0
        if call := self._calls.get(request.call_id):
            with contextlib.suppress(TimeoutError):
                seconds = await asyncio.wait_for(asyncio.shield(call), _CANCEL_SECONDS)
        return pb.GetCallUsageResponse(cpu_time=duration(seconds))

    async def DescribeSandbox(
        self, request: pb.DescribeSandboxRequest, context: Context
    ) -> pb.DescribeSandboxResponse:
        await self._check_client(context)
        return pb.DescribeSandboxResponse(
            layers=self._sandbox.zygotes.layers,
            landlock_abi=self._sandbox.zygotes.landlock_abi,
            slots=self._sandbox.admission.slots,
            max_timeout=duration(self._offer.seconds),
            max_memory_mib=self._offer.memory_mib,
            python_version=platform.python_version(),
            has_scratch=self._offer.has_scratch,
        )

    async def _recorded(
        self,
        execute: Callable[[Meter, dict[str, Any]], Awaitable[_Response]],
        request: pb.ExecuteRequest,
        context: Context,
    ) -> _Response:
        """Turns the sandbox's errors into refusals, and keeps the call's metrics and log line."""
        started, meter, used = time.monotonic(), Meter(), self._remember(request.call_id)
        code = grpc.StatusCode.PERMISSION_DENIED
        fields: dict[str, Any] = {"status": None}
        try:
            await self._check_client(context)
            code = grpc.StatusCode.INTERNAL
            response = await execute(meter, fields)
            code = grpc.StatusCode.OK
            return response
        except (InvalidJob, QueueFull, SandboxUnavailable, SessionLost) as error:
            code, reason, retry = _REFUSALS[type(error)]
            await _refuse(context, code, reason, str(error), retry=retry)
        except asyncio.CancelledError:
            code = grpc.StatusCode.CANCELLED
            raise
        finally:
            if used:
                used.set_result(meter.cpu_seconds)
            headers = dict(tuple(context.invocation_metadata() or ()))
            fields["request_id"] = str(headers.get("x-request-id", ""))[:64]
            fields["tenant"] = request.tenant[:NAME_LIMIT]
            # Not at once, so that the response goes first.
            asyncio.get_running_loop().call_soon(_record, code, time.monotonic() - started, fields)

    def _remember(self, call_id: str) -> "asyncio.Future[float] | None":
        if not 0 < len(call_id) <= NAME_LIMIT:
            return None
        if len(self._calls) >= _CALLS_REMEMBERED:
            del self._calls[next(iter(self._calls))]
        used = self._calls[call_id] = asyncio.get_running_loop().create_future()
        return used

    async def _check_client(self, context: Context) -> None:
        """One CA often signs many services' certificates, so the name is checked as well."""
        name = self._client_name
        if name and name.encode() not in (context.peer_identities() or ()):
            message = f"only a client whose certificate names {name} may call"
            await _refuse(context, grpc.StatusCode.PERMISSION_DENIED, "WRONG_CLIENT", message)


def _record(code: grpc.StatusCode, seconds: float, fields: dict[str, Any]) -> None:
    metrics.REQUESTS.labels(code.name).inc()
    metrics.SECONDS.observe(seconds)
    log_call(fields | {"code": code.name, "seconds": round(seconds, 4)})


async def _refuse(
    context: Context, code: grpc.StatusCode, reason: str, message: str, *, retry: bool = False
) -> NoReturn:
    status = status_pb2.Status(code=code.value[0], message=message)
    status.details.add().Pack(error_details_pb2.ErrorInfo(reason=reason, domain="mathvote"))
    if retry:
        status.details.add().Pack(error_details_pb2.RetryInfo(retry_delay=_RETRY_AFTER))
    await context.abort(code, message, (("grpc-status-details-bin", status.SerializeToString()),))
