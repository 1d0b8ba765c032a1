"""Calls SolverService, and turns its errors into ours."""

import asyncio
from collections.abc import AsyncGenerator, Mapping
from typing import Any

import grpc

from mathvote.answers.question import check_question
from mathvote.checking.check import Submission
from mathvote.domain.errors import BadInput, MathvoteError, Unavailable
from mathvote.domain.program import Program, Run
from mathvote.domain.results import Attempt, Check, Solution
from mathvote.domain.settings import NONE, Settings, for_one_call
from mathvote.system import addresses
from mathvote.transport import messages, programs
from mathvote.transport.channels import Channel, TlsFiles, error_details
from mathvote_proto import solver_pb2 as pb
from mathvote_proto.solver_pb2_grpc import SolverServiceStub

# A replica that is stopping may drop a call before it starts on it.
_DROPPED = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED)
_PAUSES = (0.05, 0.3, 1.0)


class Connection:
    """`options` holds the settings that the user chose. The others are left to the server."""

    def __init__(self, settings: Settings) -> None:
        if settings.server is None:
            raise BadInput("no server is set. Give its HOST:PORT, or set MATHVOTE_SERVER")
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
        for pause in (*_PAUSES, None):
            stub = SolverServiceStub(self._channel.get())
            call = stub.StreamSolve(request, metadata=self._metadata, timeout=self._timeout)
            begun = False
            try:
                async for event in call:
                    begun = True
                    if event.HasField("verdict"):
                        yield self._as_required(messages.read_solution(event.verdict), options)
                    elif event.HasField("attempt"):
                        yield messages.read_attempt(event.attempt)
                return
            except grpc.aio.AioRpcError as error:
                if begun or pause is None or not _was_dropped(error):
                    raise self._explain(error) from None
            finally:
                call.cancel()
            await asyncio.sleep(pause)

    async def check(self, submission: Submission, changes: Mapping[str, Any]) -> Check:
        request = pb.CheckRequest(
            question=submission.question,
            answer=submission.written,
            working="\n".join(submission.lines),
            options=self._options_with(changes),
        )
        return messages.read_check(await self._call("Check", request))

    async def run(self, program: Program) -> Run:
        return programs.read_run(await self._call("Run", programs.write_program(program)))

    async def _call(self, name: str, request: object) -> Any:
        pauses = iter(_PAUSES)
        while True:
            method, pause = (
                getattr(SolverServiceStub(self._channel.get()), name),
                next(pauses, None),
            )
            try:
                return await method(request, metadata=self._metadata, timeout=self._timeout)
            except grpc.aio.AioRpcError as error:
                if pause is None or not _was_dropped(error):
                    raise self._explain(error) from None
                await asyncio.sleep(pause)

    def _options_with(self, changes: Mapping[str, Any]) -> pb.SolveOptions:
        chosen = _options_of(for_one_call(self._settings, changes)) if changes else self.options
        return pb.SolveOptions(**chosen)

    def _as_required(self, solution: Solution, options: pb.SolveOptions) -> Solution:
        """An older server ignores an option that it does not know."""
        if options.min_confidence and solution.confidence is None:
            raise BadInput(f"{self._server} is too old to give a confidence. Upgrade it")
        return solution

    async def quota(self) -> dict[str, Any] | None:
        """What is left of the caller's limits. None if the server is too old to tell."""
        stub = SolverServiceStub(self._channel.get())
        try:
            asking = stub.GetQuota(
                pb.GetQuotaRequest(), metadata=self._metadata, timeout=self._timeout
            )
            return messages.read_quota(await asking)
        except grpc.aio.AioRpcError as error:
            if error.code() is not grpc.StatusCode.UNIMPLEMENTED:
                raise self._explain(error) from None
            return None

    async def check_access(self) -> None:
        """Raises unless the server lets this caller in."""
        if await self.quota() is not None:
            return
        # An empty question costs nothing, and is refused only after the key passes.
        stub = SolverServiceStub(self._channel.get())
        try:
            await stub.Solve(pb.SolveRequest(), metadata=self._metadata, timeout=self._timeout)
        except grpc.aio.AioRpcError as error:
            if error.code() is not grpc.StatusCode.INVALID_ARGUMENT:
                raise self._explain(error) from None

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
        if error.code() is grpc.StatusCode.UNIMPLEMENTED:
            said = f"{self._server} is too old for this. Upgrade it"
            return Unavailable(said, reason="SERVER_UNAVAILABLE", permanent=True)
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
    chosen = settings.model_fields_set & set(pb.SolveOptions.DESCRIPTOR.fields_by_name)
    return {name: getattr(settings, name) for name in sorted(chosen)}


def _was_dropped(error: grpc.aio.AioRpcError) -> bool:
    return error.code() in _DROPPED and not error_details(error)[0]
