"""A program to run in the sandbox, and the limits on it."""

from dataclasses import dataclass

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
