"""Translates programs to and from SolverService's requests."""

from mathvote.domain.program import Batch, Program
from mathvote.transport.fields import duration
from mathvote_proto import solver_pb2 as pb


def write_program(program: Program) -> pb.RunRequest:
    """The request that runs a program."""
    return pb.RunRequest(
        code=program.code,
        stdin=program.stdin,
        timeout=None if program.seconds is None else duration(program.seconds),
        memory_mib=program.memory_mib or 0,
        files=program.files,
        fetch_files=program.fetch_files,
        session=program.session or "",
        output_limit=program.output_limit or 0,
    )


def read_program(request: pb.RunRequest) -> Program:
    """The program of a request. Raises BadInput if it is unusable."""
    timeout = request.timeout
    return Program(
        request.code,
        request.stdin,
        timeout.seconds + timeout.nanos / 1e9 if request.HasField("timeout") else None,
        request.memory_mib or None,
        files=dict(request.files),
        fetch_files=tuple(request.fetch_files),
        session=request.session or None,
        output_limit=request.output_limit or None,
    )


def write_batch(batch: Batch) -> pb.RunManyRequest:
    """The request that runs a program on many inputs."""
    return pb.RunManyRequest(
        program=write_program(batch.program),
        inputs=batch.inputs,
        stop_at_failure=batch.stop_at_failure,
    )


def read_batch(request: pb.RunManyRequest) -> Batch:
    """The batch of a request. Raises BadInput if it is unusable."""
    return Batch(read_program(request.program), request.inputs, request.stop_at_failure)
