"""Strategies. Each looks at the attempts so far and plans the next round.

They decide only between rounds, so the outcome never depends on which tool finished first.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, TypedDict

from mathvote.domain.results import Attempt, Candidate, Cause, Decision, Solution
from mathvote.voting.sources import Source
from mathvote.voting.vote import REPEAT_WEIGHT, support

SAMPLING_TEMPERATURE = 0.7

# On development rows, asking for a larger lead cost half a call more and gained nothing.
_DECISIVE_LEAD = 1.0
_REPAIRABLE = (Cause.PROGRAM, Cause.UNREADABLE, Cause.LIMIT)
FINAL_CAUSES = (Cause.ABSTAINED, Cause.UNAVAILABLE)


@dataclass(frozen=True)
class Plan:
    """One attempt to make.

    Attributes:
        calls: The most model calls that it may make. None is no limit.
        repairs: The place of the failed attempt whose reply and error the model is shown.
        escalated: The stronger model makes it.
    """

    tool: str
    temperature: float
    calls: int | None = None
    repairs: int | None = None
    escalated: bool = False

    @property
    def source(self) -> Source:
        return Source(self.tool, self.escalated)


class Planning(TypedDict):
    """The arguments that every strategy takes."""

    tools: tuple[str, ...]
    in_reserve: frozenset[str]
    temperature: float
    max_calls: int
    min_agreement: int
    can_escalate: bool


@dataclass(frozen=True, kw_only=True)
class Strategy(ABC):
    """Plans the attempts at one problem.

    Attributes:
        in_reserve: The tools that ask to run only when the others disagree.
        can_escalate: There is a stronger model.
        as_published: Tools follow their published methods exactly, and no budget applies.
    """

    as_published: ClassVar[bool] = False

    tools: tuple[str, ...]
    in_reserve: frozenset[str]
    temperature: float
    max_calls: int
    min_agreement: int
    can_escalate: bool = False

    @abstractmethod
    def next_round(self, attempts: Sequence[Attempt], standing: Solution) -> list[Plan]:
        """The attempts to make together. With none, the vote stands as it is.

        `attempts` are in the order in which they were planned, and `standing` is their vote.
        """

    def opening_tools(self) -> Sequence[str]:
        first = [tool for tool in self.tools if tool not in self.in_reserve]
        return first if len(first) >= max(2, self.min_agreement) else self.tools

    def calls_left(self, attempts: Sequence[Attempt]) -> int:
        return self.max_calls - sum(max(each.usage.model_calls, 1) for each in attempts)

    def has_stronger_left(self, attempts: Sequence[Attempt]) -> bool:
        """There is a stronger model, and it has not been asked."""
        return self.can_escalate and not any(each.escalated for each in attempts)

    def is_hopeless(self, attempts: Sequence[Attempt]) -> bool:
        """Nothing can be reached, or two tools find no problem and no stronger model is left."""
        abstained = {each.tool for each in attempts if each.cause is Cause.ABSTAINED}
        gives_up = len(abstained) >= 2 and not self.has_stronger_left(attempts)
        return gives_up or all(each.cause is Cause.UNAVAILABLE for each in attempts)

    def next_turn(self, source: Source, attempts: Sequence[Attempt]) -> Plan:
        """The source's first attempt, one repair if that failed, and then fresh samples."""
        own = [place for place, each in enumerate(attempts) if Source.of(each) == source]
        plan = Plan(source.tool, self.temperature, escalated=source.escalated)
        if len(own) == 1 and attempts[own[0]].cause in _REPAIRABLE:
            return replace(plan, repairs=own[0])
        return self.sample(source) if own else plan

    def together(self, tools: Sequence[str]) -> list[Plan]:
        """A first attempt of each tool. One that is named again gives a fresh sample."""
        return [
            self.sample(Source(tool)) if tool in tools[:place] else Plan(tool, self.temperature)
            for place, tool in enumerate(tools)
        ]

    def sample(self, source: Source) -> Plan:
        temperature = max(self.temperature, SAMPLING_TEMPERATURE)
        return Plan(source.tool, temperature, escalated=source.escalated)


def within_budget(plans: Sequence[Plan], calls: int) -> list[Plan]:
    """Calls beyond one each are shared out, for a tool that turns out to need another."""
    plans = plans[: max(calls, 0)]
    return [replace(plan, calls=(calls + n) // len(plans)) for n, plan in enumerate(plans)]


class Paper(Strategy):
    """Every tool once, all at the same time."""

    as_published = True

    def next_round(self, attempts: Sequence[Attempt], standing: Solution) -> list[Plan]:
        return [] if attempts else self.together(self.tools)


class Adaptive(Strategy):
    """The fewest tools that could settle the vote; then the others, repairs and samples.

    If there is a stronger model, it has the next word instead.
    """

    def next_round(self, attempts: Sequence[Attempt], standing: Solution) -> list[Plan]:
        left, stronger = self.calls_left(attempts), [each for each in attempts if each.escalated]
        usual = [each for each in attempts if not each.escalated]
        if not attempts:
            plans = self.together(self.opening_tools())
        elif self.is_hopeless(attempts) or self._is_settled(usual, standing.candidates, left):
            plans = []
        elif self.has_stronger_left(attempts):
            plans = [Plan(tool, self.temperature, escalated=True) for tool in self.opening_tools()]
        elif any(each.value for each in stronger) and standing.decision is not Decision.NONE:
            plans = []
        else:
            plans = self._unused_tools_and_repairs(attempts) or self._next_sample(usual)
        return within_budget(plans, left)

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
        spent = {each.tool for each in attempts if each.cause in FINAL_CAUSES}
        return [tool for tool in self.tools if tool not in spent]

    def _unused_tools_and_repairs(self, attempts: Sequence[Attempt]) -> list[Plan]:
        """The tools that have not run, and one repair of each tool's first failure."""
        used = {each.tool for each in attempts if not each.escalated}
        plans = (self.next_turn(Source(tool), attempts) for tool in self.tools)
        return [plan for plan in plans if plan.tool not in used or plan.repairs is not None]

    def _next_sample(self, attempts: Sequence[Attempt]) -> list[Plan]:
        """One fresh sample, as it may settle the vote, from the tool with the fewest turns."""
        turns = Counter(each.tool for each in attempts)
        usable = self._usable_tools(attempts)
        queue = sorted(usable, key=lambda tool: (turns[tool], tool in self.in_reserve))
        return [self.sample(Source(tool)) for tool in queue[:1]]


STRATEGIES: dict[str, type[Strategy]] = {"paper": Paper, "adaptive": Adaptive}
