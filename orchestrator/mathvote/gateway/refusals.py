"""What a tenant is told when a request fails."""

import logging
import re

from mathvote.domain.errors import MathvoteError, Unavailable

RETRY_SECONDS = 1.0

# The canonical status names of Google's API guidelines. Each protocol has a number for each.
_STATUSES = {
    "INVALID_REQUEST": "INVALID_ARGUMENT",
    "API_KEY_INVALID": "UNAUTHENTICATED",
    "TOO_LARGE": "INVALID_ARGUMENT",
    "WRONG_METHOD": "INVALID_ARGUMENT",
    "NO_ROUTE": "NOT_FOUND",
    "NOT_FOUND": "NOT_FOUND",
    "SESSION_LOST": "NOT_FOUND",
    "TOO_SLOW": "DEADLINE_EXCEEDED",
    "FOREIGN_SITE": "PERMISSION_DENIED",
    "NOT_GRANTED": "PERMISSION_DENIED",
    "RUN_LIMIT": "RESOURCE_EXHAUSTED",
    "CPU_LIMIT": "RESOURCE_EXHAUSTED",
    "RATE_LIMIT": "RESOURCE_EXHAUSTED",
    "CONCURRENCY_LIMIT": "RESOURCE_EXHAUSTED",
    "TOKEN_LIMIT": "RESOURCE_EXHAUSTED",
    "SERVER_BUSY": "RESOURCE_EXHAUSTED",
    "STORAGE_LIMIT": "RESOURCE_EXHAUSTED",
    "JOB_LIMIT": "RESOURCE_EXHAUSTED",
    "STORE_UNAVAILABLE": "UNAVAILABLE",
    "MODEL_UNAVAILABLE": "UNAVAILABLE",
    "EXECUTOR_UNAVAILABLE": "UNAVAILABLE",
}
_WORD = re.compile(r"[\w\\]+")
_COMMON_WORDS = {"a", "an", "and", "for", "has", "in", "is", "not", "of", "or", "the", "to"}
_PARTS = {"MODEL_UNAVAILABLE": "model", "EXECUTOR_UNAVAILABLE": "executor"}

log = logging.getLogger(__name__)


def status_of(error: MathvoteError) -> str:
    """The canonical status for an error's reason, such as "NOT_FOUND"."""
    return _STATUSES.get(error.reason, "INTERNAL")


def for_tenant(request_id: str, question: str, outage: Unavailable) -> Unavailable:
    """An outage as a tenant may see it. Its cause, with the operator's addresses, is logged."""
    if outage.reason not in _PARTS:
        return outage
    cause = str(outage).replace(outage.quote, _without_echo(outage.quote, question))
    log.warning(cause, extra={"fields": {"request_id": request_id, "reason": outage.reason}})
    return Unavailable(
        f"the server's {_PARTS[outage.reason]} could not be used. "
        f"Its operator finds the cause in the log, under {request_id}",
        reason=outage.reason,
        permanent=outage.permanent,
        retry_after=None if outage.permanent else outage.retry_after or RETRY_SECONDS,
    )


def _without_echo(quote: str, question: str) -> str:
    """Another server's message, less any words that it may have taken from the question."""
    private = set(_WORD.findall(question.lower())) - _COMMON_WORDS

    def screened(word: re.Match[str]) -> str:
        is_safe = word[0].isascii() and "\\" not in word[0] and word[0].lower() not in private
        return word[0] if is_safe else "..."

    return _WORD.sub(screened, quote)


def server_busy() -> Unavailable:
    message = "this server is solving as many problems as it can"
    return Unavailable(message, reason="SERVER_BUSY", retry_after=RETRY_SECONDS)


def limit_reached(reason: str, limit: int | None, unit: str, wait: float) -> Unavailable:
    """The refusal for a tenant at its `limit`, which has room again in `wait` seconds."""
    message = f"this tenant has reached its limit of {limit:,} {unit}"
    if not limit:
        return Unavailable(f"{message}. Ask the operator for more", reason=reason, permanent=True)
    return Unavailable(
        f"{message}. Try again in {max(wait, 1):,.0f} s", reason=reason, retry_after=wait
    )
