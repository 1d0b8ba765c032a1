"""Strategies. Each looks at the attempts so far and names the tools of the next round.

They decide only between rounds, so the outcome never depends on which tool finished first.
"""

from collections.abc import Callable, Sequence

from mathvote.results import Attempt

Strategy = Callable[[Sequence[str], Sequence[Attempt]], Sequence[str]]


def paper(tools: Sequence[str], attempts: Sequence[Attempt]) -> Sequence[str]:
    """Every tool once, all at the same time."""
    return () if attempts else tools


STRATEGIES: dict[str, Strategy] = {"paper": paper}
