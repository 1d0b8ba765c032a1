"""A solved problem as a run keeps it, and its JSON."""

import json
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from mathvote.answers.agreement import Pairs
from mathvote.domain.answer import Answer
from mathvote.domain.results import (
    Attempt,
    Candidate,
    Cause,
    Check,
    Decision,
    Solution,
    Step,
    Usage,
    usage_by_model,
)

_OF_A_SOLUTION = ("unanswerable", "unanswerable_detail", "explanation")
_OF_A_CHECK = ("first_wrong_step", "step_fault", "step_found_by")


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
        whole = asdict(solution) | {name: getattr(result, name, None) for name in _OF_A_CHECK}
        kept = ("confidence", "usage_by_model", *_OF_A_SOLUTION, *_OF_A_CHECK)
        kept_too = ("candidates",) if solution.confidence is not None else ()
        verdict = {name: whole[name] for name in (*kept, *kept_too) if whole[name] is not None}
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
        made = tuple(map(_attempt, json.loads(attempts)))
        return cls(made, seconds, pairs, prompts, json.loads(verdict or "{}"), bool(stale))

    def to_row(self) -> tuple[object, ...]:
        attempts = json.dumps([asdict(attempt) for attempt in self.attempts])
        equal = json.dumps(sorted(sorted((a.kind, a.written) for a in pair) for pair in self.equal))
        return self.seconds, attempts, equal, self.prompts, json.dumps(self.verdict), self.is_stale

    @property
    def ranking(self) -> tuple[Candidate, ...]:
        """The candidates as a profile ranked them."""
        saved = self.verdict["candidates"]
        return tuple(Candidate(Answer(**each["value"]), tuple(each["tools"])) for each in saved)

    @property
    def usage_by_model(self) -> dict[str, Usage]:
        """An attempt of the first release names no model, and so goes by ""."""
        saved = {
            name: Usage(**each) for name, each in self.verdict.get("usage_by_model", {}).items()
        }
        return saved or usage_by_model((attempt.model, attempt.usage) for attempt in self.attempts)

    @property
    def wrong_step(self) -> dict[str, Any]:
        return {name: self.verdict.get(name) for name in _OF_A_CHECK}

    def completing(self, solution: Solution) -> Solution:
        """The vote on these attempts, with all else that was found."""
        usage = {name: each for name, each in self.usage_by_model.items() if name}
        found: dict[str, Any] = {name: self.verdict.get(name) for name in _OF_A_SOLUTION}
        found |= {"decision": Decision.NONE} if found["unanswerable"] else {}
        return replace(solution, seconds=self.seconds, usage_by_model=usage, **found)


def _attempt(saved: dict[str, Any]) -> Attempt:
    typed: dict[str, Any] = {
        "value": saved["value"] and Answer(**saved["value"]),
        "cause": saved["cause"] and Cause(saved["cause"]),
        "work": tuple(Step(**step) for step in saved["work"]),
        "usage": Usage(**saved["usage"]),
    }
    return Attempt(**saved | typed)
