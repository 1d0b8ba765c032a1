"""Translates between SolverService and the gateway."""

import contextlib
from functools import partial
from typing import Any

from mathvote.checking.check import Submission
from mathvote.domain.results import Attempt
from mathvote.gateway.record import CallerLeft
from mathvote.server.grpc.calls import recorded
from mathvote.server.grpc.refusals import Context
from mathvote.server.sandbox.grpc import SandboxServicer
from mathvote.transport.messages import to_message
from mathvote_proto import solver_pb2 as pb


class Servicer(SandboxServicer):
    async def Solve(self, request: pb.SolveRequest, context: Context) -> pb.SolveResponse:
        async with recorded(context) as record:
            solution = await self._gateway.solve(
                record, request.question, _choices(request.options)
            )
        return to_message(solution, pb.SolveResponse)

    async def StreamSolve(self, request: pb.StreamSolveRequest, context: Context) -> None:  # type: ignore[override]
        # Written rather than yielded, so that a cancellation always lands inside the gateway.
        async def write(**event: Any) -> None:
            try:
                await context.write(pb.StreamSolveResponse(**event))
            except Exception as error:
                raise CallerLeft if context.done() else error from None

        async def on_attempt(attempt: Attempt) -> None:
            await write(attempt=to_message(attempt, pb.Attempt))

        with contextlib.suppress(CallerLeft):
            async with recorded(context) as record:
                choices = _choices(request.options)
                solution = await self._gateway.solve(record, request.question, choices, on_attempt)
            await write(verdict=to_message(solution, pb.SolveResponse))

    async def Check(self, request: pb.CheckRequest, context: Context) -> pb.CheckResponse:
        submit = partial(
            Submission.read, request.question, request.answer, request.working, request.hint
        )
        async with recorded(context) as record:
            check = await self._gateway.check(record, submit, _choices(request.options))
        return to_message(check, pb.CheckResponse)

    async def Grade(self, request: pb.GradeRequest, context: Context) -> pb.GradeResponse:
        async with recorded(context) as record:
            grade = await self._gateway.grade(
                record, request.answer, request.key, request.question or None
            )
        return to_message(grade, pb.GradeResponse)

    async def GetQuota(self, request: pb.GetQuotaRequest, context: Context) -> pb.GetQuotaResponse:
        async with recorded(context) as record:
            quota = await self._gateway.quota(record)
        return pb.GetQuotaResponse(**quota)


def _choices(options: pb.SolveOptions) -> dict[str, Any]:
    return {field.name: value for field, value in options.ListFields()}
