"""Reads a server's error response into its status, codes, parameter and message.

Nothing else in the body is kept: the rest often echoes the request, and so a user's own text.
"""

import json
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from email.utils import parsedate_to_datetime
from typing import Any

_MOST_READ, _LONGEST_MESSAGE, _DEEPEST = 100_000, 2_000, 8
# What a gateway writes before the error of the provider behind it.
_GATEWAY_PREFIX = re.compile(
    r"""(?: litellm\.\w+:\ | \w+Error:\ | \w+Exception(?:\ \w+Error)?\ -\  # LiteLLM
        | The\ model\ returned\ the\ following\ errors:\   # Amazon Bedrock
        | (?:<\d+>\ )?InternalError\.Algo\.\w+:\   # Alibaba
        )+""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Complaint:
    """An error response.

    Attributes:
        codes: Each name that the server gave the error, as its code, type or reason. Lower case.
        parameter: The field of the request that the server names as the cause, if it does.
        retry_after: The seconds to wait, if the server said so.
    """

    status: int
    message: str = ""
    codes: frozenset[str] = frozenset()
    parameter: str = ""
    retry_after: float | None = None


def read_complaint(status: int, content: bytes, headers: Mapping[str, str]) -> Complaint:
    """Takes any body at all, JSON or not."""
    text = content[:_MOST_READ].decode(errors="replace").strip()
    empty = Complaint(status, retry_after=_retry_after(headers.get("retry-after", "")))
    return _read(empty, "an HTML page" if text.startswith("<") else text, _DEEPEST)


def _read(known: Complaint, value: Any, depth: int) -> Complaint:
    """Goes down through the envelopes to the innermost message, noting codes on the way."""
    if isinstance(value, str):
        prefix = _GATEWAY_PREFIX.match(value)
        text = value[prefix.end() :] if prefix else value
        known = replace(known, message=text[:_LONGEST_MESSAGE])
        try:
            inner, _ = json.JSONDecoder().raw_decode(text) if text[:1] in "{[" else (None, 0)
        except (ValueError, RecursionError):
            inner = None
    elif isinstance(value, dict):
        # OpenRouter passes the provider's own error on as `metadata.raw`.
        inner = _first(value.get("metadata"), "raw")
        inner = inner or _first(value, "message", "msg", "detail", "error")
        inner = value["error"] if isinstance(value.get("error"), dict) else inner
        details, place = value.get("details"), value.get("loc")
        codes = [value.get(name) for name in ("code", "type", "status")]
        codes += [_first(each, "reason") for each in details] if isinstance(details, list) else []
        parameter = place[-1] if isinstance(place, list) and place else value.get("param")
        known = replace(
            known,
            codes=known.codes | {code.lower() for code in codes if isinstance(code, str)},
            parameter=parameter if isinstance(parameter, str) else known.parameter,
        )
    else:
        inner = value[0] if isinstance(value, list) and value else None
    return _read(known, inner, depth - 1) if inner and depth else known


def _first(fields: Any, *names: str) -> Any:
    return next(filter(None, map(fields.get, names)), None) if isinstance(fields, dict) else None


def _retry_after(header: str) -> float | None:
    if re.fullmatch(r"\d+(\.\d+)?", header):
        return float(header)
    try:
        return max(parsedate_to_datetime(header).timestamp() - time.time(), 0)
    except ValueError:
        return None
