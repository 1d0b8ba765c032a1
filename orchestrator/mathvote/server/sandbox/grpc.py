"""The methods of SolverService that run a caller's program."""

from functools import partial

from mathvote.gateway.gateway import Gateway
from mathvote.gateway.sandbox import TenantSandbox
from mathvote.server.grpc.calls import recorded
from mathvote.server.grpc.refusals import Context
from mathvote.transport import programs
from mathvote.transport.messages import to_message
from mathvote_proto import solver_pb2 as pb
from mathvote_proto import solver_pb2_grpc


class SandboxServicer(solver_pb2_grpc.SolverServiceServicer):
    """The part of the servicer that has Run, RunMany and EndSession."""

    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway

    async def Run(self, request: pb.RunRequest, context: Context) -> pb.RunResponse:
        async with recorded(context) as record:
            sandbox = TenantSandbox(self._gateway, record)
            run = await sandbox.run(partial(programs.read_program, request))
        return to_message(run, pb.RunResponse)

    async def RunMany(self, request: pb.RunManyRequest, context: Context) -> pb.RunManyResponse:
        async with recorded(context) as record:
            sandbox = TenantSandbox(self._gateway, record)
            runs = await sandbox.run_many(partial(programs.read_batch, request))
        return pb.RunManyResponse(runs=[to_message(run, pb.RunResponse) for run in runs])

    async def EndSession(
        self, request: pb.EndSessionRequest, context: Context
    ) -> pb.EndSessionResponse:
        async with recorded(context) as record:
            existed = await TenantSandbox(self._gateway, record).end_session(request.session)
        return pb.EndSessionResponse(existed=existed)
