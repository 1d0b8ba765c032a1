"""Problems with their attempts, and the states of the vote that can be made of them.

A run makes some attempts, its opening, at every problem. It makes the others where the opening
does not agree, and at a share of the rest. A state that leaves out part of the opening is
therefore weighted, so that it does not stand for the hard problems alone.
"""

import random
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from mathvote.answers.agreement import Agreement
from mathvote.domain.answer import Answer
from mathvote.domain.results import Attempt, Candidate, Solution
from mathvote.voting.evidence import Case, gather
from mathvote.voting.experiments import opening_agrees
from mathvote.voting.sources import Call, Source, calls_of
from mathvote.voting.vote import NO_PRIORITY, Vote

_PATHS = 6
# With fewer agreeing problems explored, the weights would be too large to trust.
_FEWEST_EXPLORED = 30


class State(NamedTuple):
    """The evidence in a vote, and the probability that each of its candidates is right."""

    case: Case
    truth: list[float]


@dataclass
class Example:
    """A problem with its attempts. `chance` tells if an answer is right: 1 or 0 with a key."""

    attempts: Sequence[Attempt]
    agreement: Agreement
    chance: Callable[[Answer], float]
    _states: dict[frozenset[int], State] = field(default_factory=dict, init=False)

    def is_right(self, answer: Answer | None) -> bool:
        return answer is not None and self.chance(answer) > 0.5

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

    def agreed(self, sources: Sequence[Source]) -> Answer | None:
        """The answer of these sources' next attempts, if they all agree."""
        standing = self.vote(self.pick(sources) or [])
        return standing.value if opening_agrees(standing) else None

    def case(
        self, places: Sequence[int], usual_doubt: Mapping[Call, float]
    ) -> tuple[Sequence[Candidate], Case]:
        solution = self.vote(places)
        candidates = solution.candidates
        return candidates, gather(solution.attempts, candidates, self.agreement, usual_doubt)

    def state(self, places: Sequence[int], usual_doubt: Mapping[Call, float]) -> State:
        if (key := frozenset(places)) not in self._states:
            candidates, case = self.case(places, usual_doubt)
            truth: list[float] = []
            for candidate in candidates:  # A key can match two that do not agree with each other.
                truth.append(min(self.chance(candidate.value), 1 - sum(truth)))
            self._states[key] = State(case, truth)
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
        agreeing = [example for example in examples if example.agreed(self.opening)]
        explored = sum(len(example.attempts) > len(self.opening) for example in agreeing)
        self.is_complete = all(len(e.attempts) == len(self.opening) for e in examples)
        self.can_weigh = self.is_complete or explored >= min(_FEWEST_EXPLORED, len(agreeing))
        self._scale = len(agreeing) / max(explored, 1)

    def weight(self, example: Example) -> float:
        """For how many problems this one stands, where more than the opening is needed."""
        if self.is_complete or not example.agreed(self.opening):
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
