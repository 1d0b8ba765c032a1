"""The errors of an endpoint as mathvote raises them, each with its cause and its cure."""

from mathvote.domain.errors import Unavailable
from mathvote.domain.results import Usage
from mathvote.models.complaints import Complaint
from mathvote.models.quirks import Meaning

_NOTHING = Usage()
_PERMANENT = {
    Meaning.NO_CREDIT: (
        "the account at {url} has no credit left",
        "Add credit, or use another key",
    ),
    Meaning.NO_MODEL: ("{url} has no model {model!r}", "Check --model"),
    Meaning.BAD_KEY: ("{url} refused the API key", "Set OPENAI_API_KEY to a valid key"),
    Meaning.NO_ROUTE: (
        "{url} has no chat endpoint",
        "Check --model, and that --base-url ends in /v1",
    ),
}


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


def fault_for(
    meaning: Meaning, complaint: Complaint, *, url: str, model: str, said: str
) -> TransientError | Unavailable:
    """The error to raise for a complaint. `said` is as much of its message as is fit to show."""
    detail = f"(HTTP {complaint.status}: {said})"
    if meaning in (Meaning.RATE_LIMIT, Meaning.OVERLOADED):
        return TransientError(
            f"{url} is failing or overloaded {detail}",
            complaint.retry_after,
            is_rate_limit=meaning is Meaning.RATE_LIMIT,
            quote=said,
        )
    suspects = "what OPENAI_API_KEY may use, and " * (complaint.status == 403)
    refused = "{url} refused the request", f"Check {suspects}the model's options"
    cause, cure = _PERMANENT.get(meaning, refused)
    kind = Unavailable if meaning in _PERMANENT else Refusal
    message = f"{cause.format(url=url, model=model)} {detail}. {cure}"
    error = kind(message, reason="MODEL_UNAVAILABLE", permanent=True)
    error.quote = said
    return error
