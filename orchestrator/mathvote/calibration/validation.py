"""Tries each way of voting on problems that it was not fitted on."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from mathvote.calibration.examples import Design, Example
from mathvote.calibration.fitting import Fitter
from mathvote.domain.results import Solution
from mathvote.evaluation.reliability import Judged, describe_reliability
from mathvote.voting.fitted import Fitted
from mathvote.voting.profile import Profile
from mathvote.voting.rounds import Replay, replay
from mathvote.voting.sources import Source
from mathvote.voting.strategies import Adaptive, Planning
from mathvote.voting.vote import Vote

FOLDS = 5


class Trial(NamedTuple):
    """The settings under which each way of voting is tried."""

    planning: Planning
    priority: str
    target: float

    def fitted(self, profile: Profile, example: Example) -> Replay:
        strategy = Fitted(**self.planning, profile=profile, target=self.target)
        vote = Vote(self.priority, profile=profile)
        return replay(strategy, vote, example.attempts, example.agreement)

    def unfitted(self, example: Example) -> Replay:
        strategy = replace(Adaptive(**self.planning), can_escalate=False)
        return replay(strategy, Vote(self.priority), example.attempts, example.agreement)

    def single(self, source: Source, example: Example) -> Replay:
        places = example.pick([source])
        return Replay(example.vote(places or []), places is None)


def cross_validate(
    fitter: Fitter, examples: Sequence[Example], trial: Trial
) -> list[dict[str, Any]]:
    """A row of figures for each single source, for the unfitted vote, and for the fitted one."""
    profiles = [
        fitter.fit([each for place, each in enumerate(examples) if place % FOLDS != fold])
        for fold in range(FOLDS)
    ]
    design = fitter.design
    sources = dict.fromkeys(source for example in examples for source in example.places)
    ways = {
        str(source): [trial.single(source, example) for example in examples]
        for source in sources
        if design.can_weigh or source in design.opening
    }
    ways["unfitted vote"] = [trial.unfitted(example) for example in examples]
    ways["fitted vote"] = [trial.fitted(profiles[n % FOLDS], e) for n, e in enumerate(examples)]
    rows = ((name, _weighted(examples, each, design)) for name, each in ways.items())
    return [{"name": name, **describe(each)} for name, each in rows if each]


def describe(outcomes: Sequence[tuple[Example, Solution, float]]) -> dict[str, Any]:
    """Takes each example with a solution, and for how many problems it stands."""
    weights = [weight for *_, weight in outcomes]

    def mean(measure: Callable[[Solution], float]) -> float:
        return statistics.fmean([measure(solution) for _, solution, _ in outcomes], weights)

    are_right = [example.is_right(solution.value) for example, solution, _ in outcomes]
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
    examples: Sequence[Example], replays: Sequence[Replay], design: Design
) -> list[tuple[Example, Solution, float]]:
    """Where a replay goes beyond the opening, the explored problems stand in for the others."""
    found = []
    for example, (solution, is_short) in zip(examples, replays, strict=True):
        opening = [example.attempts[place] for place in example.pick(design.opening) or []]
        goes_beyond = is_short or any(each not in opening for each in solution.attempts)
        if weight := design.weight(example) if goes_beyond and design.can_weigh else 1.0:
            found.append((example, solution, weight))
    return found
