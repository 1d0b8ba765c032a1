"""A job, how it ended, and the ways in which it can fail to run at all."""

from dataclasses import dataclass

MIB = 1024 * 1024
DEFAULT_SECONDS = 5.0
DEFAULT_MEMORY_MIB = 256


@dataclass(frozen=True)
class Job:
    code: str
    seconds: float = DEFAULT_SECONDS
    memory_mib: int = DEFAULT_MEMORY_MIB
    stdin: bytes = b""


@dataclass(frozen=True)
class Outcome:
    status: str
    kind: str
    value: str
    error: str
    stdout: str
    stdout_truncated: bool
    stderr: str
    seconds: float
    cpu_seconds: float


class SandboxUnavailable(Exception):
    """The program did not get a fair run, through no fault of its own."""


class QueueFull(Exception):
    """The tenant has used up its share of the queue."""


class CannotStart(Exception):
    """The executor cannot serve safely. The message says why, and what to do."""
