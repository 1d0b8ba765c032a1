"""The methods of SolverService that run a caller's program."""

from functools import partial

from mathvote.domain.program import Program
from mathvote.gateway.gateway import Gateway
from mathvote.server.grpc.calls import recorded
from mathvote.server.grpc.refusals import Context
from mathvote.transport import programs
from mathvote_proto import solver_pb2 as pb
from mathvote_proto import solver_pb2_grpc


class SandboxServicer(solver_pb2_grpc.SolverServiceServicer):
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway

    async def Run(self, request: pb.RunRequest, context: Context) -> pb.RunResponse:
        seconds = request.timeout.ToMicroseconds() / 1e6 if request.HasField("timeout") else None
        submit = partial(Program, request.code, request.stdin, seconds, request.memory_mib or None)
        async with recorded(context) as record:
            run = await self._gateway.run(record, submit)
        return programs.write_run(run)
