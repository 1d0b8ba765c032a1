"""What a tool is, and all that it may use."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol, runtime_checkable

from mathvote.domain.answer import Answer
from mathvote.domain.program import Run
from mathvote.domain.results import Cause


@dataclass(frozen=True)
class Message:
    """One turn of a conversation with the model."""

    role: Literal["system", "user", "assistant"]
    content: str


class Model(Protocol):
    """The language model, as a tool sees it. Retries, saving and quotas are already applied."""

    async def ask(self, messages: Sequence[Message]) -> str:
        """Returns the reply without hidden reasoning. A cut-off reply raises AttemptFailed."""


class Executor(Protocol):
    """The sandbox, as a tool sees it."""

    async def run(self, code: str) -> Run:
        """Runs a Python program in the sandbox."""


@dataclass(frozen=True, kw_only=True)
class Context:
    """One attempt's access to the world.

    Attributes:
        shots: How many worked examples the caller wants in the prompt.
        faithful: True under `--strategy paper`: follow the tool's published method exactly, with
            no shortcut or extension.
        show: Records a step of work as a label and text. It is kept even if the attempt fails.
    """

    model: Model
    executor: Executor
    shots: int
    faithful: bool
    show: Callable[[str, str], None]


class AttemptFailed(Exception):
    """Raised by a tool that has no answer."""

    def __init__(self, cause: Cause, message: str) -> None:
        super().__init__(message)
        self.cause = cause


class Declined(AttemptFailed):
    """The failure of an attempt whose model says that the question cannot be answered."""

    def __init__(self) -> None:
        super().__init__(Cause.ABSTAINED, "the model says that this cannot be answered")


@runtime_checkable
class Tool(Protocol):
    """One way to attack a problem. It keeps no state between attempts.

    Two attributes are optional. With `uses_executor = True`, the executor starts ahead of need.
    With `in_reserve = True`, the adaptive strategy runs the tool only when the others disagree.
    """

    @property
    def name(self) -> str:
        """The name under which it is chosen and votes."""

    async def attempt(self, question: str, context: Context) -> Answer:
        """Returns the answer, or raises AttemptFailed."""
