"""Sorts an endpoint's errors: transient ones, permanent ones, and a prompt that is too long."""

import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime

from mathvote.domain.errors import Unavailable
from mathvote.domain.results import Usage

_NOTHING = Usage()
_OVERFLOW = re.compile(
    r"context[ _](?:length|size|window)|maximum context|too many tokens|prompt is too long"
    r"|(?:tokens|characters)_too_long",
    re.IGNORECASE,
)
_NO_CREDIT = re.compile(
    r"insufficient[ _](?:quota|balance|credit|funds)|credit balance|account_overdue|billing_hard",
    re.IGNORECASE,
)
_NO_MODEL = re.compile(r"model.{0,80}(?:not[ _]found|not exist)|(?:invalid|unknown)[ _]model", re.I)
_FILTERED = re.compile(
    r"content[ _](?:filter|policy|management)|invalid_prompt|flagged", re.IGNORECASE
)


class TransientError(Exception):
    """A fault that is worth another try.

    Attributes:
        retry_after: The seconds to wait, if the server said so.
        is_rate_limit: The server works, and wants fewer calls.
        quote: The part of the message that the server wrote.
        usage: What the server counted for a reply that broke off.
    """

    def __init__(
        self,
        message: str,
        retry_after: float | None = None,
        *,
        is_rate_limit: bool = False,
        quote: str = "",
        usage: Usage = _NOTHING,
    ) -> None:
        super().__init__(message)
        self.retry_after, self.is_rate_limit = retry_after, is_rate_limit
        self.quote, self.usage = quote, usage


class Refusal(Unavailable):
    """The server turns a request down for a cause that we do not know. It may be this prompt."""


def is_overflow(status: int, body: str) -> bool:
    return status == 413 or (status in (400, 422, 500) and _OVERFLOW.search(body) is not None)


def is_filtered(status: int, body: str) -> bool:
    """Whether this one prompt was refused for its content."""
    return status in (400, 403) and _FILTERED.search(body) is not None


def classify(
    url: str, model: str, status: int, body: str, said: str, headers: Mapping[str, str]
) -> TransientError | Unavailable:
    """`body` is the whole response, and `said` the part of it that is fit to show."""
    detail = f"(HTTP {status}: {said})"
    wait, kind = retry_after(headers), Unavailable
    is_broke = (status == 402 and wait is None) or (status != 402 and _NO_CREDIT.search(body))
    if is_broke:
        message = (
            f"the account at {url} has no credit left {detail}. Add credit, or use another key"
        )
    elif status < 500 and _NO_MODEL.search(body):
        message = f"{url} has no model {model!r} {detail}. Check --model"
    elif status in (401, 403):
        message = f"{url} refused the API key {detail}. Set OPENAI_API_KEY to a valid key"
        kind = Refusal if status == 403 else Unavailable
    elif status in (404, 405):
        message = (
            f"{url} has no chat endpoint {detail}. Check --model, and that --base-url ends in /v1"
        )
    elif status in (402, 408, 409, 425, 429) or status >= 500:
        message = f"{url} is failing or overloaded {detail}"
        return TransientError(message, wait, is_rate_limit=status in (402, 429), quote=said)
    else:
        message, kind = f"{url} refused the request {detail}. Check the model's options", Refusal
    error = kind(message, reason="MODEL_UNAVAILABLE", permanent=True)
    error.quote = said
    return error


def retry_after(headers: Mapping[str, str]) -> float | None:
    value = headers.get("retry-after", "")
    if re.fullmatch(r"\d+(\.\d+)?", value):
        return float(value)
    try:
        return max(parsedate_to_datetime(value).timestamp() - time.time(), 0)
    except ValueError:
        return None
