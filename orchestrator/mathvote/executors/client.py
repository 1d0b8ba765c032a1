"""The client of ExecutorService."""

import asyncio
import random
import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Any, Protocol, TypeVar

import grpc

from mathvote.domain.errors import BadInput, MathvoteError, executor_unavailable
from mathvote.domain.program import (
    DEFAULT_SECONDS,
    NEW_SESSION,
    SHORT_OUTPUT,
    Batch,
    Program,
    Run,
    check_session,
    session_lost,
)
from mathvote.executors.messages import Sender, read_run, write_request
from mathvote.executors.replicas import Replicas
from mathvote.system.retries import Retry, RetryPolicy
from mathvote.telemetry import gen_ai, traces
from mathvote.transport.channels import Channel, TlsFiles, error_details
from mathvote.transport.fields import duration
from mathvote_proto import executor_pb2 as pb
from mathvote_proto.executor_pb2_grpc import ExecutorServiceStub

_RETRIES = RetryPolicy(tries=4, first_pause=0.02, longest_pause=0.4)
_QUEUE_SECONDS, _PATIENCE_SECONDS = 120, 4
_QUESTION_SECONDS = 3
# What a caller sees when an executor dies, depending on the moment.
_LOST = {grpc.StatusCode[name] for name in ("UNAVAILABLE", "CANCELLED", "UNKNOWN", "INTERNAL")}
_ANYONE = Sender()

_Response = TypeVar("_Response")


class Host(Protocol):
    """Something that provides an executor."""

    async def address(self) -> str:
        """Starts the executor if it is not running, and returns its gRPC target."""

    async def close(self) -> None:
        """Stops what was started."""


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
    """The limits on the tools' programs. None leaves one to the executor."""

    seconds: float | None = None
    memory_mib: int | None = None


DEFAULT_LIMITS = Limits()


class _Unanswered(Exception):
    """An executor that may hold a session did not say whether it does."""

    def __init__(self, verdict: MathvoteError) -> None:
        self.verdict = verdict


class ExecutorClient:
    """Runs programs on the executors of one host. Each method raises MathvoteError if it cannot."""

    def __init__(self, host: Host, tls: TlsFiles | None, limits: Limits) -> None:
        if tls:
            tls.read_at_start()
        self._host, self._tls, self._limits = host, tls, limits
        self._address = ""
        self._channel: Channel | None = None
        self._stub_channel: grpc.aio.Channel | None = None
        self._replicas = Replicas("", tls)
        self._connecting = asyncio.Lock()

    async def connect(self) -> None:
        """Starts the executor if it is ours to start. Every call does this by itself."""
        async with self._connecting:
            address = await self._host.address()
            if self._channel is None or address != self._address:
                await self._close_channels()
                self._address, self._channel = address, Channel(address, self._tls)
                self._replicas = Replicas(address, self._tls)
            if (channel := self._channel.get()) is not self._stub_channel:
                self._stub_channel, self._stub = channel, ExecutorServiceStub(channel)

    async def close(self) -> None:
        """Closes the channels, and stops an executor that was started."""
        await self._close_channels()
        await self._host.close()

    async def describe(self) -> pb.DescribeSandboxResponse:
        """One executor's isolation and limits."""
        await self.connect()
        try:
            return await self._stub.DescribeSandbox(
                pb.DescribeSandboxRequest(), timeout=_QUESTION_SECONDS
            )
        except grpc.aio.AioRpcError as error:
            raise self._explain(error) from None

    async def run(self, code: str, tenant: str = "", request_id: str = "") -> Run:
        """Runs a tool's program, within this client's limits."""
        limits = self._limits
        program = Program(code, "", limits.seconds, limits.memory_mib, output_limit=SHORT_OUTPUT)
        return await self.execute(program, Sender(tenant, request_id))

    async def execute(self, program: Program, sender: Sender = _ANYONE) -> Run:
        """Runs a program on the next executor in turn, or on the one that has its session."""
        if is_new := program.session == NEW_SESSION:
            program = replace(program, session=secrets.token_hex(16), creates_session=True)
        request = write_request(program, sender)

        async def attempt() -> pb.ExecuteResponse:
            stub = await self._stub_of_session(request) if request.session else self._stub
            return await stub.Execute(request, **_options(sender, program.seconds))

        with gen_ai.program_span() as span:
            is_repeatable = is_new or not program.session
            response = await self._call(attempt, sender, is_repeatable=is_repeatable)
            run = read_run(response, request.session)
            span["mathvote.status"] = run.status
        return run

    async def execute_many(
        self, batch: Batch, sender: Sender = _ANYONE, cpu_budget: float | None = None
    ) -> tuple[list[Run], float]:
        """The runs of a batch, and their processor time. None starts once `cpu_budget` is used."""
        request = pb.ExecuteManyRequest(
            program=write_request(batch.program, sender),
            inputs=batch.inputs,
            stop_at_failure=batch.stop_at_failure,
            cpu_budget=None if cpu_budget is None else duration(cpu_budget),
        )
        options = _options(sender, len(batch.inputs) * (batch.program.seconds or DEFAULT_SECONDS))
        with gen_ai.program_span():
            response = await self._call(lambda: self._stub.ExecuteMany(request, **options), sender)
        return [read_run(each) for each in response.runs], response.cpu_time.ToNanoseconds() / 1e9

    async def end_session(self, session: str, tenant: str = "") -> bool:
        """Ends a session, wherever it is, and says whether it still existed."""
        check_session(session)
        request = pb.DeleteSessionRequest(tenant=tenant, session=session)
        if not (answers := await self._ask_all("DeleteSession", request)):
            raise self._unreachable("none answered")
        return any(answer.existed for answer in answers)

    async def cpu_seconds_of(self, call_id: str) -> float:
        """The processor time that a cancelled call had used, on whichever executors it reached."""
        answers = await self._ask_all("GetCallUsage", pb.GetCallUsageRequest(call_id=call_id))
        return float(sum(answer.cpu_time.ToNanoseconds() for answer in answers)) / 1e9

    async def _ask_all(self, method: str, request: object) -> list[Any]:
        await self.connect()
        answers = await self._replicas.ask_all(
            await self._replicas.addresses(),
            lambda stub: getattr(stub, method)(request, timeout=_QUESTION_SECONDS),
        )
        return list(answers.values())

    async def _stub_of_session(self, request: pb.ExecuteRequest) -> Any:
        """Asks the executors who has the session, so that no orchestrator needs to remember."""
        addresses = await self._replicas.addresses()
        if len(addresses) == 1:
            return self._replicas.stub(addresses[0])
        question = pb.FindSessionRequest(tenant=request.tenant, session=request.session)
        answers = await self._replicas.ask_all(
            addresses, lambda stub: stub.FindSession(question, timeout=_QUESTION_SECONDS)
        )
        if not answers:
            raise _Unanswered(self._unreachable("none answered"))
        # An executor that was cut off for a while may come back with an older session of the name.
        holder = max(answers, key=lambda address: answers[address].create_time.ToNanoseconds())
        if answers[holder].HasField("create_time"):
            return self._replicas.stub(holder)
        if request.create_session:
            # Replicas that start the same session at once must choose alike.
            return self._replicas.stub(random.Random(request.session).choice(sorted(answers)))
        why = max(answer.why_lost for answer in answers.values())
        if why or len(answers) == len(addresses):
            raise session_lost(why)
        raise _Unanswered(session_lost("its executor does not answer"))

    async def _call(
        self,
        attempt: Callable[[], Awaitable[_Response]],
        sender: Sender,
        *,
        is_repeatable: bool = True,
    ) -> _Response:
        """A fresh run leaves no trace, so it is safe to repeat. A session's program is not."""

        async def connected_attempt() -> _Response:
            await self.connect()
            return await attempt()

        def judge(error: Exception) -> Retry | None:
            if not isinstance(error, grpc.aio.AioRpcError):
                return Retry(patience=_PATIENCE_SECONDS) if isinstance(error, _Unanswered) else None
            reason, delay = error_details(error)
            if reason == "QUEUE_FULL":
                return Retry(patience=_QUEUE_SECONDS if sender.is_guest else _PATIENCE_SECONDS)
            is_passing = error.code() in _LOST or delay is not None
            return Retry(patience=_PATIENCE_SECONDS) if is_passing and is_repeatable else None

        try:
            return await _RETRIES.call(connected_attempt, judge)
        except grpc.aio.AioRpcError as error:
            raise self._explain(error) from None
        except _Unanswered as error:
            raise error.verdict from None

    async def _close_channels(self) -> None:
        if self._channel:
            await self._channel.close()
        await self._replicas.close()

    def _explain(self, error: grpc.aio.AioRpcError) -> MathvoteError:
        where, said = f"the executor at {self._address}", str(error.details() or "")
        reason, _ = error_details(error)
        if error.code() is grpc.StatusCode.INVALID_ARGUMENT:
            return BadInput(said)
        if reason == "SESSION_LOST":
            return session_lost(said)
        if error.code() is grpc.StatusCode.PERMISSION_DENIED:
            return executor_unavailable(
                f"{where} says: {said}. Check --executor-cert", permanent=True
            )
        if reason:
            return executor_unavailable(f"{where} says: {said}. Try again, or add executors")
        return self._unreachable(said.rpartition(": ")[2][:100])

    def _unreachable(self, why: str) -> MathvoteError:
        return executor_unavailable(
            f"cannot reach the executor at {self._address} ({why}). Start mathvote-executor there, "
            "or check --executor and its TLS options"
        )


def _options(sender: Sender, seconds: float | None) -> dict[str, Any]:
    return {
        "timeout": _QUEUE_SECONDS + (seconds or DEFAULT_SECONDS),
        "metadata": (("x-request-id", sender.request_id), *traces.headers().items()),
    }
