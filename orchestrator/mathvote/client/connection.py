"""Calls SolverService, and turns its errors into ours."""

import asyncio
from collections.abc import AsyncGenerator, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import grpc

from mathvote.answers.question import check_question
from mathvote.checking.check import Submission
from mathvote.domain.errors import BadInput, MathvoteError, Unavailable
from mathvote.domain.options import NONE, Options
from mathvote.domain.results import Attempt, Check, Grade, Solution
from mathvote.domain.settings import Settings, for_one_call
from mathvote.system import addresses
from mathvote.system.retries import Retry, RetryPolicy
from mathvote.transport import messages
from mathvote.transport.channels import Channel, TlsFiles, error_details
from mathvote_proto import solver_pb2 as pb
from mathvote_proto.solver_pb2_grpc import SolverServiceStub

# A replica that is stopping may drop a call before it starts on it.
_DROPPED = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED)
_RETRIES = RetryPolicy(tries=4, first_pause=0.25)


class Connection:
    """A connection to a server. `options` holds those that the user chose. No other is sent."""

    def __init__(self, settings: Settings) -> None:
        if settings.server is None:
            raise BadInput("no server is set. Give its HOST:PORT, or set MATHVOTE_SERVER")
        if "://" in settings.server:
            raise BadInput(
                "the server is a URL, which serves only --file and `mathvote jobs`. "
                "Give its gRPC port as HOST:PORT"
            )
        self._server, self._timeout = settings.server, settings.request_timeout
        unencrypted = settings.server_insecure or addresses.is_loopback(self._server)
        tls = TlsFiles(settings.server_ca) if settings.server_ca or not unencrypted else None
        self._channel = Channel(self._server, tls)
        key = settings.api_key and settings.api_key.get_secret_value()
        self._metadata = (("authorization", f"Bearer {key}"),) if key else ()
        self._settings, self.options = settings, _options_of(settings)

    async def stream(
        self, question: str, changes: Mapping[str, Any]
    ) -> AsyncGenerator[Attempt | Solution]:
        options = self._options_with(changes)
        request = pb.StreamSolveRequest(question=check_question(question), options=options)

        async def begin() -> tuple[Any, Any]:
            call = self._start("StreamSolve", request)
            try:
                return call, await call.read()
            except asyncio.CancelledError:
                call.cancel()
                raise

        with self._explaining():
            call, event = await _RETRIES.call(begin, _retry_if_dropped)
            try:
                while event is not grpc.aio.EOF:
                    if event.HasField("verdict"):
                        yield messages.from_message(event.verdict, Solution)
                    elif event.HasField("attempt"):
                        yield messages.from_message(event.attempt, Attempt)
                    event = await call.read()
            finally:
                call.cancel()

    async def check(self, submission: Submission, changes: Mapping[str, Any]) -> Check:
        request = pb.CheckRequest(
            question=submission.question,
            answer=submission.written,
            working="\n".join(submission.lines),
            hint=submission.hint,
            options=self._options_with(changes),
        )
        check = messages.from_message(await self.call("Check", request), Check)
        if submission.hint and check.hint is None:
            raise BadInput(f"{self._server} gave the answer in place of a hint. Upgrade it")
        return check

    async def grade(self, answer: str, key: str, question: str | None) -> Grade:
        request = pb.GradeRequest(answer=answer, key=key, question=question or "")
        return messages.from_message(await self.call("Grade", request), Grade)

    async def call(self, name: str, request: object, *, repeatable: bool = True) -> Any:
        """Makes one unary call. If it is `repeatable`, again when a replica drops it."""
        with self._explaining():
            if not repeatable:
                return await self._start(name, request)
            return await _RETRIES.call(lambda: self._start(name, request), _retry_if_dropped)

    def _start(self, name: str, request: object) -> Any:
        method = getattr(SolverServiceStub(self._channel.get()), name)
        return method(request, metadata=self._metadata, timeout=self._timeout)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except grpc.aio.AioRpcError as error:
            raise self._explain(error) from None

    def _options_with(self, changes: Mapping[str, Any]) -> pb.SolveOptions:
        chosen = _options_of(for_one_call(self._settings, changes)) if changes else self.options
        return pb.SolveOptions(**chosen)

    async def quota(self) -> dict[str, Any]:
        """What is left of the caller's limits. Raises unless the server lets this caller in."""
        return messages.read_quota(await self.call("GetQuota", pb.GetQuotaRequest()))

    async def close(self) -> None:
        await self._channel.close()

    def _explain(self, error: grpc.aio.AioRpcError) -> MathvoteError:
        reason, wait = error_details(error)
        said = str(error.details())
        if reason == "INVALID_REQUEST":
            return BadInput(said)
        if reason == "API_KEY_INVALID":
            why = f" ({said})" * ("expired" in said)
            said = f"{self._server} refused the API key{why}. Set MATHVOTE_API_KEY to a valid one"
        if reason:
            permanent = reason == "TOKEN_LIMIT" or (wait is None and reason != "INTERNAL")
            return Unavailable(said, reason=reason, permanent=permanent, retry_after=wait)
        if error.code() is grpc.StatusCode.DEADLINE_EXCEEDED:
            said = f"{self._server} did not answer in {self._timeout:g} s. Raise --request-timeout"
        else:
            said = (
                f"cannot use the server at {self._server} ({said.rpartition(': ')[2][:100]}). "
                "Start `mathvote serve` there, or check --server and --server-ca"
            )
        return Unavailable(said, reason="SERVER_UNAVAILABLE")


def _options_of(settings: Settings) -> dict[str, Any]:
    if settings.profile not in (None, NONE):
        raise BadInput("with a server, its operator chooses the profile. Leave out --profile")
    if settings.prompts or not all(isinstance(tool, str) for tool in settings.tools):
        raise BadInput("with a server, its operator chooses the prompts and the tools' code")
    chosen = settings.model_fields_set & Options.model_fields.keys()
    return {name: getattr(settings, name) for name in sorted(chosen)}


def _retry_if_dropped(error: BaseException) -> Retry | None:
    if isinstance(error, grpc.aio.AioRpcError) and error.code() in _DROPPED:
        reason, _ = error_details(error)
        return None if reason else Retry()
    return None
