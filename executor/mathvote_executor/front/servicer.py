"""Translates between ExecutorService and the sandbox."""

import asyncio
import logging
import platform
import time
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, NoReturn

import grpc
from google.rpc import error_details_pb2, status_pb2

from mathvote_executor.front import metrics
from mathvote_executor.front.outcome import (
    DEFAULT_MEMORY_MIB,
    DEFAULT_SECONDS,
    Job,
    Outcome,
    QueueFull,
    SandboxUnavailable,
)
from mathvote_executor.front.sandbox import Sandbox
from mathvote_executor.run.wire import INPUT_LIMIT, TEXT_LIMIT
from mathvote_proto import executor_pb2 as pb
from mathvote_proto import executor_pb2_grpc

_TENANT_LIMIT = 128
_RETRY_AFTER = timedelta(milliseconds=100)

Context = grpc.aio.ServicerContext[Any, Any]

log = logging.getLogger(__name__)


@dataclass
class _Refusal(Exception):
    code: grpc.StatusCode
    reason: str
    message: str
    retry: bool = False


class Servicer(executor_pb2_grpc.ExecutorServiceServicer):
    def __init__(
        self, sandbox: Sandbox, max_seconds: float, max_memory_mib: int, client_name: str | None
    ) -> None:
        self._sandbox = sandbox
        self._max_seconds = max_seconds
        self._max_memory_mib = max_memory_mib
        self._client_name = client_name

    async def Execute(self, request: pb.ExecuteRequest, context: Context) -> pb.ExecuteResponse:
        started = time.monotonic()
        code, status = grpc.StatusCode.INTERNAL, None
        try:
            outcome = await self._execute(request, context)
            code, status = grpc.StatusCode.OK, outcome.status
            metrics.RUNS.labels(status).inc()
            return _response(outcome)
        except _Refusal as refusal:
            code = refusal.code
            await _refuse(context, refusal)
        except asyncio.CancelledError:
            code = grpc.StatusCode.CANCELLED
            raise
        finally:
            seconds = time.monotonic() - started
            metrics.REQUESTS.labels(code.name).inc()
            metrics.SECONDS.observe(seconds)
            if log.isEnabledFor(logging.INFO):
                headers = dict(tuple(context.invocation_metadata() or ()))
                fields = {
                    "request_id": str(headers.get("x-request-id", ""))[:64],
                    "tenant": request.tenant[:_TENANT_LIMIT],
                    "code": code.name,
                    "status": status,
                    "seconds": round(seconds, 4),
                }
                log.info("execute", extra={"fields": fields})

    async def DescribeSandbox(
        self, request: pb.DescribeSandboxRequest, context: Context
    ) -> pb.DescribeSandboxResponse:
        try:
            self._check_client(context)
        except _Refusal as refusal:
            await _refuse(context, refusal)
        response = pb.DescribeSandboxResponse(
            layers=self._sandbox.layers,
            landlock_abi=self._sandbox.landlock_abi,
            slots=self._sandbox.admission.slots,
            max_memory_mib=self._max_memory_mib,
            python_version=platform.python_version(),
        )
        response.max_timeout.FromTimedelta(timedelta(seconds=self._max_seconds))
        return response

    async def _execute(self, request: pb.ExecuteRequest, context: Context) -> Outcome:
        self._check_client(context)
        try:
            return await self._sandbox.execute(self._job(request), request.tenant)
        except QueueFull:
            message = "the executor's queue is full"
            raise _Refusal(
                grpc.StatusCode.RESOURCE_EXHAUSTED, "QUEUE_FULL", message, True
            ) from None
        except SandboxUnavailable as error:
            raise _Refusal(grpc.StatusCode.UNAVAILABLE, "RESTARTING", str(error), True) from None

    def _check_client(self, context: Context) -> None:
        """One CA often signs many services' certificates, so the name is checked as well."""
        if self._client_name and self._client_name.encode() not in (
            context.peer_identities() or ()
        ):
            message = f"only a client whose certificate names {self._client_name} may call"
            raise _Refusal(grpc.StatusCode.PERMISSION_DENIED, "WRONG_CLIENT", message)

    def _job(self, request: pb.ExecuteRequest) -> Job:
        seconds = min(DEFAULT_SECONDS, self._max_seconds)
        if request.HasField("timeout"):
            seconds = request.timeout.seconds + request.timeout.nanos / 1e9
        memory_mib = request.memory_mib or min(DEFAULT_MEMORY_MIB, self._max_memory_mib)
        if request.lower_limits:
            seconds = min(seconds, self._max_seconds)
            memory_mib = min(memory_mib, self._max_memory_mib)
        if len(stdin := request.stdin.encode()) > INPUT_LIMIT:
            problem = f"the input has {len(stdin)} bytes, and the limit is {INPUT_LIMIT}"
        elif (size := len(request.code.encode())) > TEXT_LIMIT:
            problem = f"the program has {size} bytes, and the limit is {TEXT_LIMIT}"
        elif not 0 < seconds <= self._max_seconds:
            problem = f"the time limit must be above 0 and at most {self._max_seconds:g} s"
        elif memory_mib > self._max_memory_mib:
            problem = f"the memory limit must be at most {self._max_memory_mib} MiB"
        elif len(request.tenant.encode()) > _TENANT_LIMIT:
            problem = f"the tenant's name must be at most {_TENANT_LIMIT} bytes"
        else:
            return Job(request.code, seconds, memory_mib, stdin)
        raise _Refusal(grpc.StatusCode.INVALID_ARGUMENT, "INVALID_REQUEST", problem)


def _response(outcome: Outcome) -> pb.ExecuteResponse:
    response = pb.ExecuteResponse(
        status=pb.RunStatus.Value(f"RUN_STATUS_{outcome.status.upper()}"),
        stdout=outcome.stdout,
        stdout_truncated=outcome.stdout_truncated,
        stderr=outcome.stderr,
        error=outcome.error,
    )
    response.wall_time.FromNanoseconds(int(outcome.seconds * 1e9))
    response.cpu_time.FromNanoseconds(int(outcome.cpu_seconds * 1e9))
    if outcome.status == "ok":
        response.value.kind = pb.ValueKind.Value(f"VALUE_KIND_{outcome.kind.upper()}")
        response.value.text = outcome.value
    return response


async def _refuse(context: Context, refusal: _Refusal) -> NoReturn:
    status = status_pb2.Status(code=refusal.code.value[0], message=refusal.message)
    status.details.add().Pack(error_details_pb2.ErrorInfo(reason=refusal.reason, domain="mathvote"))
    if refusal.retry:
        status.details.add().Pack(error_details_pb2.RetryInfo(retry_delay=_RETRY_AFTER))
    details = (("grpc-status-details-bin", status.SerializeToString()),)
    await context.abort(refusal.code, refusal.message, details)
