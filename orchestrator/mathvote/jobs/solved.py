"""A solved problem as a run keeps it, and its JSON."""

import json
from dataclasses import dataclass, fields, replace
from typing import Any, Self

from mathvote.answers.agreement import Pairs
from mathvote.domain.answer import Answer
from mathvote.domain.results import (
    Attempt,
    Candidate,
    Check,
    Decision,
    Solution,
    Usage,
    usage_by_model,
)
from mathvote.domain.serialised import Serialised, dump

# A run keeps every other field of a result. These are worked out again when it is read.
_FROM_THE_VOTE = {"decision", "candidates", "confidence", "confidence_basis", "display"}
_KEPT_APART = {"attempts", "seconds", "usage_by_model", "request_id"}
_FROM_THE_MARKING = {"verdict", "reason", "near_miss", "solution"}
_OF_A_SOLUTION = {field.name for field in fields(Solution)} - _FROM_THE_VOTE - _KEPT_APART
_OF_A_CHECK = {field.name for field in fields(Check)} - _FROM_THE_MARKING


@dataclass(frozen=True)
class Solved:
    """The attempts at a problem.

    Attributes:
        equal: The pairs that algebra found equal. They cover the expected answer too, so that
            scoring needs no executor.
        prompts: The digest of the prompts that were used. None if a server chose them.
        verdict: What cannot be worked out from the attempts alone.
        is_stale: The row's expected answer or working has changed since.
    """

    attempts: tuple[Attempt, ...]
    seconds: float
    equal: Pairs
    prompts: str | None
    verdict: dict[str, Any]
    is_stale: bool = False

    @classmethod
    def of(cls, result: Solution | Check, equal: Pairs, prompts: str | None) -> Self:
        solution = result.solution if isinstance(result, Check) else result
        ranked = (
            set()
            if solution.confidence is None
            else {"confidence", "confidence_basis", "candidates"}
        )
        verdict = _stored(solution, include={"usage_by_model", *_OF_A_SOLUTION, *ranked})
        if isinstance(result, Check):
            verdict |= _stored(result, include=_OF_A_CHECK)
        verdict = {name: value for name, value in verdict.items() if value is not None}
        return cls(solution.attempts, solution.seconds, equal, prompts, verdict)

    @classmethod
    def from_row(
        cls,
        seconds: float,
        attempts: str,
        equal: str,
        prompts: str | None,
        verdict: str | None,
        stale: int,
    ) -> Self:
        pairs = frozenset(
            frozenset(Answer(*answer) for answer in pair) for pair in json.loads(equal)
        )
        made = tuple(map(Attempt.from_dict, json.loads(attempts)))
        return cls(made, seconds, pairs, prompts, json.loads(verdict or "{}"), bool(stale))

    def to_row(self) -> tuple[object, ...]:
        attempts = json.dumps([_stored(attempt) for attempt in self.attempts])
        equal = json.dumps(sorted(sorted(map(_answer_as_list, pair)) for pair in self.equal))
        return self.seconds, attempts, equal, self.prompts, json.dumps(self.verdict), self.is_stale

    @property
    def ranking(self) -> tuple[Candidate, ...]:
        """The candidates as a profile ranked them."""
        return tuple(map(Candidate.from_dict, self.verdict["candidates"]))

    @property
    def usage_by_model(self) -> dict[str, Usage]:
        """An attempt of the first release names no model, and so goes by ""."""
        saved = {
            name: Usage(**each) for name, each in self.verdict.get("usage_by_model", {}).items()
        }
        return saved or usage_by_model((attempt.model, attempt.usage) for attempt in self.attempts)

    @property
    def wrong_step(self) -> dict[str, Any]:
        return {name: self.verdict[name] for name in _OF_A_CHECK & self.verdict.keys()}

    def completing(self, solution: Solution) -> Solution:
        """The vote on these attempts, with all else that was found."""
        usage = {name: each for name, each in self.usage_by_model.items() if name}
        found: dict[str, Any] = {
            name: self.verdict[name] for name in _OF_A_SOLUTION & self.verdict.keys()
        }
        found |= {"decision": Decision.NONE, "display": None} if "unanswerable" in found else {}
        if solution.confidence is not None and not solution.confidence_basis:
            found["confidence_basis"] = self.verdict.get("confidence_basis", "measured")
        return replace(solution, seconds=self.seconds, usage_by_model=usage, **found)


def _stored(result: Serialised, include: set[str] | None = None) -> dict[str, Any]:
    """The result's own fields, without those that are computed from them."""
    return dump(result, include=include, round_trip=True)


def _answer_as_list(answer: Answer) -> list[str]:
    return [answer.kind, answer.written, *filter(None, [answer.unit])]
