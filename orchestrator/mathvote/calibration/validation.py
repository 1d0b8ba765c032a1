"""Tries each way of voting on problems that it was not fitted on."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from mathvote.answers.agreement import Agreement
from mathvote.calibration.examples import Design, Example
from mathvote.calibration.fitting import Fitter
from mathvote.domain.answer import Answer
from mathvote.domain.results import Attempt, Solution
from mathvote.evaluation.reliability import Judged, describe_reliability
from mathvote.voting.fitted import Fitted
from mathvote.voting.profile import Profile
from mathvote.voting.rounds import Replay, replay
from mathvote.voting.sources import Source
from mathvote.voting.strategies import Adaptive, Planning
from mathvote.voting.vote import NO_PRIORITY, Vote

FOLDS = 5


@dataclass(frozen=True)
class Attempted:
    """A problem with its attempts, on which any way of voting can be replayed."""

    attempts: Sequence[Attempt]
    agreement: Agreement
    is_right: Callable[[Answer], bool]

    @cached_property
    def example(self) -> Example:
        return Example.of(self.attempts, self.agreement, self.is_right)

    def is_solved_by(self, solution: Solution) -> bool:
        return solution.value is not None and self.is_right(solution.value)

    def first_of(self, sources: Sequence[Source]) -> list[Attempt]:
        """The next attempt of each source, or none at all if one has run out."""
        return [self.attempts[place] for place in self.example.pick(sources) or []]


class Trial(NamedTuple):
    """The settings under which each way of voting is tried."""

    planning: Planning
    priority: str
    target: float

    def fitted(self, profile: Profile, problem: Attempted) -> Replay:
        strategy = Fitted(**self.planning, profile=profile, target=self.target)
        vote = Vote(self.priority, profile=profile)
        return replay(strategy, vote, problem.attempts, problem.agreement)

    def unfitted(self, problem: Attempted) -> Replay:
        strategy = replace(Adaptive(**self.planning), can_escalate=False)
        return replay(strategy, Vote(self.priority), problem.attempts, problem.agreement)

    def single(self, source: Source, problem: Attempted) -> Replay:
        attempts = problem.first_of([source])
        return Replay(Vote(NO_PRIORITY).take(attempts, problem.agreement), not attempts)


def cross_validate(
    fitter: Fitter, problems: Sequence[Attempted], trial: Trial
) -> list[dict[str, Any]]:
    """A row of figures for each single source, for the unfitted vote, and for the fitted one."""
    profiles = [
        fitter.fit([each.example for place, each in enumerate(problems) if place % FOLDS != fold])
        for fold in range(FOLDS)
    ]
    design = fitter.design
    sources = dict.fromkeys(source for each in problems for source in each.example.places)
    ways = {
        str(source): [trial.single(source, problem) for problem in problems]
        for source in sources
        if design.can_weigh or source in design.opening
    }
    ways["unfitted vote"] = [trial.unfitted(problem) for problem in problems]
    ways["fitted vote"] = [trial.fitted(profiles[n % FOLDS], p) for n, p in enumerate(problems)]
    rows = ((name, _weighted(problems, each, design)) for name, each in ways.items())
    return [{"name": name, **describe(each)} for name, each in rows if each]


def describe(outcomes: Sequence[tuple[Attempted, Solution, float]]) -> dict[str, Any]:
    """Takes each problem with a solution, and for how many problems it stands."""
    weights = [weight for *_, weight in outcomes]

    def mean(measure: Callable[[Solution], float]) -> float:
        return statistics.fmean([measure(solution) for _, solution, _ in outcomes], weights)

    are_right = [problem.is_solved_by(solution) for problem, solution, _ in outcomes]
    judged = [
        Judged(solution.confidence, right, weight)
        for (_, solution, weight), right in zip(outcomes, are_right, strict=True)
        if solution.confidence is not None
    ]
    return {
        "accuracy": statistics.fmean(are_right, weights),
        "calls": mean(lambda solution: solution.usage.model_calls),
        "stronger_calls": mean(
            lambda s: sum(a.usage.model_calls for a in s.attempts if a.escalated)
        ),
        "confidence": describe_reliability(judged) if judged else None,
    }


def _weighted(
    problems: Sequence[Attempted], replays: Sequence[Replay], design: Design
) -> list[tuple[Attempted, Solution, float]]:
    """Where a replay goes beyond the opening, the explored problems stand in for the others."""
    found = []
    for problem, (solution, is_short) in zip(problems, replays, strict=True):
        opening = problem.first_of(design.opening)
        goes_beyond = is_short or any(each not in opening for each in solution.attempts)
        if weight := design.weight(problem.example) if goes_beyond and design.can_weigh else 1.0:
            found.append((problem, solution, weight))
    return found
