"""Who made an attempt, and on which turn."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple, Self

from mathvote.domain.results import Attempt, StepKind


class Source(NamedTuple):
    """A tool with a model: the usual one, or the stronger."""

    tool: str
    escalated: bool = False

    @classmethod
    def of(cls, attempt: Attempt) -> Self:
        return cls(attempt.tool, attempt.escalated)

    def __str__(self) -> str:
        return f"stronger {self.tool}" if self.escalated else self.tool


class Turn(StrEnum):
    """Why a source is called: for the first time, to mend a failure, or for a fresh sample."""

    FIRST = "first"
    REPAIR = "repair"
    REPEAT = "repeat"


class Call(NamedTuple):
    """A kind of attempt: its source and its turn."""

    source: Source
    turn: Turn


def calls_of(attempts: Sequence[Attempt]) -> list[Call]:
    """The kind of each attempt. A source's attempts must be in the order in which it made them."""
    seen: set[Source] = set()
    calls = []
    for attempt in attempts:
        source = Source.of(attempt)
        again = Turn.REPAIR if attempt.shows(StepKind.REPAIR_OF) else Turn.REPEAT
        calls.append(Call(source, again if source in seen else Turn.FIRST))
        seen.add(source)
    return calls
