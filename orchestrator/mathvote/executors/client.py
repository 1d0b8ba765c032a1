"""The client of ExecutorService."""

import asyncio
import random
import time
from dataclasses import dataclass
from datetime import timedelta
from typing import Protocol

import grpc

from mathvote.domain.errors import BadInput, MathvoteError, executor_unavailable
from mathvote.domain.program import Program, Run
from mathvote.telemetry import traces
from mathvote.transport.channels import Channel, TlsFiles, error_details
from mathvote.transport.messages import enum_name
from mathvote_proto import executor_pb2 as pb
from mathvote_proto.executor_pb2_grpc import ExecutorServiceStub

_QUEUE_SECONDS = 120
_FEWEST_TRIES, _PATIENCE_SECONDS = 4, 4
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
        self._stub_channel: grpc.aio.Channel | None = None
        self._connecting = asyncio.Lock()

    async def connect(self) -> None:
        async with self._connecting:
            address = await self._host.address()
            if self._channel is None or address != self._address:
                if self._channel:
                    await self._channel.close()
                self._address, self._channel = address, Channel(address, self._tls)
            if (channel := self._channel.get()) is not self._stub_channel:
                self._stub_channel, self._stub = channel, ExecutorServiceStub(channel)

    async def close(self) -> None:
        if self._channel:
            await self._channel.close()
        await self._host.close()

    async def describe(self) -> pb.DescribeSandboxResponse:
        await self.connect()
        try:
            return await self._stub.DescribeSandbox(
                pb.DescribeSandboxRequest(), timeout=_DESCRIBE_SECONDS
            )
        except grpc.aio.AioRpcError as error:
            raise self._explain(error) from None

    async def run(self, code: str, tenant: str = "", request_id: str = "") -> Run:
        program = Program(code, "", self._limits.seconds, self._limits.memory_mib)
        return await self.execute(program, tenant, request_id)

    async def execute(
        self, program: Program, tenant: str = "", request_id: str = "", *, as_guest: bool = False
    ) -> Run:
        """A guest's limits are lowered to the executor's, and it waits out a full queue."""
        request = pb.ExecuteRequest(
            code=program.code,
            stdin=program.stdin,
            tenant=tenant,
            memory_mib=program.memory_mib or 0,
            lower_limits=as_guest,
        )
        if program.seconds is not None:
            request.timeout.FromTimedelta(timedelta(seconds=program.seconds))
        with traces.span("sandbox run") as span:
            response = await self._call(request, request_id, waits=as_guest)
            run = _to_run(response)
            span["mathvote.status"] = run.status
        if program.stdin and not response.HasField("cpu_time"):
            raise executor_unavailable("the executor is too old to pass on input. Upgrade it")
        return run

    async def _call(
        self, request: pb.ExecuteRequest, request_id: str, *, waits: bool
    ) -> pb.ExecuteResponse:
        """Each try goes to the next executor in turn."""
        started, tries = time.monotonic(), 0
        while True:
            tries += 1
            await self.connect()
            try:
                return await self._stub.Execute(
                    request,
                    timeout=_QUEUE_SECONDS + request.timeout.seconds,
                    metadata=(("x-request-id", request_id), *traces.headers().items()),
                )
            except grpc.aio.AioRpcError as error:
                reason, delay = error_details(error)
                patience = _QUEUE_SECONDS if waits and reason == "QUEUE_FULL" else _PATIENCE_SECONDS
                is_spent = tries >= _FEWEST_TRIES and time.monotonic() - started >= patience
                if is_spent or not (error.code() in _LOST or delay is not None):
                    raise self._explain(error) from None
            # The first repeat is immediate, since another executor may well be free.
            await asyncio.sleep(0 if tries == 1 else random.uniform(0.1, 0.4))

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
        seconds=response.wall_time.ToMicroseconds() / 1e6,
        cpu_seconds=response.cpu_time.ToMicroseconds() / 1e6,
    )
