"""Translates programs and their runs to and from ExecutorService's messages."""

from typing import NamedTuple

from mathvote.domain.program import Program, Run
from mathvote.transport.fields import duration, optional
from mathvote_proto import executor_pb2 as pb

_STATUSES = {each: name.removeprefix("RUN_STATUS_").lower() for name, each in pb.RunStatus.items()}
_KINDS = {each: name.removeprefix("VALUE_KIND_").lower() for name, each in pb.ValueKind.items()}


class Sender(NamedTuple):
    """On whose behalf a program runs.

    Attributes:
        is_guest: The program is a caller's own, and not a tool's. A limit of its that is too high
            is lowered with a notice, and it waits out a full queue.
        call_id: Names the call, so that its processor time can be asked for if it is cancelled.
    """

    tenant: str = ""
    request_id: str = ""
    is_guest: bool = False
    call_id: str = ""


def write_request(program: Program, sender: Sender) -> pb.ExecuteRequest:
    """The request that runs a program."""
    return pb.ExecuteRequest(
        code=program.code,
        stdin=program.stdin,
        timeout=None if program.seconds is None else duration(program.seconds),
        memory_mib=program.memory_mib or 0,
        files=program.files,
        fetch_files=program.fetch_files,
        output_limit=program.output_limit or 0,
        ignore_result=program.ignores_result,
        show_last_expression=program.shows_last_expression,
        session=program.session or "",
        create_session=program.creates_session,
        tenant=sender.tenant,
        lower_limits=sender.is_guest,
        call_id=sender.call_id,
    )


def read_run(response: pb.ExecuteResponse, session: str = "") -> Run:
    """The run that a response tells of. `session` is the one that the request named."""
    has_value = response.HasField("value")
    return Run(
        status=_STATUSES.get(response.status, "error"),
        value=response.value.text if has_value else None,
        kind=_KINDS.get(response.value.kind, "other") if has_value else None,
        stdout=response.stdout,
        stdout_truncated=response.stdout_truncated,
        stderr=response.stderr,
        error=response.error or None,
        seconds=response.wall_time.ToMicroseconds() / 1e6,
        cpu_seconds=response.cpu_time.ToMicroseconds() / 1e6,
        return_code=optional(response, "return_code"),
        exception=response.exception or None,
        exception_message=response.exception_message if response.exception else None,
        result_omitted=response.result_omitted,
        notices=tuple(response.notices),
        files=dict(response.files),
        figures=tuple(response.figures),
        session=session if response.session_kept else None,
        new_session=response.session_created,
    )
