"""A program to run in the sandbox, the limits on it, and how it ended."""

from dataclasses import dataclass, field

from mathvote.domain.errors import BadInput

MAX_CODE, MAX_STDIN = 64 * 1024, 256 * 1024
DEFAULT_SECONDS = 5.0
_MOST_SECONDS, _MOST_MIB = 86_400, 2**20


@dataclass(frozen=True)
class Program:
    """None leaves a limit to the executor. Raises BadInput if a part is unusable."""

    code: str
    stdin: str = ""
    seconds: float | None = None
    memory_mib: int | None = None

    def __post_init__(self) -> None:
        for name, text, most in (
            ("program", self.code, MAX_CODE),
            ("input", self.stdin, MAX_STDIN),
        ):
            try:
                size = len(text.encode())
            except (AttributeError, UnicodeError):
                raise BadInput(f"the {name} must be text, in valid Unicode") from None
            if size > most:
                raise BadInput(f"the {name} has {size:,} bytes, and the limit is {most:,}")
        if self.seconds is not None and not 0.001 <= self.seconds <= _MOST_SECONDS:
            raise BadInput(f"the time limit must be from 0.001 to {_MOST_SECONDS:,} seconds")
        if self.memory_mib is not None and not 1 <= self.memory_mib <= _MOST_MIB:
            raise BadInput(f"the memory limit must be from 1 to {_MOST_MIB:,} MiB")


@dataclass(frozen=True, kw_only=True)
class Run:
    """How a program ended in the sandbox.

    Attributes:
        status: "ok", "no_result", "error", "time_limit" or "memory_limit".
        value: The variable `result` as text, if the status is "ok".
        kind: "integer", "fraction", "float", "boolean", "string" or "other", beside `value`.
        seconds, cpu_seconds: How long it ran, and the processor time that it used.
    """

    status: str
    value: str | None = None
    kind: str | None = None
    stdout: str = ""
    stdout_truncated: bool = False
    stderr: str = ""
    error: str | None = None
    seconds: float = field(default=0.0, compare=False)
    cpu_seconds: float = field(default=0.0, compare=False)
