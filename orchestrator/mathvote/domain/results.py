"""What a caller gets back."""

from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any

from mathvote.domain.answer import Answer


class Cause(StrEnum):
    """Why an attempt failed."""

    UNREADABLE = "unreadable"
    TRUNCATED = "truncated"
    PROGRAM = "program"
    LIMIT = "limit"
    ABSTAINED = "abstained"
    UNAVAILABLE = "unavailable"


class Decision(StrEnum):
    """How a vote was decided. A failed attempt has no vote."""

    UNANIMOUS = "unanimous"
    MAJORITY = "majority"
    TIE_BREAK = "tie_break"
    SINGLE = "single"
    NONE = "none"


@dataclass(frozen=True)
class Candidate:
    """An answer that stood in the vote, and the tool of each attempt that supports it."""

    value: Answer
    tools: tuple[str, ...]

    @property
    def answer(self) -> str:
        return str(self.value)

    @property
    def agreement(self) -> int:
        """How many different tools support it."""
        return len(set(self.tools))


@dataclass(frozen=True)
class Usage:
    """Use of the model. Tokens are estimated where the model's server does not count them."""

    model_calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.model_calls + other.model_calls,
            self.prompt_tokens + other.prompt_tokens,
            self.completion_tokens + other.completion_tokens,
        )


@dataclass(frozen=True)
class Step:
    """A piece of a tool's work, such as its equation. A model wrote it: escape it for display."""

    label: str
    text: str


@dataclass(frozen=True, kw_only=True)
class Attempt:
    """One tool's try at a problem. It has either a `value`, or a `cause` and an `error`."""

    tool: str
    value: Answer | None = None
    cause: Cause | None = None
    error: str | None = None
    work: tuple[Step, ...] = ()
    usage: Usage = Usage()
    seconds: float = 0.0

    @property
    def answer(self) -> str | None:
        """The answer as it is printed."""
        return None if self.value is None else str(self.value)

    @property
    def unit(self) -> str | None:
        """The answer's unit, if the tool gave one."""
        return self.value.unit if self.value else None

    def to_dict(self) -> dict[str, Any]:
        """The attempt as `mathvote solve --json` prints it."""
        return {
            "tool": self.tool,
            "answer": self.answer,
            "unit": self.unit,
            "error": self.error,
            "cause": self.cause and self.cause.value,
            "work": [asdict(step) for step in self.work],
            "usage": asdict(self.usage),
            "seconds": round(self.seconds, 3),
        }


@dataclass(frozen=True, kw_only=True)
class Solution:
    """The verdict on a problem, and all the work behind it.

    Attributes:
        candidates: The answers that stood in the vote, best first.
        request_id: Names this solution in the logs of both services.
    """

    decision: Decision
    candidates: tuple[Candidate, ...]
    attempts: tuple[Attempt, ...]
    seconds: float = 0.0
    request_id: str = ""

    @property
    def value(self) -> Answer | None:
        return None if self.decision is Decision.NONE else self.candidates[0].value

    @property
    def answer(self) -> str | None:
        """The answer as it is printed, such as "2.2" or "26/3". None if there is none."""
        return None if self.value is None else str(self.value)

    @property
    def unit(self) -> str | None:
        """The answer's unit, such as "cm". None if it has none, or has several, as "5 ft 4 in"."""
        return self.value.unit if self.value else None

    @property
    def number(self) -> float | None:
        """The nearest float to the answer, if it is a number."""
        return None if self.value is None else self.value.number

    @property
    def agreement(self) -> int:
        """How many different tools support the best candidate."""
        return self.candidates[0].agreement if self.candidates else 0

    @property
    def usage(self) -> Usage:
        return sum((attempt.usage for attempt in self.attempts), Usage())

    def to_dict(self) -> dict[str, Any]:
        """The object that `mathvote solve --json` prints."""
        return {
            "answer": self.answer,
            "unit": self.unit,
            "number": self.number,
            "decision": self.decision.value,
            "agreement": self.agreement,
            "attempts": [attempt.to_dict() for attempt in self.attempts],
            "candidates": [
                {"answer": c.answer, "unit": c.value.unit, "tools": list(c.tools)}
                for c in self.candidates
            ],
            "usage": asdict(self.usage),
            "seconds": round(self.seconds, 3),
            "request_id": self.request_id,
        }
