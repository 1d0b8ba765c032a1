"""What a caller gets back."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any, Literal

from mathvote.domain.answer import Answer

# The labels of two steps that a profile takes as evidence.
RECALCULATED, REPAIR_OF = "recalculated", "repair of"

Unanswerable = Literal["missing_information", "contradictory", "not_math"]
Verdict = Literal["confirmed", "disputed", "unsure"]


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
    """One tool's try at a problem. It has either a `value`, or a `cause` and an `error`.

    Attributes:
        model: The model's name, as the settings give it.
        escalated: The stronger model made it.
        surprisal: How unsure the model was of the numbers and signs that it wrote: minus the sum
            of their log probabilities. None unless a profile asked, and the model could tell.
    """

    tool: str
    value: Answer | None = None
    cause: Cause | None = None
    error: str | None = None
    work: tuple[Step, ...] = ()
    usage: Usage = Usage()
    seconds: float = 0.0
    model: str = ""
    escalated: bool = False
    surprisal: float | None = None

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
            "model": self.model,
            "escalated": self.escalated,
        }


def usage_by_model(parts: Iterable[tuple[str, Usage]]) -> dict[str, Usage]:
    """Adds up the usage of each model."""
    totals: dict[str, Usage] = {}
    for model, usage in parts:
        totals[model] = totals.get(model, Usage()) + usage
    return totals


@dataclass(frozen=True, kw_only=True)
class Solution:
    """The verdict on a problem, and all the work behind it.

    Attributes:
        candidates: The answers that stood in the vote, best first.
        request_id: Names this solution in the logs of both services.
        confidence: The probability that the best candidate is right, on problems like those that
            the profile was fitted on. None with no profile.
        unanswerable: Why the question has no answer, if it has none to find.
        unanswerable_detail: Which fact is missing or contradicted, in the model's words.
        explanation: A few steps that end in the answer, if they were asked for.
        usage_by_model: Every call, including those that belong to no attempt.
    """

    decision: Decision
    candidates: tuple[Candidate, ...]
    attempts: tuple[Attempt, ...]
    seconds: float = 0.0
    request_id: str = ""
    confidence: float | None = None
    unanswerable: Unanswerable | None = None
    unanswerable_detail: str | None = None
    explanation: str | None = None
    usage_by_model: Mapping[str, Usage] = field(default_factory=dict, compare=False)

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
        return sum(self.usage_by_model.values() or (a.usage for a in self.attempts), Usage())

    def to_dict(self) -> dict[str, Any]:
        """The object that `mathvote solve --json` prints."""
        return {
            "answer": self.answer,
            "unit": self.unit,
            "number": self.number,
            "confidence": self.confidence,
            "unanswerable": self.unanswerable,
            "unanswerable_detail": self.unanswerable_detail,
            "explanation": self.explanation,
            "decision": self.decision.value,
            "agreement": self.agreement,
            "attempts": [attempt.to_dict() for attempt in self.attempts],
            "candidates": [
                {"answer": c.answer, "unit": c.value.unit, "tools": list(c.tools)}
                for c in self.candidates
            ],
            "usage": asdict(self.usage),
            "usage_by_model": {name: asdict(each) for name, each in self.usage_by_model.items()},
            "seconds": round(self.seconds, 3),
            "request_id": self.request_id,
        }


@dataclass(frozen=True, kw_only=True)
class Check:
    """The verdict on someone's answer.

    Attributes:
        reason: Why, in a sentence. It names a near miss.
        near_miss: How a wrong answer comes close, if it does.
        first_wrong_step: The line of the working, from 1, if one can be named.
        step_fault: What is wrong with that line.
        step_found_by: The calculator is certain. The model gives only its opinion.
        solution: The problem as it was solved, without sight of the answer or the working.
    """

    verdict: Verdict
    reason: str
    solution: Solution
    near_miss: Literal["unit", "rounding", "part"] | None = None
    first_wrong_step: int | None = None
    step_fault: str | None = None
    step_found_by: Literal["calculator", "model"] | None = None

    @property
    def explanation(self) -> str | None:
        """A few steps that end in the voted answer. None if there is no answer."""
        return self.solution.explanation

    def to_dict(self) -> dict[str, Any]:
        """The object that `mathvote check --json` prints."""
        return {
            "verdict": self.verdict,
            "reason": self.reason,
            "near_miss": self.near_miss,
            "first_wrong_step": self.first_wrong_step,
            "step_fault": self.step_fault,
            "step_found_by": self.step_found_by,
            "explanation": self.explanation,
            "solution": self.solution.to_dict(),
        }
