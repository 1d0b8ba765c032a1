"""Strategies that gather attempts to learn from: for a profile, and for a baseline."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from mathvote.domain.results import Attempt, Decision, Solution
from mathvote.voting.sources import Call, Source, Turn, calls_of
from mathvote.voting.strategies import Plan, Strategy


@dataclass(frozen=True, kw_only=True)
class Survey(Strategy):
    """Where the opening does not agree, everything that a profile could ask for.

    Attributes:
        goes_on: Do so even if it agrees.
        stronger_tools: The tools that the stronger model tries.
    """

    repeats: int
    goes_on: bool
    stronger_tools: tuple[str, ...]

    def next_round(self, attempts: Sequence[Attempt], standing: Solution) -> list[Plan]:
        tools = self.opening_tools()
        opening = self.together(tools if len(tools) > 1 else [*tools, *tools])
        if not attempts:
            return opening
        is_settled = len(attempts) == len(opening) and _opening_agrees(standing)
        if (is_settled and not self.goes_on) or self.is_hopeless(attempts):
            return []
        taken = Counter(calls_of(attempts))
        plans = []
        for source in (*map(Source, self.tools), *(Source(t, True) for t in self.stronger_tools)):
            plan = self.next_turn(source, attempts)
            # A reserve tool's repeats, and the stronger model's, are seldom worth their cost.
            repeats = self.repeats if source.tool in tools and not source.escalated else 0
            is_sample = taken[Call(source, Turn.FIRST)] and plan.repairs is None
            if not is_sample or taken[Call(source, Turn.REPEAT)] < repeats:
                plans.append(plan)
        return plans


def _opening_agrees(standing: Solution) -> bool:
    answered = all(attempt.value for attempt in standing.attempts)
    return answered and standing.decision is Decision.UNANIMOUS


class SelfConsistency(Strategy):
    """The first tool alone, again and again, for as long as that could change the winner."""

    def next_round(self, attempts: Sequence[Attempt], standing: Solution) -> list[Plan]:
        left = self.max_calls - len(attempts)
        leader, rival, *_ = [*(len(candidate.tools) for candidate in standing.candidates), 0, 0]
        # A tie goes to the earlier attempt, and so to a leader that has no rival yet.
        if not left or leader - rival > left or (leader == left and not rival):
            return []
        return self.together([self.tools[0]] * (len(attempts) + 1))[-1:]
