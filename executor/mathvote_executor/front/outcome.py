"""A job, how it ended, and the ways in which it can fail to run at all."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from mathvote_executor.run.wire import DATA_LIMIT

DEFAULT_SECONDS = 5.0
DEFAULT_MEMORY_MIB = 256


@dataclass(frozen=True)
class Job:
    """One program with its input, files and limits. executor.proto describes the fields."""

    code: bytes
    seconds: float = DEFAULT_SECONDS
    memory_mib: int = DEFAULT_MEMORY_MIB
    stdin: bytes = b""
    files: Mapping[str, bytes] = field(default_factory=dict)
    fetch_files: Sequence[str] = ()
    output_limit: int = DATA_LIMIT
    wants_result: bool = True
    shows_last_expression: bool = False

    @property
    def size(self) -> int:
        """The bytes that it holds while it waits."""
        names = (*self.files, *self.fetch_files)
        return sum(map(len, (self.code, self.stdin, *self.files.values(), *names)))


@dataclass
class Outcome:
    """How a job ended. executor.proto describes the fields."""

    status: str
    return_code: int | None = None
    kind: str = ""
    value: str = ""
    exception: str = ""
    exception_message: str = ""
    error: str = ""
    stdout: bytes = b""
    stdout_truncated: bool = False
    stderr: bytes = b""
    files: dict[str, bytes] = field(default_factory=dict)
    figures: list[bytes] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    session_created: bool = False
    session_kept: bool = False

    @property
    def size(self) -> int:
        """The bytes of output that it holds."""
        texts = (self.value, self.exception, self.exception_message, self.error, *self.notices)
        parts = (self.stdout, self.stderr, *self.files.values(), *self.figures)
        return sum(map(len, parts)) + len("".join((*texts, *self.files)).encode())


@dataclass
class Meter:
    """The processor time of one call's runs, which is known even if the call is cancelled."""

    cpu_seconds: float = 0.0


class InvalidJob(Exception):
    """The request cannot be run as it stands. The message says why."""


class SandboxUnavailable(Exception):
    """The program did not get a fair run, through no fault of its own."""


class QueueFull(Exception):
    """The tenant has used up its share of the queue."""


class SessionLost(Exception):
    """The session is not here. The message says why, if that is known."""


class CannotStart(Exception):
    """The executor cannot serve safely. The message says why, and what to do."""
