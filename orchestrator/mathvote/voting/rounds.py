"""The one driver of a strategy's rounds.

A live solve, a stored run and a calibration differ only in where the attempts come from.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from mathvote.answers.agreement import Agreement
from mathvote.domain.results import Attempt, Cause, Solution
from mathvote.voting.sources import Source
from mathvote.voting.strategies import Plan, Strategy
from mathvote.voting.vote import Vote


class Rounds:
    """Yields the plans of each round. The caller makes those attempts, and `record`s them.

    Attributes:
        attempts: All so far, in the order in which they were planned.
        standing: Their vote.
    """

    def __init__(self, strategy: Strategy, vote: Vote, agreement: Agreement) -> None:
        self._strategy, self._vote = strategy, vote
        self.attempts: list[Attempt] = []
        self.standing = vote.take(self.attempts, agreement)

    def __iter__(self) -> Iterator[list[Plan]]:
        while plans := self.upcoming():
            yield plans

    def upcoming(self) -> list[Plan]:
        """The plans of the next round, as things stand."""
        return self._strategy.next_round(self.attempts, self.standing)

    def record(self, attempts: Iterable[Attempt], agreement: Agreement) -> None:
        """Adds a round's attempts, and takes the vote again."""
        self.attempts += attempts
        self.standing = self._vote.take(self.attempts, agreement, self._strategy.tools)

    def take_a_call(self) -> bool:
        """Takes one call from the budget for something other than an attempt, if one is left."""
        if self._strategy.calls_left(self.attempts) <= 0:
            return False
        self._strategy = replace(self._strategy, max_calls=self._strategy.max_calls - 1)
        return True


class Replay(NamedTuple):
    """`is_short` says that the strategy asked for an attempt that had not been made."""

    solution: Solution
    is_short: bool


def replay(
    strategy: Strategy, vote: Vote, recorded: Sequence[Attempt], agreement: Agreement
) -> Replay:
    """Runs the rounds on attempts that were made before. A source that runs out is out of reach."""
    unused: defaultdict[Source, deque[Attempt]] = defaultdict(deque)
    for attempt in recorded:
        unused[Source.of(attempt)].append(attempt)

    def attempt_for(plan: Plan) -> Attempt:
        if unused[plan.source]:
            return unused[plan.source].popleft()
        return Attempt(tool=plan.tool, escalated=plan.escalated, cause=Cause.UNAVAILABLE)

    rounds = Rounds(strategy, vote, agreement)
    for plans in rounds:
        rounds.record(map(attempt_for, plans), agreement)
    return Replay(rounds.standing, any(each.cause is Cause.UNAVAILABLE for each in rounds.attempts))
