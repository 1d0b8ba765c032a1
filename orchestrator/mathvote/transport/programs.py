"""Translates programs and their runs to and from SolverService's messages."""

from mathvote.domain.program import Program, Run
from mathvote.transport.fields import duration, optional
from mathvote_proto import solver_pb2 as pb

_RUN_FIELDS = ("status", "stdout", "stdout_truncated", "stderr")
_RUN_DETAILS = ("value", "kind", "error")


def write_program(program: Program) -> pb.RunRequest:
    timeout = None if program.seconds is None else duration(program.seconds)
    return pb.RunRequest(
        code=program.code, stdin=program.stdin, timeout=timeout, memory_mib=program.memory_mib or 0
    )


def write_run(run: Run) -> pb.RunResponse:
    return pb.RunResponse(
        **{name: getattr(run, name) for name in (*_RUN_FIELDS, *_RUN_DETAILS)},
        wall_time=duration(run.seconds),
        cpu_time=duration(run.cpu_seconds),
    )


def read_run(message: pb.RunResponse) -> Run:
    return Run(
        **{name: getattr(message, name) for name in _RUN_FIELDS},
        **{name: optional(message, name) for name in _RUN_DETAILS},
        seconds=message.wall_time.ToMicroseconds() / 1e6,
        cpu_seconds=message.cpu_time.ToMicroseconds() / 1e6,
    )
