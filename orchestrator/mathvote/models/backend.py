"""What every model offers. Saving, token caps and quotas are wrappers with the same shape."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

from mathvote.domain.protocols import Message
from mathvote.domain.results import Usage

_BYTES_PER_TOKEN = 3
_TOKENS_PER_MESSAGE = 4

HARMLESS_QUESTION = "What is 1 + 1?"


@dataclass(frozen=True)
class Request:
    """One call.

    Attributes:
        sample: Tells repeats of one prompt apart, so that a store never merges them.
        fixed_messages: How many of the first messages are our own, the same for every question.
        wants_probabilities: Asks for the reply's `tokens`, if the model can give them.
        patient: Nobody is waiting for it, so it may wait out a provider's rate limit.
    """

    messages: tuple[Message, ...]
    temperature: float = 0.0
    max_tokens: int | None = None
    seed: int | None = None
    sample: int = 0
    fixed_messages: int = 0
    wants_probabilities: bool = False
    patient: bool = False


class Token(NamedTuple):
    """A piece of a reply, and the natural logarithm of the probability that the model gave it."""

    text: str
    log_probability: float


@dataclass(frozen=True)
class Reply:
    """What a call gave.

    Attributes:
        ending: "complete", "cut_off", "filtered", "overflow" for too long a prompt, or "refused"
            for a prompt that the server turns down while it takes others.
        is_estimate: The server did not count the tokens.
    """

    text: str
    usage: Usage
    ending: str = "complete"
    tokens: tuple[Token, ...] | None = None
    is_estimate: bool = False


class Backend(Protocol):
    """Anything that answers a request: an endpoint, the embedded model, or a wrapper of one."""

    async def complete(self, request: Request) -> Reply:
        """The model's reply. Raises Unavailable if the model cannot be used."""


def trial(request: Request) -> Request:
    """The same call with a harmless question, which tells whether any call can succeed."""
    opening = request.messages[: request.fixed_messages]
    return replace(request, messages=(*opening, Message("user", HARMLESS_QUESTION)))


def estimate_tokens(text: str) -> int:
    """A high guess at the tokens in a text, for when no server counts them."""
    return len(text.encode(errors="replace")) // _BYTES_PER_TOKEN + 1


def estimate_prompt(messages: tuple[Message, ...]) -> int:
    """A high guess at the tokens of a whole prompt."""
    return sum(estimate_tokens(message.content) + _TOKENS_PER_MESSAGE for message in messages)
