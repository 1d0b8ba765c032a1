"""Labelled problems with their attempts, and the states of the vote that can be made of them.

A run makes some attempts, its opening, at every problem. It makes the others where the opening
does not agree, and at a share of the rest. A state that leaves out part of the opening is
therefore weighted, so that it does not stand for the hard problems alone.
"""

import random
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from mathvote.answers.agreement import Agreement
from mathvote.domain.answer import Answer
from mathvote.domain.results import Attempt, Solution
from mathvote.voting.evidence import Evidence, gather
from mathvote.voting.experiments import opening_agrees
from mathvote.voting.sources import Call, Source, calls_of
from mathvote.voting.vote import NO_PRIORITY, Vote

_PATHS = 6
# With fewer agreeing problems explored, the weights would be too large to trust.
_FEWEST_EXPLORED = 30


class State(NamedTuple):
    """The evidence for each candidate and for none, and which of those is right."""

    rows: list[Evidence]
    right: int


@dataclass
class Example:
    attempts: Sequence[Attempt]
    agreement: Agreement
    expected: Answer
    _states: dict[frozenset[int], State] = field(default_factory=dict)

    def is_right(self, answer: Answer | None) -> bool:
        return answer is not None and self.agreement.holds(answer, self.expected)

    @cached_property
    def places(self) -> dict[Source, list[int]]:
        found: dict[Source, list[int]] = {}
        for place, attempt in enumerate(self.attempts):
            found.setdefault(Source.of(attempt), []).append(place)
        return found

    @cached_property
    def calls(self) -> list[Call]:
        return calls_of(self.attempts)

    def pick(self, sources: Sequence[Source]) -> list[int] | None:
        """The place of each source's next attempt. None if one has run out."""
        left = {source: iter(places) for source, places in self.places.items()}
        found = [next(left.get(source, iter(())), -1) for source in sources]
        return None if -1 in found else found

    def vote(self, places: Sequence[int]) -> Solution:
        attempts = [self.attempts[place] for place in sorted(places)]
        return Vote(NO_PRIORITY).take(attempts, self.agreement)

    def state(self, places: Sequence[int], usual_doubt: Mapping[Call, float]) -> State:
        if (key := frozenset(places)) not in self._states:
            solution = self.vote(places)
            rows = gather(solution.attempts, solution.candidates, self.agreement, usual_doubt)
            are_right = [self.is_right(candidate.value) for candidate in solution.candidates]
            self._states[key] = State(rows, [*are_right, True].index(True))
        return self._states[key]


class Path(NamedTuple):
    """An order in which one problem's attempts could have come."""

    places: list[int]
    weight: float


class Design:
    """How the attempts of a set of examples were gathered."""

    def __init__(self, examples: Sequence[Example]) -> None:
        counts = [Counter(map(Source.of, example.attempts)) for example in examples]
        self.opening = [s for s in counts[0] for _ in range(min(each[s] for each in counts))]
        agreeing = [example for example in examples if self._opening_agrees(example)]
        explored = sum(len(example.attempts) > len(self.opening) for example in agreeing)
        self.is_complete = all(len(e.attempts) == len(self.opening) for e in examples)
        self.can_weigh = self.is_complete or explored >= min(_FEWEST_EXPLORED, len(agreeing))
        self._scale = len(agreeing) / max(explored, 1)

    def weight(self, example: Example) -> float:
        """For how many problems this one stands, where more than the opening is needed."""
        if self.is_complete or not self._opening_agrees(example):
            return 1.0
        return self._scale * (len(example.attempts) > len(self.opening))

    def paths(self, example: Example) -> Iterator[Path]:
        """Orders that begin with the opening and, where they can be weighted, others."""
        shuffle = random.Random(example.agreement.question).sample
        sources = Counter(map(Source.of, example.attempts))
        starts: list[list[Source]] = [self.opening] * _PATHS + [[]] * (_PATHS // 2) * self.can_weigh
        for first in starts:
            rest = list((sources - Counter(first)).elements())
            places = example.pick([*shuffle(first, len(first)), *shuffle(rest, len(rest))]) or []
            if weight := 1.0 if first else self.weight(example):
                yield Path(places, weight / _PATHS)

    def _opening_agrees(self, example: Example) -> bool:
        return opening_agrees(example.vote(example.pick(self.opening) or []))
