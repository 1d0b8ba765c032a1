"""A program to run in the sandbox, the limits on it, and how it ended."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Protocol

from pydantic import BeforeValidator, PlainSerializer

from mathvote.domain.errors import BadInput, Unavailable
from mathvote.domain.serialised import Serialised

MAX_CODE = 2**20
# Of a request's inputs and files together. It leaves a contest's 16 MiB room for line ends.
MAX_INPUT = 17 * 2**20
MAX_INPUTS = 1_000
MAX_SECONDS, MAX_MEMORY_MIB = 86_400, 2**20
DEFAULT_SECONDS = 5.0
# What a model, or a person at a terminal, can be expected to read of a program's output.
SHORT_OUTPUT = 64 * 1024
NEW_SESSION = "new"
_LONGEST_SESSION = 128

# Bytes, which JSON holds in base64. pydantic's own uses an alphabet that few decoders expect.
_Content = Annotated[
    bytes,
    BeforeValidator(lambda given: base64.b64decode(given) if isinstance(given, str) else given),
    PlainSerializer(lambda content: base64.b64encode(content).decode(), str, when_used="json"),
]


@dataclass(frozen=True)
class Program:
    """Python source with its input and limits. Raises BadInput if a part is unusable.

    Attributes:
        seconds, memory_mib, output_limit: None leaves a limit to the executor.
        files: What its working folder starts with, by relative name.
        fetch_files: The names of the files to bring back from that folder.
        session: NEW_SESSION, or the session of an earlier run.
        creates_session: If that session is missing, start one under its name, and say so.
        ignores_result: The variable `result` is of no interest.
        shows_last_expression: Print the value of a last expression, as a notebook does.
    """

    code: str
    stdin: str = ""
    seconds: float | None = None
    memory_mib: int | None = None
    files: Mapping[str, bytes] = field(default_factory=dict, kw_only=True)
    fetch_files: Sequence[str] = field(default=(), kw_only=True)
    output_limit: int | None = field(default=None, kw_only=True)
    session: str | None = field(default=None, kw_only=True)
    creates_session: bool = field(default=False, kw_only=True)
    ignores_result: bool = field(default=False, kw_only=True)
    shows_last_expression: bool = field(default=False, kw_only=True)

    def __post_init__(self) -> None:
        _check_size("the program", _size("program", self.code), MAX_CODE)
        if isinstance(self.fetch_files, str):
            raise BadInput("fetch_files must be a list of names")
        for name in (*self.files, *self.fetch_files):
            _size("name of a file", name)
        if not all(isinstance(content, bytes) for content in self.files.values()):
            raise BadInput("the content of a file must be bytes")
        _check_size("the input", self.input_size, MAX_INPUT)
        if self.seconds is not None and not 0.001 <= self.seconds <= MAX_SECONDS:
            raise BadInput(f"the time limit must be from 0.001 to {MAX_SECONDS:,} seconds")
        if self.memory_mib is not None and not 1 <= self.memory_mib <= MAX_MEMORY_MIB:
            raise BadInput(f"the memory limit must be from 1 to {MAX_MEMORY_MIB:,} MiB")
        if self.output_limit is not None and not 1 <= self.output_limit <= MAX_INPUT:
            raise BadInput(f"the limit on output must be from 1 to {MAX_INPUT:,} bytes")
        if self.session is not None:
            check_session(self.session)

    @property
    def input_size(self) -> int:
        """The bytes of its standard input and its files."""
        return _size("input", self.stdin) + sum(map(len, self.files.values()))


@dataclass(frozen=True)
class Batch:
    """One program to run on each of many inputs. Raises BadInput if a part is unusable."""

    program: Program
    inputs: Sequence[str]
    stop_at_failure: bool = False

    def __post_init__(self) -> None:
        if isinstance(self.inputs, str) or not 1 <= len(self.inputs) <= MAX_INPUTS:
            raise BadInput(f"give a list of 1 to {MAX_INPUTS:,} inputs")
        if self.program.session or self.program.stdin:
            raise BadInput("a program on many inputs has no session and no input of its own")
        size = sum(_size("input", each) for each in self.inputs)
        _check_size("the input", size + self.program.input_size, MAX_INPUT)


@dataclass(frozen=True, kw_only=True)
class Run(Serialised):
    """How a program ended in the sandbox."""

    status: str
    """`ok` or `no_result`, with the exit status 0; or `error`, `time_limit` or `memory_limit`."""
    value: str | None = None
    """The variable `result` as text, if the status is `ok`."""
    kind: str | None = None
    """`integer`, `fraction`, `float`, `boolean`, `string` or `other`, beside `value`."""
    stdout: str = ""
    """Standard output, also after a failure."""
    stdout_truncated: bool = False
    """Whether the program printed more than `stdout` holds."""
    stderr: str = ""
    """Standard error, with any traceback."""
    error: str | None = None
    """What went wrong, in a line for people to read."""
    seconds: float = field(default=0.0, compare=False)
    """How long it ran."""
    cpu_seconds: float = field(default=0.0, compare=False)
    """The processor time that it used."""
    return_code: int | None = None
    """The exit status as CPython gives it, or minus a fatal signal. None at the time limit."""
    exception: str | None = None
    """The name of the exception that ended it, such as `ZeroDivisionError`."""
    exception_message: str | None = None
    """That exception's message."""
    result_omitted: bool = False
    """Whether `result` was set, but its text passes 64 KiB or could not be made."""
    notices: tuple[str, ...] = ()
    """What differed from the request, such as a limit that was lowered."""
    files: dict[str, _Content] = field(default_factory=dict, repr=False, hash=False)
    """Those of `fetch_files` that exist. JSON has them in base64."""
    figures: tuple[_Content, ...] = field(default=(), repr=False)
    """The matplotlib figures that it showed or left open, as PNG. JSON has them in base64."""
    session: str | None = None
    """The session to name next time. None without one, or if this program ended it."""
    new_session: bool = False
    """Whether this program was the first of its session."""

    @property
    def succeeded(self) -> bool:
        """Whether it ended with the exit status 0, and all of its output is here."""
        return self.return_code == 0 and not self.stdout_truncated


class Sandbox(Protocol):
    """Where a caller's own programs run. Each method raises MathvoteError if they cannot."""

    async def run(self, program: Program) -> Run:
        """Runs one program."""

    async def run_many(self, batch: Batch) -> list[Run]:
        """Runs one program on many inputs, and returns the runs in their order."""

    async def end_session(self, session: str) -> bool:
        """Ends a session, and says whether it still existed."""


def check_session(session: str) -> None:
    """Raises BadInput if no session can have this name."""
    if not 0 < _size("session", session) <= _LONGEST_SESSION:
        raise BadInput(f"a session's name has from 1 to {_LONGEST_SESSION} bytes")


def session_lost(why: str) -> Unavailable:
    """The error for a session that no longer exists. `why` may be empty."""
    why = why or "it was idle for too long, its executor stopped, or it never existed"
    message = f"the session and its variables are gone: {why}. Start a new session"
    return Unavailable(message, reason="SESSION_LOST", permanent=True)


def _size(what: str, text: str) -> int:
    try:
        return len(text) if str.isascii(text) else len(text.encode())
    except (TypeError, UnicodeError):
        raise BadInput(f"the {what} must be text, in valid Unicode") from None


def _check_size(what: str, size: int, most: int) -> None:
    if size > most:
        raise BadInput(f"{what} has {size:,} bytes, and the limit is {most:,}")
