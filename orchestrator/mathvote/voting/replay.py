"""Lets a strategy choose among attempts that were made before."""

from collections import defaultdict, deque
from collections.abc import Sequence
from typing import NamedTuple

from mathvote.answers.agreement import Agreement
from mathvote.domain.results import Attempt, Cause, Solution
from mathvote.voting.evidence import Source
from mathvote.voting.strategies import Strategy
from mathvote.voting.vote import Vote


class Replay(NamedTuple):
    """`is_short` says that the strategy asked for an attempt that had not been made."""

    solution: Solution
    is_short: bool


def replay(
    strategy: Strategy, vote: Vote, recorded: Sequence[Attempt], agreement: Agreement
) -> Replay:
    """Each source gives its attempts in their order. Then it counts as out of reach."""
    unused: defaultdict[Source, deque[Attempt]] = defaultdict(deque)
    for attempt in recorded:
        unused[Source.of(attempt)].append(attempt)
    attempts: list[Attempt] = []
    solution = vote.take(attempts, agreement)
    while plans := strategy.next_round(attempts, solution):
        for plan in plans:
            lacking = Attempt(tool=plan.tool, escalated=plan.escalated, cause=Cause.UNAVAILABLE)
            attempts.append(unused[plan.source].popleft() if unused[plan.source] else lacking)
        solution = vote.take(attempts, agreement, strategy.tools)
    return Replay(solution, any(each.cause is Cause.UNAVAILABLE for each in attempts))
