"""Translates between SolverService and the gateway."""

import contextlib
from collections.abc import AsyncIterator
from functools import partial
from typing import Any

from mathvote.domain.errors import MathvoteError
from mathvote.domain.program import Program
from mathvote.domain.results import Attempt
from mathvote.gateway.gateway import Gateway
from mathvote.gateway.record import CallerLeft, Record
from mathvote.server.grpc.keys import ARRIVED, headers_of
from mathvote.server.grpc.refusals import Context, refuse
from mathvote.solver.checking import Submission
from mathvote.transport import messages
from mathvote_proto import solver_pb2 as pb
from mathvote_proto import solver_pb2_grpc


class Servicer(solver_pb2_grpc.SolverServiceServicer):
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway

    async def Solve(self, request: pb.SolveRequest, context: Context) -> pb.SolveResponse:
        async with _call(context) as record:
            solution = await self._gateway.solve(
                record, request.question, _choices(request.options)
            )
        return messages.write_solution(solution)

    async def StreamSolve(self, request: pb.StreamSolveRequest, context: Context) -> None:  # type: ignore[override]
        # Written rather than yielded, so that a cancellation always lands inside the gateway.
        async def write(**event: Any) -> None:
            try:
                await context.write(pb.StreamSolveResponse(**event))
            except Exception as error:
                raise CallerLeft if context.done() else error from None

        async def on_attempt(attempt: Attempt) -> None:
            await write(attempt=messages.write_attempt(attempt))

        with contextlib.suppress(CallerLeft):
            async with _call(context) as record:
                choices = _choices(request.options)
                solution = await self._gateway.solve(record, request.question, choices, on_attempt)
            await write(verdict=messages.write_solution(solution))

    async def Check(self, request: pb.CheckRequest, context: Context) -> pb.CheckResponse:
        submit = partial(Submission.read, request.question, request.answer, request.working)
        async with _call(context) as record:
            check = await self._gateway.check(record, submit, _choices(request.options))
        return messages.write_check(check)

    async def Run(self, request: pb.RunRequest, context: Context) -> pb.RunResponse:
        seconds = request.timeout.ToMicroseconds() / 1e6 if request.HasField("timeout") else None
        submit = partial(Program, request.code, request.stdin, seconds, request.memory_mib or None)
        async with _call(context) as record:
            run = await self._gateway.run(record, submit)
        return messages.write_run(run)

    async def GetQuota(self, request: pb.GetQuotaRequest, context: Context) -> pb.GetQuotaResponse:
        async with _call(context) as record:
            quota = await self._gateway.quota(record)
        return pb.GetQuotaResponse(**quota)


@contextlib.asynccontextmanager
async def _call(context: Context) -> AsyncIterator[Record]:
    record = Record(headers_of(context.invocation_metadata()), ARRIVED.get())
    await context.send_initial_metadata((("x-request-id", record.request_id),))
    try:
        yield record
    except MathvoteError as error:
        await refuse(context, error, record.request_id)


def _choices(options: pb.SolveOptions) -> dict[str, Any]:
    return {field.name: value for field, value in options.ListFields()}
