"""Translates between SolverService and the gateway."""

from collections.abc import Awaitable, Callable

from mathvote.domain.errors import MathvoteError
from mathvote.domain.results import Attempt, Solution
from mathvote.gateway.gateway import Gateway
from mathvote.gateway.record import CallerLeft, Record
from mathvote.server.grpc.keys import ARRIVED, headers_of
from mathvote.server.grpc.refusals import Context, refuse
from mathvote.transport import messages
from mathvote_proto import solver_pb2 as pb
from mathvote_proto import solver_pb2_grpc


class Servicer(solver_pb2_grpc.SolverServiceServicer):
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway

    async def Solve(self, request: pb.SolveRequest, context: Context) -> pb.SolveResponse:
        response = pb.SolveResponse()

        async def keep_verdict(event: Attempt | Solution) -> None:
            nonlocal response
            if isinstance(event, Solution):
                response = messages.write_solution(event)

        await self._solve(request, context, keep_verdict)
        return response

    async def StreamSolve(self, request: pb.StreamSolveRequest, context: Context) -> None:  # type: ignore[override]
        # Written rather than yielded, so that a cancellation always lands inside the gateway.
        async def write(event: Attempt | Solution) -> None:
            if isinstance(event, Attempt):
                response = pb.StreamSolveResponse(attempt=messages.write_attempt(event))
            else:
                response = pb.StreamSolveResponse(verdict=messages.write_solution(event))
            try:
                await context.write(response)
            except Exception as error:
                raise CallerLeft if context.done() else error from None

        await self._solve(request, context, write)

    async def GetQuota(self, request: pb.GetQuotaRequest, context: Context) -> pb.GetQuotaResponse:
        try:
            tenant, standing = await self._gateway.quota(_record(context))
        except MathvoteError as error:
            await refuse(context, error)
        return messages.write_quota(tenant.name, tenant.limits.model_dump(), standing._asdict())

    async def _solve(
        self,
        request: pb.SolveRequest | pb.StreamSolveRequest,
        context: Context,
        deliver: Callable[[Attempt | Solution], Awaitable[None]],
    ) -> None:
        record = _record(context)
        choices = {field.name: value for field, value in request.options.ListFields()}
        await context.send_initial_metadata((("x-request-id", record.request_id),))
        try:
            await self._gateway.solve(record, request.question, choices, deliver)
        except MathvoteError as error:
            await refuse(context, error, record.request_id)


def _record(context: Context) -> Record:
    return Record(headers_of(context.invocation_metadata()), ARRIVED.get())
