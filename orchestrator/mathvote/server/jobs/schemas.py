"""The JSON of files and batches: OpenAI's, with a few fields of ours beside it."""

from typing import Annotated, Any, Literal

import pydantic
from pydantic import Field

from mathvote.jobs.durable.records import File, Job
from mathvote.server.schemas import Options, RequestBody

HOUR, DAY = 3_600, 86_400

Endpoint = Literal["/v1/chat/completions", "/v1/responses", "/v1/solve", "/v1/check", "/v1/grade"]
Name = Annotated[str, Field(max_length=200)]

_TIMES = ("in_progress", "finalizing", "completed", "failed", "expired", "cancelling", "cancelled")


class Expiry(RequestBody):
    """When a file is deleted. The server's own retention time holds if it is shorter."""

    anchor: Literal["created_at"] = "created_at"
    seconds: int = Field(ge=HOUR, le=30 * DAY)


class Worksheet(RequestBody):
    """How to read a table of problems. Each field is the flag of `mathvote solve --file`."""

    expected: Name | None = None
    working: Name | None = None
    question_column: Name | None = None
    sheets: list[Name] = Field(default=[], max_length=50, fail_fast=True)
    encoding: Name | None = None
    decimal: Name | None = None
    key_form: Name | None = None
    limit: int | None = Field(default=None, ge=1, le=10**9)
    output_suffix: Annotated[str, Field(pattern=r"^\.[a-z]{1,8}$")] | None = Field(
        default=None, description="The output's format, such as .xlsx. Default: the input's."
    )
    options: Options = Options()


class BatchRequest(RequestBody):
    """A batch to create."""

    input_file_id: Name
    endpoint: Endpoint
    completion_window: str = Field(
        default="24h",
        pattern=r"^(?:[1-9]\d?h|(?:[1-9]|[12]\d|30)d)$",
        description="When the rows that are left are given up: in hours, or in up to 30 days.",
        examples=["24h", "7d"],
    )
    metadata: (
        Annotated[
            dict[Annotated[str, Field(max_length=64)], Annotated[str, Field(max_length=512)]],
            Field(max_length=16),
        ]
        | None
    ) = None
    output_expires_after: Expiry | None = None
    worksheet: Worksheet | None = Field(
        default=None,
        description="The file is a table of problems. A workbook, CSV or TSV always is.",
    )

    @pydantic.field_validator("metadata", mode="before")
    @classmethod
    def _refuse_many_at_once(cls, pairs: object) -> object:
        if isinstance(pairs, dict) and len(pairs) > 16:
            raise ValueError("it can have at most 16 keys")
        return pairs

    @property
    def window_seconds(self) -> int:
        count, unit = self.completion_window[:-1], self.completion_window[-1]
        return int(count) * (HOUR if unit == "h" else DAY)


def file_object(file: File) -> dict[str, Any]:
    """OpenAI's File."""
    return {
        "id": file.id,
        "object": "file",
        "bytes": file.size,
        "created_at": file.created_at,
        "expires_at": file.expires_at,
        "filename": file.name,
        "purpose": file.purpose,
        "status": "processed",
    }


def batch_object(job: Job) -> dict[str, Any]:
    """OpenAI's Batch. The fields from `filename` on are ours."""
    errors = [{"line": None, "param": None, **error} for error in job.errors]
    return {
        "id": job.id,
        "object": "batch",
        "endpoint": job.endpoint,
        "status": job.status,
        "input_file_id": job.input_file_id,
        "output_file_id": job.output_file_id,
        "error_file_id": job.error_file_id,
        "errors": {"object": "list", "data": errors} if errors else None,
        "completion_window": job.completion_window,
        "created_at": job.created_at,
        "expires_at": job.expires_at,
        **{f"{status}_at": job.reached.get(status) for status in _TIMES},
        "request_counts": {"total": job.total, "completed": job.completed, "failed": job.failed},
        "usage": {
            "input_tokens": job.input_tokens,
            "input_tokens_details": {"cached_tokens": 0},
            "output_tokens": job.output_tokens,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": job.input_tokens + job.output_tokens,
        },
        "metadata": job.metadata,
        "filename": job.filename,
        "worksheet": job.worksheet,
        "warnings": job.warnings,
        "waiting": job.waiting,
        "tally": job.tally,
    }


def list_object(found: list[dict[str, Any]], limit: int) -> dict[str, Any]:
    """One page of a list. `found` has one more than `limit` if there is a further page."""
    data = found[:limit]
    return {
        "object": "list",
        "data": data,
        "first_id": data[0]["id"] if data else None,
        "last_id": data[-1]["id"] if data else None,
        "has_more": len(found) > limit,
    }
