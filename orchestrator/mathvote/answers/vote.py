"""The vote."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from mathvote.answers.agreement import agree, defers
from mathvote.answers.kinds import Answer

NO_PRIORITY = "none"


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


def vote(
    ballots: Iterable[tuple[str, Answer]], tools: Sequence[str], priority: str
) -> tuple[Decision, tuple[Candidate, ...]]:
    """Returns the decision and the candidates, best first. A ballot is a tool and its answer."""
    cast = sorted(ballots, key=lambda ballot: tools.index(ballot[0]))
    answers = {answer for _, answer in cast}
    standing = [
        Candidate(answer, tuple(tool for tool, other in cast if agree(answer, other)))
        for answer in answers
        if not any(defers(answer, other) for other in answers)
    ]

    def rank(candidate: Candidate) -> tuple[object, ...]:
        lacks = [tool not in candidate.tools for tool in (priority, *tools)]
        return -len(candidate.tools), lacks, candidate.value.written, candidate.value.kind

    candidates: list[Candidate] = []
    for candidate in sorted(standing, key=rank):
        if not any(agree(candidate.value, better.value) for better in candidates):
            candidates.append(candidate)
    return _decide(candidates, len(cast), priority), tuple(candidates)


def _decide(candidates: list[Candidate], ballots: int, priority: str) -> Decision:
    if not candidates:
        return Decision.NONE
    if ballots == 1:
        return Decision.SINGLE
    support = [len(candidate.tools) for candidate in candidates]
    if support.count(support[0]) > 1:
        return Decision.NONE if priority == NO_PRIORITY else Decision.TIE_BREAK
    return Decision.UNANIMOUS if support[0] == ballots else Decision.MAJORITY
