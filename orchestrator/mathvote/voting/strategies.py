"""Strategies. Each looks at the attempts so far and plans the next round.

They decide only between rounds, so the outcome never depends on which tool finished first.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from mathvote.domain.results import Attempt, Candidate, Cause
from mathvote.voting.vote import REPEAT_WEIGHT, support

SAMPLING_TEMPERATURE = 0.7

# On development rows, asking for a larger lead cost half a call more and gained nothing.
_DECISIVE_LEAD = 1.0
_REPAIRABLE = (Cause.PROGRAM, Cause.UNREADABLE, Cause.LIMIT)
_FINAL = (Cause.ABSTAINED, Cause.UNAVAILABLE)


@dataclass(frozen=True)
class Plan:
    """One attempt to make.

    Attributes:
        calls: The most model calls that it may make. None is no limit.
        repairs: The place of the failed attempt whose reply and error the model is shown.
    """

    tool: str
    temperature: float
    calls: int | None = None
    repairs: int | None = None


@dataclass(frozen=True, kw_only=True)
class Strategy(ABC):
    """Plans the attempts at one problem.

    Attributes:
        in_reserve: The tools that ask to run only when the others disagree.
        as_published: Tools follow their published methods exactly, and no budget applies.
    """

    as_published: ClassVar[bool] = False

    tools: tuple[str, ...]
    in_reserve: frozenset[str]
    temperature: float
    max_calls: int
    min_agreement: int

    @abstractmethod
    def next_round(
        self, attempts: Sequence[Attempt], candidates: Sequence[Candidate]
    ) -> list[Plan]:
        """The attempts to make together. With none, the vote stands as it is."""


class Paper(Strategy):
    """Every tool once, all at the same time."""

    as_published = True

    def next_round(
        self, attempts: Sequence[Attempt], candidates: Sequence[Candidate]
    ) -> list[Plan]:
        return [] if attempts else [Plan(tool, self.temperature) for tool in self.tools]


class Adaptive(Strategy):
    """The fewest tools that could settle the vote; then the others, repairs and samples."""

    def next_round(
        self, attempts: Sequence[Attempt], candidates: Sequence[Candidate]
    ) -> list[Plan]:
        left = self.max_calls - sum(max(each.usage.model_calls, 1) for each in attempts)
        if not attempts:
            plans = [Plan(tool, self.temperature) for tool in self._opening_tools()]
        elif _is_hopeless(attempts) or self._is_settled(attempts, candidates, left):
            plans = []
        else:
            plans = self._unused_tools_and_repairs(attempts) or self._next_sample(attempts)
        plans = plans[: max(left, 0)]
        # Calls beyond one each are shared out, for a tool that turns out to need another.
        return [replace(plan, calls=(left + n) // len(plans)) for n, plan in enumerate(plans)]

    def _opening_tools(self) -> Sequence[str]:
        first = [tool for tool in self.tools if tool not in self.in_reserve]
        return first if len(first) >= max(2, self.min_agreement) else self.tools

    def _is_settled(
        self, attempts: Sequence[Attempt], candidates: Sequence[Candidate], calls_left: int
    ) -> bool:
        if not candidates or candidates[0].agreement < self.min_agreement:
            return False
        leader, *rivals = candidates
        lead = support(leader) - (support(rivals[0]) if rivals else 0)
        usable = len(self._usable_tools(attempts))
        confirmed = leader.agreement >= min(2, usable)
        # The most that the calls left could add to any rival.
        reach = min(calls_left, usable) + REPEAT_WEIGHT * max(calls_left - usable, 0)
        return (confirmed and lead >= _DECISIVE_LEAD) or lead > reach

    def _usable_tools(self, attempts: Sequence[Attempt]) -> list[str]:
        spent = {each.tool for each in attempts if each.cause in _FINAL}
        return [tool for tool in self.tools if tool not in spent]

    def _unused_tools_and_repairs(self, attempts: Sequence[Attempt]) -> list[Plan]:
        """The tools that have not run, and one repair of each tool's first failure."""
        plans = []
        for tool in self.tools:
            own = [place for place, each in enumerate(attempts) if each.tool == tool]
            if not own:
                plans.append(Plan(tool, self.temperature))
            elif len(own) == 1 and attempts[own[0]].cause in _REPAIRABLE:
                plans.append(Plan(tool, self.temperature, repairs=own[0]))
        return plans

    def _next_sample(self, attempts: Sequence[Attempt]) -> list[Plan]:
        """One fresh sample, as it may settle the vote, from the tool with the fewest turns."""
        turns = Counter(each.tool for each in attempts)
        usable = self._usable_tools(attempts)
        queue = sorted(usable, key=lambda tool: (turns[tool], tool in self.in_reserve))
        return [Plan(tool, max(self.temperature, SAMPLING_TEMPERATURE)) for tool in queue[:1]]


def _is_hopeless(attempts: Sequence[Attempt]) -> bool:
    """Two tools find no problem to solve, or nothing can be reached."""
    abstained = {each.tool for each in attempts if each.cause is Cause.ABSTAINED}
    return len(abstained) >= 2 or all(each.cause is Cause.UNAVAILABLE for each in attempts)


STRATEGIES: dict[str, type[Strategy]] = {"paper": Paper, "adaptive": Adaptive}
