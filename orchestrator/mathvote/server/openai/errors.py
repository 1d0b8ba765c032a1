"""Refusals in the form that OpenAI's clients read."""

from typing import Any

from mathvote.domain.errors import MathvoteError

_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
_CODES = {
    "API_KEY_INVALID": "invalid_api_key",
    "RATE_LIMIT": "rate_limit_exceeded",
    "TOKEN_LIMIT": "insufficient_quota",
}


def error_shape(error: MathvoteError, status: int, request_id: str) -> tuple[int, dict[str, Any]]:
    """The status and the body of a refusal. Beside OpenAI's fields it has our own `reason`."""
    kind = _TYPES.get(status, "invalid_request_error" if status < 500 else "server_error")
    code = _CODES.get(error.reason, error.reason.lower())
    details = {"message": str(error), "type": kind, "param": None, "code": code}
    return status, {"error": details | {"reason": error.reason}}
