"""The vote."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from mathvote.answers.agreement import NO_PAIRS, Pairs, agree, defers
from mathvote.answers.kinds import Answer

NO_PRIORITY = "none"
# A tool tends to repeat its own mistakes, so each further attempt of it counts for less.
REPEAT_WEIGHT = 0.5


class Decision(StrEnum):
    """How a vote was decided. A failed attempt has no vote."""

    UNANIMOUS = "unanimous"
    MAJORITY = "majority"
    TIE_BREAK = "tie_break"
    SINGLE = "single"
    NONE = "none"


@dataclass(frozen=True)
class Candidate:
    """An answer that stood in the vote, and the tool of each attempt that supports it."""

    value: Answer
    tools: tuple[str, ...]

    @property
    def answer(self) -> str:
        return str(self.value)

    @property
    def agreement(self) -> int:
        """How many different tools support it."""
        return len(set(self.tools))


def support(candidate: Candidate) -> float:
    return candidate.agreement + REPEAT_WEIGHT * (len(candidate.tools) - candidate.agreement)


def vote(
    ballots: Iterable[tuple[str, Answer]],
    tools: Sequence[str],
    priority: str,
    equal: Pairs = NO_PAIRS,
) -> tuple[Decision, tuple[Candidate, ...]]:
    """Returns the decision and the candidates, best first.

    A ballot is a tool and its answer. Each tool's ballots come in the order of its attempts.
    """
    cast = sorted(ballots, key=lambda ballot: tools.index(ballot[0]))
    answers = {answer for _, answer in cast}
    standing = [
        Candidate(answer, tuple(tool for tool, other in cast if agree(answer, other, equal)))
        for answer in answers
        if not any(defers(answer, other, equal) for other in answers)
    ]

    def rank(candidate: Candidate) -> tuple[object, ...]:
        lacks = [tool not in candidate.tools for tool in (priority, *tools)]
        # A tool's first attempt is its likeliest, and the later ones are samples.
        first = [agree(candidate.value, other, equal) for _, other in cast].index(True)
        return -support(candidate), lacks, first, candidate.value.written, candidate.value.kind

    candidates: list[Candidate] = []
    for candidate in sorted(standing, key=rank):
        if not any(agree(candidate.value, better.value, equal) for better in candidates):
            candidates.append(candidate)
    return _decide(candidates, len(cast), priority), tuple(candidates)


def _decide(candidates: list[Candidate], ballots: int, priority: str) -> Decision:
    if not candidates:
        return Decision.NONE
    if ballots == 1:
        return Decision.SINGLE
    if len(candidates) > 1 and support(candidates[0]) == support(candidates[1]):
        return Decision.NONE if priority == NO_PRIORITY else Decision.TIE_BREAK
    return Decision.UNANIMOUS if len(candidates[0].tools) == ballots else Decision.MAJORITY
