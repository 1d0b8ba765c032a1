"""OpenAI's format for a batch: a request on each line, and a result on each line."""

import codecs
import hashlib
import itertools
import json
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any

from mathvote.domain.errors import BadInput
from mathvote.jobs.durable.files import Draft
from mathvote.jobs.durable.formats import MOST_ROWS, Written
from mathvote.jobs.durable.records import Job, Result, Row

# A question has at most 16,000 characters. A longer line would only cost time and memory.
_LONGEST_LINE, _LONGEST_ID = 2**18, 512
_DEEPEST = 32
_NOT_LINES = {
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "the file is in UTF-16. Save it as UTF-8",
    (b"PK\x03\x04",): "the file is a workbook or an archive. Name a workbook with .xlsx",
    (b"\x1f\x8b",): "the file is compressed. Upload it unpacked",
}
_NEVER_RUN = {
    "expired": "the batch's completion window passed before this request was run",
    "cancelled": "the batch was cancelled before this request was run",
}


class _BadLine(Exception):
    """Its arguments are a code and a cause."""


class Lines:
    """Both files keep the order of the input. A bad line fails alone."""

    def read(self, job: Job, content: IO[bytes], warnings: list[str]) -> Iterator[Row]:
        seen: dict[bytes, int] = {}  # By digest, since the ids could be most of the file.
        for line, text in _numbered(content):
            custom_id = None
            try:
                request = _parse(text)
                custom_id = request["custom_id"]
                digest = hashlib.blake2s(ascii(custom_id).encode(), digest_size=12).digest()
                if (first := seen.setdefault(digest, line)) != line:
                    raise _BadLine("duplicate_custom_id", f"line {first} has the same custom_id")
                body = _body_of(request, job.endpoint)
            except _BadLine as fault:
                code, cause = fault.args
                result = Result(fault_code=code, fault=cause)
                yield Row(line=line, custom_id=custom_id, result=result)
            else:
                yield Row(line=line, custom_id=custom_id, url=job.endpoint, body=body)

    def write(
        self,
        job: Job,
        content: IO[bytes],
        rows: Callable[[], Iterable[Row]],
        output: Draft | None,
        errors: Draft,
    ) -> Written:
        """With no `output`, it writes only the error file."""
        for number, row in enumerate(rows(), start=1):
            result = row.result or Result(
                fault_code=f"batch_{job.ending}", fault=_NEVER_RUN[job.ending or ""]
            )
            request_id = f"{job.id}-{number}"
            response = {"status_code": result.status_code, "request_id": request_id}
            error = {"code": result.fault_code, "message": f"line {row.line}: {result.fault}"}
            written = {
                "id": request_id.replace("batch_", "batch_req_"),
                "custom_id": row.custom_id,
                "response": response | {"body": result.body} if result.status_code else None,
                "error": error | {"line": row.line} if result.fault else None,
            }
            if draft := errors if result.fault else output:
                draft.write(json.dumps(written).encode() + b"\n")
        return Written(f"{job.id}_output.jsonl")


def _numbered(content: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    """The lines that are not blank. Of one that is too long, only enough to show that."""
    for line in itertools.count(1):
        if not (text := content.readline(_LONGEST_LINE + 1)):
            return
        if line == 1:
            for beginnings, cause in _NOT_LINES.items():
                if text.startswith(beginnings):
                    raise BadInput(cause)
            text = text.removeprefix(codecs.BOM_UTF8)
        elif line > 10 * MOST_ROWS:
            raise BadInput(f"the file has more than {10 * MOST_ROWS:,} lines. Split it")
        rest = text
        while rest and not rest.endswith(b"\n"):
            rest = content.readline(_LONGEST_LINE)
        if text.strip() or len(text) > _LONGEST_LINE:
            yield line, text


def _parse(text: bytes) -> dict[str, Any]:
    if len(text) > _LONGEST_LINE:
        raise _BadLine("line_too_long", f"it is longer than {_LONGEST_LINE // 1024} KiB")
    try:
        request = json.loads(text.decode())
    except UnicodeError:
        raise _BadLine("invalid_json_line", "it is not in UTF-8") from None
    except json.JSONDecodeError as error:
        cause = f"it is not valid JSON: {error.msg} at column {error.pos + 1}"
        raise _BadLine("invalid_json_line", cause) from None
    except (ValueError, RecursionError):
        raise _BadLine(
            "invalid_json_line", "it is not valid JSON: it is too deep or long"
        ) from None
    if not isinstance(request, dict):
        raise _BadLine("invalid_json_line", "it is not a JSON object")
    if not isinstance(custom_id := request.get("custom_id"), str) or len(custom_id) > _LONGEST_ID:
        cause = f"it needs a custom_id: a string of at most {_LONGEST_ID} characters"
        raise _BadLine("invalid_custom_id", cause)
    return request


def _body_of(request: dict[str, Any], endpoint: str) -> dict[str, Any]:
    if request.get("method", "POST") != "POST":
        raise _BadLine("invalid_method", "its method must be POST")
    if request.get("url", endpoint) != endpoint:
        raise _BadLine("invalid_url", f"its url must be the batch's endpoint, {endpoint}")
    if not isinstance(body := request.get("body"), dict):
        raise _BadLine("invalid_body", "it needs a body: a JSON object")
    if _is_too_deep(body):
        raise _BadLine("invalid_body", f"its body is nested more than {_DEEPEST} deep")
    return body


def _is_too_deep(body: dict[str, Any]) -> bool:
    """JSON that only just parses could be too deep to be written again."""
    level: list[Any] = [body]
    for _ in range(_DEEPEST):
        inside = (each.values() if isinstance(each, dict) else each for each in level)
        if not (level := [v for values in inside for v in values if isinstance(v, dict | list)]):
            return False
    return True
