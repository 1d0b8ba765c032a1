"""The vote. The solver and a stored run both take it here."""

from collections.abc import Sequence
from dataclasses import dataclass

from mathvote.answers.agreement import NO_PAIRS, Pairs, agree, defers
from mathvote.domain.answer import Answer
from mathvote.domain.results import Attempt, Candidate, Decision, Solution

NO_PRIORITY = "none"
# A tool tends to repeat its own mistakes, so each further attempt of it counts for less.
REPEAT_WEIGHT = 0.5


def support(candidate: Candidate) -> float:
    """The weight of the attempts behind a candidate."""
    return candidate.agreement + REPEAT_WEIGHT * (len(candidate.tools) - candidate.agreement)


@dataclass(frozen=True)
class Vote:
    """The rules of a vote.

    Attributes:
        priority: The tool that breaks a tie. With "none", a tie has no answer.
        min_agreement: How many different tools must support the answer.
    """

    priority: str
    min_agreement: int = 1

    def take(
        self, attempts: Sequence[Attempt], equal: Pairs = NO_PAIRS, tools: Sequence[str] = ()
    ) -> Solution:
        """Returns the solution that the attempts give.

        Args:
            attempts: Each tool's attempts must be in the order in which they were planned.
            equal: Pairs of answers that were found equal by algebra.
            tools: Their order breaks a tie that the priority leaves open. By default, it is the
                order in which they appear in `attempts`.
        """
        order = list(dict.fromkeys([*tools, *(attempt.tool for attempt in attempts)]))
        attempts = tuple(sorted(attempts, key=lambda attempt: order.index(attempt.tool)))
        ballots = [(attempt.tool, attempt.value) for attempt in attempts if attempt.value]
        candidates = _rank(ballots, [self.priority, *order], equal)
        decision = self._decide(candidates, len(ballots))
        return Solution(decision=decision, candidates=candidates, attempts=attempts)

    def leader(self, candidates: Sequence[Candidate]) -> Candidate | None:
        """The candidate that wins if no level of agreement is required."""
        if not candidates or (self.priority == NO_PRIORITY and _is_tied(candidates)):
            return None
        return candidates[0]

    def _decide(self, candidates: Sequence[Candidate], ballots: int) -> Decision:
        leader = self.leader(candidates)
        if leader is None or leader.agreement < self.min_agreement:
            return Decision.NONE
        if ballots == 1:
            return Decision.SINGLE
        if _is_tied(candidates):
            return Decision.TIE_BREAK
        return Decision.UNANIMOUS if len(leader.tools) == ballots else Decision.MAJORITY


def _is_tied(candidates: Sequence[Candidate]) -> bool:
    return len(candidates) > 1 and support(candidates[0]) == support(candidates[1])


def _rank(
    ballots: Sequence[tuple[str, Answer]], preferred: Sequence[str], equal: Pairs
) -> tuple[Candidate, ...]:
    """The candidates, best first. A ballot is a tool and its answer."""
    answers = {answer for _, answer in ballots}
    standing = [
        Candidate(answer, tuple(tool for tool, other in ballots if agree(answer, other, equal)))
        for answer in answers
        if not any(defers(answer, other, equal) for other in answers)
    ]

    def place(candidate: Candidate) -> tuple[object, ...]:
        lacks = [tool not in candidate.tools for tool in preferred]
        # A tool's first attempt is its likeliest, and the later ones are samples.
        first = [agree(candidate.value, other, equal) for _, other in ballots].index(True)
        return -support(candidate), lacks, first, candidate.value.written, candidate.value.kind

    candidates: list[Candidate] = []
    for candidate in sorted(standing, key=place):
        if not any(agree(candidate.value, better.value, equal) for better in candidates):
            candidates.append(candidate)
    return tuple(candidates)
