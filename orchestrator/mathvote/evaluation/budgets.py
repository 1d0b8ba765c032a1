"""Accuracy against calls: a run as it would have ended on each smaller budget."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from mathvote.domain.results import Solution, Usage
from mathvote.evaluation.intervals import Rate, describe_change
from mathvote.jobs.marked import Marked, Rules, mark
from mathvote.jobs.recorded import planning_of_run
from mathvote.jobs.store import Store
from mathvote.jobs.variants import BASELINE, BASELINE_TOOL, MAIN
from mathvote.voting.experiments import SelfConsistency
from mathvote.voting.fitted import Fitted
from mathvote.voting.profile import Profile
from mathvote.voting.rounds import replay
from mathvote.voting.strategies import Adaptive, Strategy
from mathvote.voting.vote import Vote

# Every budget takes the vote again, so a larger run is sampled from its start.
_MOST_PROBLEMS = 2_000
_MOST_BUDGETS = 6


@dataclass
class _Point:
    rate: Rate = field(default_factory=Rate)
    usage: Usage = field(default_factory=Usage)
    gained: int = 0
    lost: int = 0

    def add(self, solution: Solution, marked: Marked) -> None:
        right = marked.right if solution is marked.solution else marked.is_right(solution.value)
        self.rate.add(right)
        self.usage += solution.usage
        self.gained += marked.right and not right
        self.lost += right and not marked.right

    def to_dict(self) -> dict[str, Any]:
        total = self.rate.total
        return self.rate.to_dict() | {
            "calls_per_problem": self.usage.model_calls / total,
            "tokens_per_problem": self.usage.tokens / total,
            "completion_tokens_per_problem": self.usage.completion_tokens / total,
            "vote_gains": describe_change(self.gained, self.lost, total),
        }


def describe_budgets(store: Store, rules: Rules) -> dict[str, list[dict[str, Any]]]:
    """A line of points for the vote, and one for self-consistency if the run has that baseline."""
    facts = store.facts()
    ways = {MAIN: list(_smaller_budgets(facts, rules)), BASELINE: list(_baselines(facts))}
    points: defaultdict[tuple[str, int], _Point] = defaultdict(_Point)
    for problem, variants in itertools.islice(store.problems(facts["limit"]), _MOST_PROBLEMS):
        if MAIN not in variants:
            continue
        marked = mark(problem, variants[MAIN], rules)
        for name in ways.keys() & variants.keys():
            agreement = replace(marked.agreement, equal=variants[name].equal)
            for strategy, vote in ways[name]:
                solution = replay(strategy, vote, variants[name].attempts, agreement).solution
                if name == MAIN and marked.solution.usage.model_calls <= strategy.max_calls:
                    solution = marked.solution  # A replay knows nothing of the review's call.
                points[name, strategy.max_calls].add(solution, replace(marked, agreement=agreement))
        points[MAIN, 2**31].add(marked.solution, marked)
    return {
        label: [points[key].to_dict() for key in sorted(points) if key[0] == name]
        for name, label in ((MAIN, "vote"), (BASELINE, "self_consistency"))
    }


def _smaller_budgets(facts: dict[str, Any], rules: Rules) -> Iterator[tuple[Strategy, Vote]]:
    settings = facts["settings"]
    if "server" in settings or "survey" in settings or settings["strategy"] != "adaptive":
        return
    planning = planning_of_run(facts)
    profile = Profile(**facts["profile"]) if facts.get("profile") else None
    vote = replace(rules, profile=profile) if rules.keeps_rankings else rules
    target = max(rules.target_confidence, rules.min_confidence)
    for budget in range(planning["min_agreement"], min(planning["max_calls"], _MOST_BUDGETS)):
        own = planning | {"max_calls": budget}
        yield Fitted(**own, profile=profile, target=target) if profile else Adaptive(**own), vote


def _baselines(facts: dict[str, Any]) -> Iterator[tuple[Strategy, Vote]]:
    for samples in range(1, (facts.get("baseline") or 0) + 1):
        own = planning_of_run(facts) | {
            "tools": (BASELINE_TOOL,),
            "max_calls": samples,
        }
        yield SelfConsistency(**own), Vote(BASELINE_TOOL)
