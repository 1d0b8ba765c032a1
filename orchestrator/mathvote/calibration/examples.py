"""Problems as a fit sees them, and the states of the vote that can be made of them.

A run makes some attempts, its opening, at every problem. It makes the others where the opening
does not agree, and at a share of the rest. A state that leaves out part of the opening is
therefore weighted, so that it does not stand for the hard problems alone.
"""

import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

from mathvote.answers.agreement import Agreement
from mathvote.domain.answer import Answer
from mathvote.domain.results import Attempt
from mathvote.voting.evidence import Backed, Case, Usual, gather, observe
from mathvote.voting.familiarity import Traits
from mathvote.voting.features import Kind
from mathvote.voting.observations import Observation, shape_of
from mathvote.voting.sources import Source
from mathvote.voting.vote import NO_PRIORITY, Vote

_PATHS = 6
# With fewer agreeing problems explored, the weights would be too large to trust.
_FEWEST_EXPLORED = 30


class State(NamedTuple):
    """The evidence in a vote, and the probability that each of its candidates is right."""

    case: Case
    truth: list[float]


@dataclass(frozen=True)
class Group:
    """The attempts that give one answer, by their places.

    Attributes:
        truth: The probability that the answer is right: 1 or 0 with a key.
    """

    places: tuple[int, ...]
    truth: float = 0.0
    shape: tuple[Kind, ...] = ()


@dataclass(frozen=True)
class Example:
    """All that a fit needs of one problem. It holds no text and no answer."""

    question: Traits
    attempts: tuple[Observation, ...]
    groups: tuple[Group, ...] = ()

    @classmethod
    def of(
        cls, attempts: Sequence[Attempt], agreement: Agreement, is_right: Callable[[Answer], bool]
    ) -> Self:
        """An attempt that agrees with two candidates counts for the better of them."""
        left = {place: each.value for place, each in enumerate(attempts) if each.value}
        groups: list[Group] = []
        for answer in (c.value for c in Vote(NO_PRIORITY).take(attempts, agreement).candidates):
            if places := tuple(n for n, each in left.items() if agreement.holds(answer, each)):
                left = {place: each for place, each in left.items() if place not in places}
                groups.append(Group(places, is_right(answer), shape_of(answer, agreement.question)))
        observed = observe(attempts, agreement)
        return cls(Traits.of(agreement.question), tuple(observed), tuple(groups))

    @cached_property
    def sources(self) -> list[Source]:
        return [attempt.call.source for attempt in self.attempts]

    @cached_property
    def places(self) -> dict[Source, list[int]]:
        found: dict[Source, list[int]] = {}
        for place, source in enumerate(self.sources):
            found.setdefault(source, []).append(place)
        return found

    def pick(self, sources: Sequence[Source]) -> list[int] | None:
        """The place of each source's next attempt. None if one has run out."""
        left = {source: iter(places) for source, places in self.places.items()}
        found = [next(left.get(source, iter(())), -1) for source in sources]
        return None if -1 in found else found

    def group_of(self, places: Iterable[int]) -> Group | None:
        """The answer of these attempts, if they all agree."""
        return next((each for each in self.groups if set(places) <= set(each.places)), None)

    def agreed(self, sources: Sequence[Source]) -> Group | None:
        """The answer of these sources' next attempts, if they all agree."""
        places = self.pick(sources)
        return self.group_of(places) if places else None

    def state(self, places: Sequence[int], usual: Usual) -> State:
        """The vote among the attempts at these places."""
        backed: list[Backed] = []
        truth: list[float] = []
        for group in self.groups:
            if backing := [self.attempts[place] for place in group.places if place in places]:
                backed.append(Backed(backing, group.shape))
                # A key can match two that do not agree with each other.
                truth.append(min(group.truth, 1 - sum(truth)))
        attempts = [self.attempts[place] for place in places]
        return State(gather(attempts, backed, self.question, usual), truth)


class Path(NamedTuple):
    """An order in which one problem's attempts could have come."""

    places: list[int]
    weight: float


class Design:
    """How the attempts of a set of examples were gathered."""

    def __init__(self, examples: Sequence[Example]) -> None:
        counts = [Counter(example.sources) for example in examples]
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
        shuffle = random.Random(repr((example.question, example.attempts))).sample
        starts: list[list[Source]] = [self.opening] * _PATHS + [[]] * (_PATHS // 2) * self.can_weigh
        for first in starts:
            rest = list((Counter(example.sources) - Counter(first)).elements())
            places = example.pick([*shuffle(first, len(first)), *shuffle(rest, len(rest))]) or []
            if weight := 1.0 if first else self.weight(example):
                yield Path(places, weight / _PATHS)
