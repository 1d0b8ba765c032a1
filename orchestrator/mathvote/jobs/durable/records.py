"""What the job store holds, as plain values."""

import secrets
import time
from dataclasses import dataclass, field
from typing import Any, Literal

from mathvote.domain.errors import Unavailable

Ending = Literal["completed", "failed", "expired", "cancelled"]
Status = Literal["validating", "in_progress", "finalizing", "cancelling"] | Ending

OPEN = ("validating", "in_progress")
CLOSING = ("finalizing", "cancelling")


def new_id(prefix: str) -> str:
    """An id that cannot be guessed, and that sorts by the time at which it was made."""
    return f"{prefix}{time.time_ns() // 1_000:014x}{secrets.token_hex(9)}"


def now() -> int:
    """Whole seconds since 1970."""
    return int(time.time())


def not_found(kind: str) -> Unavailable:
    """The error for a file or a batch that is gone, or is another tenant's."""
    return Unavailable(f"there is no such {kind}", reason="NOT_FOUND", permanent=True)


def store_unavailable() -> Unavailable:
    """What a caller is told. The cause can hold the operator's addresses, so it is only logged."""
    message = "the server's store of files and jobs cannot be used now. Try again shortly"
    return Unavailable(message, reason="STORE_UNAVAILABLE", retry_after=2)


@dataclass(frozen=True, kw_only=True)
class File:
    """An upload or a job's output. It is hidden until it `is_whole`."""

    id: str
    tenant: str
    name: str
    purpose: str
    size: int
    created_at: int
    expires_at: int
    is_whole: bool


@dataclass(frozen=True, kw_only=True)
class Job:
    """A file of requests, and how far they have got.

    Attributes:
        key_id: The key that created it. Its rows are charged to that key.
        worksheet: How to read the file, if it is a table of problems and not lines of requests.
        ending: The status that it will end in, once no more rows are to be begun.
        reached: When it reached each status.
        expires_at: When its remaining rows are given up.
        kept_seconds: How long its output files are kept.
        forget_at: When this record is deleted. It is set when the job ends.
        size: What it counts for in the tenant's storage.
        errors: Faults in the file, each with a `code`, a `message` and perhaps a `line`.
        waiting: The `reason` and the `message` of what holds it up now.
        tally: A finished worksheet's rows, by verdict.
    """

    id: str
    tenant: str
    key_id: str
    endpoint: str
    input_file_id: str
    filename: str = ""
    worksheet: dict[str, Any] | None = None
    completion_window: str
    metadata: dict[str, str] | None = None
    status: Status = "validating"
    ending: Ending | None = None
    created_at: int
    reached: dict[str, int] = field(default_factory=dict)
    expires_at: int
    kept_seconds: int
    forget_at: int | None = None
    size: int = 0
    total: int = 0
    completed: int = 0
    failed: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    output_file_id: str | None = None
    error_file_id: str | None = None
    errors: list[dict[str, Any]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    waiting: dict[str, str] | None = None
    tally: dict[str, int] | None = None


@dataclass(frozen=True, kw_only=True)
class Result:
    """How a row ended: with a response, a fault, or a response that reports a fault."""

    status_code: int | None = None
    body: dict[str, Any] | None = None
    fault_code: str | None = None
    fault: str | None = None
    input_tokens: int = 0
    output_tokens: int = 0


@dataclass(frozen=True, kw_only=True)
class Row:
    """One request of a job. `line` is where a person finds it in the file.

    A row that could not be read has its `result` from the start, and no `url`.
    """

    line: int
    custom_id: str | None
    url: str = ""
    body: dict[str, Any] = field(default_factory=dict)
    result: Result | None = None
