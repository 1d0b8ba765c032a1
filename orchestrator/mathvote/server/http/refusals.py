"""Errors as HTTP callers get them: a standard status, and Retry-After where waiting helps."""

import json
import math
from collections.abc import Callable
from typing import Any

from starlette.responses import JSONResponse

from mathvote.domain.errors import MathvoteError
from mathvote.gateway.refusals import status_of

# Gives the status and the body with which one family of routes refuses, from the usual status.
Shape = Callable[[MathvoteError, int, str], tuple[int, dict[str, Any]]]

_STATUSES = {
    "INVALID_ARGUMENT": 400,
    "UNAUTHENTICATED": 401,
    "PERMISSION_DENIED": 403,
    "NOT_FOUND": 404,
    "DEADLINE_EXCEEDED": 408,
    "RESOURCE_EXHAUSTED": 429,
    "UNAVAILABLE": 503,
}
_OWN_STATUSES = {"TOO_LARGE": 413, "WRONG_METHOD": 405}


class Json(JSONResponse):
    """A JSON response, in ASCII so that a lone surrogate in a model's text cannot fail it."""

    def render(self, content: Any) -> bytes:
        return json.dumps(content).encode()


def plain_shape(error: MathvoteError, status: int, request_id: str) -> tuple[int, dict[str, Any]]:
    return status, {"error": str(error), "reason": error.reason, "request_id": request_id}


def refusal(error: MathvoteError, request_id: str, shape: Shape = plain_shape) -> Json:
    usual = _OWN_STATUSES.get(error.reason) or _STATUSES.get(status_of(error), 500)
    status, body = shape(error, usual, request_id)
    headers = {"www-authenticate": "Bearer"} if status == 401 else {}
    if error.retry_after is not None:
        headers["retry-after"] = str(max(math.ceil(error.retry_after), 1))
    return Json(body, status, headers)
