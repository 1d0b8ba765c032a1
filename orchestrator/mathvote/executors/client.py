"""The client of ExecutorService."""

import asyncio
from dataclasses import dataclass
from datetime import timedelta
from typing import Protocol

import grpc
import tenacity

from mathvote.domain.errors import BadInput, MathvoteError, executor_unavailable
from mathvote.domain.protocols import Run
from mathvote.telemetry import traces
from mathvote.transport.channels import Channel, TlsFiles, error_details
from mathvote.transport.messages import enum_name
from mathvote_proto import executor_pb2 as pb
from mathvote_proto.executor_pb2_grpc import ExecutorServiceStub

_CODE_LIMIT = 64 * 1024
_QUEUE_SECONDS = 120
_PATIENCE_SECONDS = 4
_DESCRIBE_SECONDS = 3
# What a caller sees when an executor dies, depending on the moment. A run has no side effects,
# so it is always safe to repeat.
_LOST = {grpc.StatusCode[name] for name in ("UNAVAILABLE", "CANCELLED", "UNKNOWN", "INTERNAL")}


class Host(Protocol):
    """Something that provides an executor."""

    async def address(self) -> str:
        """Starts the executor if it is not running, and returns its gRPC target."""

    async def close(self) -> None: ...


@dataclass(frozen=True)
class Remote:
    """Executors that someone else runs. The name may resolve to several."""

    target: str

    async def address(self) -> str:
        return self.target

    async def close(self) -> None:
        pass


@dataclass(frozen=True)
class Limits:
    """None leaves a limit to the executor."""

    seconds: float | None = None
    memory_mib: int | None = None


DEFAULT_LIMITS = Limits()


class ExecutorClient:
    def __init__(self, host: Host, tls: TlsFiles | None, limits: Limits) -> None:
        if tls:
            tls.read_at_start()
        self._host, self._tls, self._limits = host, tls, limits
        self._address = ""
        self._channel: Channel | None = None
        self._connecting = asyncio.Lock()

    async def connect(self) -> grpc.aio.Channel:
        async with self._connecting:
            address = await self._host.address()
            if self._channel is None or address != self._address:
                if self._channel:
                    await self._channel.close()
                self._address, self._channel = address, Channel(address, self._tls)
            return self._channel.get()

    async def close(self) -> None:
        if self._channel:
            await self._channel.close()
        await self._host.close()

    async def describe(self) -> pb.DescribeSandboxResponse:
        stub = ExecutorServiceStub(await self.connect())
        try:
            return await stub.DescribeSandbox(
                pb.DescribeSandboxRequest(), timeout=_DESCRIBE_SECONDS
            )
        except grpc.aio.AioRpcError as error:
            raise self._explain(error) from None

    async def run(self, code: str, tenant: str = "", request_id: str = "") -> Run:
        if (size := len(code.encode())) > _CODE_LIMIT:
            raise BadInput(f"the program has {size:,} bytes, and the limit is {_CODE_LIMIT:,}")
        seconds = self._limits.seconds
        request = pb.ExecuteRequest(
            code=code, tenant=tenant, memory_mib=self._limits.memory_mib or 0
        )
        if seconds is not None:
            request.timeout.FromTimedelta(timedelta(seconds=seconds))
        # Each try goes to the next executor in turn.
        tries = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception(_worth_repeating),
            stop=tenacity.stop_after_attempt(4) & tenacity.stop_after_delay(_PATIENCE_SECONDS),
            wait=_wait,
            reraise=True,
        )
        try:
            with traces.span("sandbox run") as span:
                run = _to_run(await tries(self._execute, request, request_id))
                span["mathvote.status"] = run.status
        except grpc.aio.AioRpcError as error:
            raise self._explain(error) from None
        return run

    async def _execute(self, request: pb.ExecuteRequest, request_id: str) -> pb.ExecuteResponse:
        return await ExecutorServiceStub(await self.connect()).Execute(
            request,
            timeout=_QUEUE_SECONDS + request.timeout.seconds,
            metadata=(("x-request-id", request_id), *traces.headers().items()),
        )

    def _explain(self, error: grpc.aio.AioRpcError) -> MathvoteError:
        where, said = f"the executor at {self._address}", error.details()
        if error.code() is grpc.StatusCode.INVALID_ARGUMENT:
            return BadInput(str(said))
        if error.code() is grpc.StatusCode.PERMISSION_DENIED:
            return executor_unavailable(
                f"{where} says: {said}. Check --executor-cert", permanent=True
            )
        if error_details(error)[0]:
            return executor_unavailable(f"{where} says: {said}. Try again, or add executors")
        why = str(said).rpartition(": ")[2][:100]
        return executor_unavailable(
            f"cannot reach {where} ({why}). Start mathvote-executor there, "
            "or check --executor and its TLS options"
        )


def _worth_repeating(error: BaseException) -> bool:
    if not isinstance(error, grpc.aio.AioRpcError):
        return False
    return error.code() in _LOST or error_details(error)[1] is not None


def _wait(state: tenacity.RetryCallState) -> float:
    """The first repeat is immediate, since another executor may well be free."""
    return 0 if state.attempt_number == 1 else tenacity.wait_random(0.1, 0.4)(state)


def _to_run(response: pb.ExecuteResponse) -> Run:
    has_value = response.HasField("value")
    kind = enum_name(pb.ValueKind, response.value.kind, "VALUE_KIND_") or "other"
    return Run(
        status=enum_name(pb.RunStatus, response.status, "RUN_STATUS_") or "error",
        value=response.value.text if has_value else None,
        kind=kind if has_value else None,
        stdout=response.stdout,
        stdout_truncated=response.stdout_truncated,
        stderr=response.stderr,
        error=response.error or None,
    )
