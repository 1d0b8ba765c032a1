"""Translates ExecutorService's requests into jobs, and outcomes into its responses."""

from collections.abc import Sequence
from dataclasses import dataclass

from google.protobuf.duration_pb2 import Duration

from mathvote_executor.front.outcome import (
    DEFAULT_MEMORY_MIB,
    DEFAULT_SECONDS,
    InvalidJob,
    Job,
    Outcome,
)
from mathvote_executor.front.scratch import check_name
from mathvote_executor.run import wire
from mathvote_proto import executor_pb2 as pb

NAME_LIMIT = 128

_STATUSES = {name.removeprefix("RUN_STATUS_").lower(): each for name, each in pb.RunStatus.items()}
_KINDS = {name.removeprefix("VALUE_KIND_").lower(): each for name, each in pb.ValueKind.items()}


@dataclass(frozen=True)
class Offer:
    """The most that this executor grants a job."""

    seconds: float
    memory_mib: int
    has_scratch: bool

    def read_job(
        self, request: pb.ExecuteRequest, inputs: Sequence[bytes] = ()
    ) -> tuple[Job, list[str]]:
        """The job, and a notice for each limit that was lowered. Raises InvalidJob."""
        seconds, notices = min(DEFAULT_SECONDS, self.seconds), []
        if request.HasField("timeout"):
            seconds = request.timeout.seconds + request.timeout.nanos / 1e9
        memory_mib = request.memory_mib or min(DEFAULT_MEMORY_MIB, self.memory_mib)
        if request.lower_limits and seconds > self.seconds:
            notices.append(f"the time limit was lowered from {seconds:g} to {self.seconds:g} s")
            seconds = self.seconds
        if request.lower_limits and memory_mib > self.memory_mib:
            notices.append(
                f"the memory limit was lowered from {memory_mib} to {self.memory_mib} MiB"
            )
            memory_mib = self.memory_mib
        job = Job(
            code=request.code.encode(),
            seconds=seconds,
            memory_mib=memory_mib,
            stdin=request.stdin.encode(),
            files=dict(request.files),
            fetch_files=tuple(request.fetch_files),
            output_limit=min(request.output_limit or wire.DATA_LIMIT, wire.DATA_LIMIT),
            wants_result=not request.ignore_result,
            shows_last_expression=request.show_last_expression,
        )
        for name in (request.tenant, request.session, request.call_id):
            if len(name.encode()) > NAME_LIMIT:
                raise InvalidJob(
                    f"a tenant, session or call is named in at most {NAME_LIMIT} bytes"
                )
        self._check(job, inputs)
        return job, notices

    def _check(self, job: Job, inputs: Sequence[bytes]) -> None:
        size = sum(map(len, (job.stdin, *inputs, *job.files.values())))
        if size > wire.DATA_LIMIT:
            raise InvalidJob(f"the input has {size} bytes, and the limit is {wire.DATA_LIMIT}")
        if (size := len(job.code)) > wire.CODE_LIMIT:
            raise InvalidJob(f"the program has {size} bytes, and the limit is {wire.CODE_LIMIT}")
        if not 0 < job.seconds <= self.seconds:
            raise InvalidJob(f"the time limit must be above 0 and at most {self.seconds:g} s")
        if job.memory_mib > self.memory_mib:
            raise InvalidJob(f"the memory limit must be at most {self.memory_mib} MiB")
        if (job.files or job.fetch_files) and not self.has_scratch:
            raise InvalidJob("this executor has no scratch folder, so it takes and gives no files")
        for names in (job.files, job.fetch_files):
            if sum(1 + name.count("/") for name in names) > 4 * wire.SCRATCH_ENTRIES or (
                len(names) > wire.SCRATCH_ENTRIES
            ):
                raise InvalidJob(f"a request names at most {wire.SCRATCH_ENTRIES:,} files")
            for name in names:
                check_name(name)


def duration(seconds: float) -> Duration:
    """Seconds as a message."""
    whole, nanos = divmod(int(seconds * 1e9), 10**9)
    return Duration(seconds=whole, nanos=nanos)


def write_outcome(outcome: Outcome, notices: list[str]) -> pb.ExecuteResponse:
    """The response, with `notices` about the request before those about the run."""
    response = pb.ExecuteResponse(
        status=_STATUSES[outcome.status],
        stdout=outcome.stdout.decode(),
        stdout_truncated=outcome.stdout_truncated,
        stderr=outcome.stderr.decode(),
        error=outcome.error,
        return_code=outcome.return_code,
        exception=outcome.exception,
        exception_message=outcome.exception_message,
        result_omitted=outcome.kind == wire.OMITTED,
        notices=notices + outcome.notices,
        files=outcome.files,
        figures=outcome.figures,
        session_created=outcome.session_created,
        session_kept=outcome.session_kept,
        wall_time=duration(outcome.seconds),
        cpu_time=duration(outcome.cpu_seconds),
    )
    if outcome.status == "ok":
        response.value.kind, response.value.text = _KINDS[outcome.kind], outcome.value
    return response
