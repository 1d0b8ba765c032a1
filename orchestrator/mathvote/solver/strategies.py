"""Strategies. Each looks at the attempts so far and plans the next round.

They decide only between rounds, so the outcome never depends on which tool finished first.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from mathvote.answers.vote import REPEAT_WEIGHT, Candidate, support
from mathvote.results import Attempt, Cause
from mathvote.tools.registry import find_tool

if TYPE_CHECKING:
    from mathvote.solver.method import Method

_DECISIVE_LEAD = 1.0  # Chosen on development rows: see docs/method.md.
SAMPLING_TEMPERATURE = 0.7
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


Strategy = Callable[["Method", Sequence[Attempt], Sequence[Candidate]], list[Plan]]


def paper(method: Method, attempts: Sequence[Attempt], _: Sequence[Candidate]) -> list[Plan]:
    """Every tool once, all at the same time."""
    return [] if attempts else [Plan(tool, method.temperature) for tool in method.tools]


def adaptive(
    method: Method, attempts: Sequence[Attempt], candidates: Sequence[Candidate]
) -> list[Plan]:
    """The fewest tools that could settle the vote; then the others, repairs and samples."""
    left = method.max_calls - sum(max(each.usage.model_calls, 1) for each in attempts)
    if not attempts:
        plans = [Plan(tool, method.temperature) for tool in _opening(method)]
    elif _is_hopeless(attempts) or _is_settled(method, attempts, candidates, left):
        plans = []
    else:
        plans = _second_thoughts(method, attempts) or _next_sample(method, attempts)
    plans = plans[: max(left, 0)]
    # Calls beyond one each are shared out, for a tool that turns out to need another.
    return [replace(plan, calls=(left + place) // len(plans)) for place, plan in enumerate(plans)]


def _in_reserve(tool: str) -> bool:
    return bool(getattr(find_tool(tool), "in_reserve", False))


def _opening(method: Method) -> list[str]:
    first = [tool for tool in method.tools if not _in_reserve(tool)]
    return first if len(first) >= max(2, method.min_agreement) else list(method.tools)


def _is_hopeless(attempts: Sequence[Attempt]) -> bool:
    """Two tools find no problem to solve, or nothing can be reached."""
    abstained = {each.tool for each in attempts if each.cause is Cause.ABSTAINED}
    return len(abstained) >= 2 or all(each.cause is Cause.UNAVAILABLE for each in attempts)


def _is_settled(
    method: Method, attempts: Sequence[Attempt], candidates: Sequence[Candidate], left: int
) -> bool:
    if not candidates or candidates[0].agreement < method.min_agreement:
        return False
    leader, *rivals = candidates
    lead = support(leader) - (support(rivals[0]) if rivals else 0)
    usable = len(_usable(method, attempts))
    confirmed = leader.agreement >= min(2, usable)
    # The most that the calls left could add to any rival.
    reach = min(left, usable) + REPEAT_WEIGHT * max(left - usable, 0)
    return (confirmed and lead >= _DECISIVE_LEAD) or lead > reach


def _usable(method: Method, attempts: Sequence[Attempt]) -> list[str]:
    spent = {each.tool for each in attempts if each.cause in _FINAL}
    return [tool for tool in method.tools if tool not in spent]


def _second_thoughts(method: Method, attempts: Sequence[Attempt]) -> list[Plan]:
    """The tools that have not run, and one repair of each tool's first failure."""
    plans = []
    for tool in method.tools:
        own = [place for place, each in enumerate(attempts) if each.tool == tool]
        if not own:
            plans.append(Plan(tool, method.temperature))
        elif len(own) == 1 and attempts[own[0]].cause in _REPAIRABLE:
            plans.append(Plan(tool, method.temperature, repairs=own[0]))
    return plans


def _next_sample(method: Method, attempts: Sequence[Attempt]) -> list[Plan]:
    """One fresh sample, as it may settle the vote, from the tool that has had the fewest turns."""
    turns = Counter(each.tool for each in attempts)
    queue = sorted(_usable(method, attempts), key=lambda tool: (turns[tool], _in_reserve(tool)))
    return [Plan(tool, max(method.temperature, SAMPLING_TEMPERATURE)) for tool in queue[:1]]


STRATEGIES: dict[str, Strategy] = {"paper": paper, "adaptive": adaptive}
