"""The results that a caller gets back. A field is declared here and in solver.proto alone."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import computed_field

from mathvote.domain.answer import Answer
from mathvote.domain.serialised import Seconds, Serialised, if_unknown

Unanswerable = Literal["missing_information", "contradictory", "not_math"]
Verdict = Literal["confirmed", "disputed", "unsure"]
Basis = Literal["measured", "estimated"]
NearMiss = Literal["unit", "rounding", "part", "form"]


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


class StepKind(StrEnum):
    """The kinds of step that the built-in tools and the solver show. The value is the label."""

    EQUATION = "equation"
    PROGRAM = "program"
    OUTPUT = "output"
    REASONING = "reasoning"
    FINAL_ANSWER = "final answer"
    REPLY = "reply"
    RECALCULATED = "recalculated"
    REPAIR_OF = "repair of"
    ROUNDED_FROM = "rounded from"


_STEP_KINDS = {kind.value: kind for kind in StepKind}


@dataclass(frozen=True)
class Step(Serialised):
    """A piece of a tool's work, such as its equation. A model wrote it: escape it for display."""

    label: str
    text: str

    @property
    def kind(self) -> StepKind | None:
        """The label as a typed value, or None for a label of another package's tool."""
        return _STEP_KINDS.get(self.label)


@dataclass(frozen=True)
class Usage(Serialised):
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


def usage_by_model(parts: Iterable[tuple[str, Usage]]) -> dict[str, Usage]:
    """Adds up the usage of each model."""
    totals: dict[str, Usage] = {}
    for model, usage in parts:
        totals[model] = totals.get(model, Usage()) + usage
    return totals


@dataclass(frozen=True, kw_only=True)
class Attempt(Serialised):
    """One tool's try at a problem. It has either a `value`, or a `cause` and an `error`."""

    tool: str
    value: Answer | None = None
    cause: Annotated[Cause | None, if_unknown(Cause.UNREADABLE)] = None
    error: str | None = None
    declined: bool = False
    """The model said that the question cannot be answered."""
    work: tuple[Step, ...] = ()
    usage: Usage = field(default_factory=Usage)
    seconds: Seconds = 0.0
    model: str = ""
    """The model's name, as the settings give it."""
    escalated: bool = False
    """The stronger model made it."""
    surprisal: float | None = None
    """How unsure the model was of the numbers and signs that it wrote: minus the sum of their log
    probabilities. None unless a profile asked, and the model could tell."""

    @computed_field
    @property
    def answer(self) -> str | None:
        """The answer as it is printed."""
        return None if self.value is None else str(self.value)

    @computed_field
    @property
    def unit(self) -> str | None:
        """The answer's unit, if the tool gave one."""
        return self.value.unit if self.value else None

    def shows(self, kind: StepKind) -> bool:
        """Whether its work has a step of this kind."""
        return any(step.kind is kind for step in self.work)


@dataclass(frozen=True)
class Candidate(Serialised):
    """An answer that stood in the vote, and the tool of each attempt that supports it."""

    value: Answer
    tools: tuple[str, ...]

    @computed_field
    @property
    def answer(self) -> str:
        """The answer as it is printed."""
        return str(self.value)

    @computed_field
    @property
    def unit(self) -> str | None:
        """The answer's unit, if it has one."""
        return self.value.unit

    @property
    def agreement(self) -> int:
        """How many different tools support it."""
        return len(set(self.tools))


@dataclass(frozen=True, kw_only=True)
class Solution(Serialised):
    """The vote's answer to a problem, how far to trust it, and all the work behind it."""

    display: str | None = None
    """The answer in its proper form and with its unit, such as "2 3/4" or "$3.60"."""
    confidence: float | None = None
    """The probability that the best candidate is right, on problems like those that the profile
    was fitted on. None with no profile."""
    confidence_basis: Annotated[Basis | None, if_unknown("estimated")] = None
    """Whether that profile was measured on problems with answers, or estimated without any."""
    decision: Annotated[Decision, if_unknown(Decision.NONE)]
    unanswerable: Annotated[Unanswerable | None, if_unknown("missing_information")] = None
    """Why the question has no answer, if it has none to find."""
    unanswerable_detail: str | None = None
    """Which fact is missing or contradicted, in the model's words."""
    explanation: str | None = None
    """A few steps that end in the answer, if they were asked for."""
    candidates: tuple[Candidate, ...]
    """The answers that stood in the vote, best first."""
    attempts: tuple[Attempt, ...]
    usage_by_model: Mapping[str, Usage] = field(default_factory=dict, compare=False)
    """Every call, including those that belong to no attempt."""
    seconds: Seconds = 0.0
    request_id: str = ""
    """Names this solution in the logs of both services."""

    @property
    def value(self) -> Answer | None:
        return None if self.decision is Decision.NONE else self.candidates[0].value

    @computed_field
    @property
    def answer(self) -> str | None:
        """The answer as it is printed, such as "2.2" or "26/3". None if there is none."""
        return None if self.value is None else str(self.value)

    @computed_field
    @property
    def unit(self) -> str | None:
        """The answer's unit, such as "cm". None if it has none, or has several, as "5 ft 4 in"."""
        return self.value.unit if self.value else None

    @computed_field
    @property
    def number(self) -> float | None:
        """The nearest float to the answer, if it is a number."""
        return None if self.value is None else self.value.number

    @computed_field
    @property
    def agreement(self) -> int:
        """How many different tools support the best candidate."""
        return self.candidates[0].agreement if self.candidates else 0

    @computed_field
    @property
    def usage(self) -> Usage:
        """What all calls used together."""
        return sum(self.usage_by_model.values() or (a.usage for a in self.attempts), Usage())


@dataclass(frozen=True, kw_only=True)
class Check(Serialised):
    """The verdict on someone's answer, against the vote."""

    verdict: Annotated[Verdict, if_unknown("unsure")]
    reason: str
    """Why, in a sentence. It names a near miss."""
    near_miss: Annotated[NearMiss | None, if_unknown(None)] = None
    """How a wrong answer comes close, if it does."""
    first_wrong_step: int | None = None
    """The line of the working, from 1, if one can be named."""
    step_fault: str | None = None
    """What is wrong with that line."""
    step_found_by: Annotated[Literal["calculator", "model"] | None, if_unknown("model")] = None
    """The calculator is certain. The model gives only its opinion."""
    hint: str | None = None
    """What to look at next, if a hint was asked for. Then nothing here holds the right answer."""
    solution: Solution
    """The problem as it was solved, without sight of the answer or the working."""

    @computed_field
    @property
    def explanation(self) -> str | None:
        """A few steps that end in the voted answer. None if there is no answer."""
        return self.solution.explanation


@dataclass(frozen=True)
class Grade(Serialised):
    """The mark of an answer against a key."""

    verdict: Annotated[Literal["correct", "incorrect", "unsure"], if_unknown("unsure")]
    reason: Annotated[NearMiss | Literal["unreadable", "limit"] | None, if_unknown(None)] = None
    """How a wrong answer comes close, or why the verdict is "unsure"."""
