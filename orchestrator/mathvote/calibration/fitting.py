"""Fits the weights as a conditional logit, and then measures what each further call settles."""

import itertools
import operator
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

from mathvote.calibration.examples import Design, Example, State
from mathvote.domain.results import Basis
from mathvote.voting.familiarity import Familiar
from mathvote.voting.fitted import SURE
from mathvote.voting.observations import Observation
from mathvote.voting.profile import Conditions, Profile, Worth
from mathvote.voting.sources import Call, Source
from mathvote.voting.weighing import NEVER_NEGATIVE, Weights, counted, probabilities

# How hard each weight is pulled towards 0, so that a few problems cannot make a profile sure.
_RIDGE = 1.0
# What a call to the stronger model costs, in usual calls. A user can edit it in the profile.
_STRONGER_COST = 4.0
# Another opening must settle this much more than the run's own to replace it.
_BETTER_OPENING = 0.02


class _Outlook(NamedTuple):
    """How settled a vote is. On average `expected` equals `real`, if the confidences hold.

    Attributes:
        expected: The probability that the right answer is expected to have.
        real: Brier's score against the truth.
    """

    confidence: float
    expected: float
    real: float

    @classmethod
    def of(cls, state: State, chances: Sequence[float]) -> Self:
        expected = sum(chance**2 for chance in chances)
        real = 2 * sum(map(operator.mul, chances, state.truth)) - expected
        return cls(max(chances, default=0), expected, real)


_Outlooks = Callable[[Example, Sequence[int]], _Outlook]


class Fitter:
    """Fits profiles on any part of `examples`."""

    def __init__(
        self,
        examples: Sequence[Example],
        conditions: Conditions,
        fitted_on: str,
        basis: Basis = "measured",
    ) -> None:
        self.design = Design(examples)
        attempts = [attempt for example in examples for attempt in example.attempts]
        self._states: dict[tuple[int, frozenset[int]], State] = {}
        self._blank = Profile(
            fitted_on=fitted_on,
            basis=basis,
            familiar=Familiar.of([each.question for each in examples]),
            conditions=conditions,
            weights={},
            usual_doubt=_means(attempts, lambda each: each.doubt),
            usual_length=_means(attempts, lambda each: each.length),
            opening=(),
        )

    def fit(self, examples: Sequence[Example]) -> Profile:
        weighted: dict[int, tuple[State, float]] = {}
        for example in examples:
            for places, weight in self.design.paths(example):
                for end in range(1, len(places) + 1):
                    state = self._state(example, places[:end])
                    weighted[id(state)] = state, weight + weighted.get(id(state), (state, 0))[1]
        profile = self._blank.model_copy(update={"weights": _weights(list(weighted.values()))})
        chances = {key: probabilities(s.case, profile.weights) for key, (s, _) in weighted.items()}

        def outlook(example: Example, places: Sequence[int]) -> _Outlook:
            state = self._state(example, places)
            known = chances.get(id(state))
            return _Outlook.of(state, known or probabilities(state.case, profile.weights))

        plan = {
            "calls": self._calls(outlook, examples),
            "opening": self._opening(outlook, examples),
        }
        return profile.model_copy(update=plan)

    def _state(self, example: Example, places: Sequence[int]) -> State:
        if (key := (id(example), frozenset(places))) not in self._states:
            self._states[key] = example.state(places, self._blank.usual)
        return self._states[key]

    def _calls(self, outlook: _Outlooks, examples: Sequence[Example]) -> dict[Call, Worth]:
        """A call settles what it is expected to, or what it really did if that is less."""
        gains: defaultdict[Call, list[tuple[float, float, float]]] = defaultdict(list)
        times: Counter[Call] = Counter()
        for example in examples:
            times |= Counter(attempt.call for attempt in example.attempts)
            for places, weight in self.design.paths(example):
                # Later calls meet other states than the first few, and would blur the ranking.
                seen = [outlook(example, places[:end]) for end in range(1, 5)[: len(places)]]
                for place, before, after in zip(places[1:], seen, seen[1:], strict=False):
                    if before.confidence < SURE:
                        gain = after.expected - before.expected, after.real - before.real
                        gains[example.attempts[place].call].append((*gain, weight))
        return {
            call: Worth(
                settles=round(min(np.average(seen, 0, [each[2] for each in seen])[:2]), 3),
                cost=_STRONGER_COST if call.source.escalated else 1,
                times=times[call],
            )
            for call, seen in sorted(gains.items())
        }

    def _opening(self, outlook: _Outlooks, examples: Sequence[Example]) -> tuple[str, ...]:
        """The two attempts that settle the most. One alone is never taken on trust."""
        own = [source for source in self.design.opening if not source.escalated]
        if not self.design.can_weigh:
            return tuple(map(str, own))
        weighted = [(e, weight) for e in examples if (weight := self.design.weight(e))]

        def merit(pair: tuple[Source, ...]) -> float:
            picked = [(example, example.pick(pair), weight) for example, weight in weighted]
            if not picked or any(places is None for _, places, _ in picked):
                return -1
            settled = [outlook(e, places or []).expected for e, places, _ in picked]
            is_own = sorted(pair) == sorted(own)
            return statistics.fmean(settled, [w for _, w in weighted]) + _BETTER_OPENING * is_own

        sources = [Source(tool) for tool in self._blank.conditions.models]
        best = max(itertools.combinations_with_replacement(sources, 2), key=merit)
        return tuple(map(str, best if merit(best) >= 0 else own))


def _means(
    attempts: Sequence[Observation], measure: Callable[[Observation], float | None]
) -> dict[Call, float]:
    """The mean for each kind of attempt, where it is known."""
    known = defaultdict(list)
    for attempt in attempts:
        if (amount := measure(attempt)) is not None:
            known[attempt.call].append(amount)
    return {call: round(statistics.fmean(each), 3) for call, each in sorted(known.items())}


def _weights(weighted: Sequence[tuple[State, float]]) -> Weights:
    """Which attempts count in full depends on the weights, so they are fitted twice."""
    return _fit_once(weighted, _fit_once(weighted, {}))


def _fit_once(weighted: Sequence[tuple[State, float]], before: Weights) -> Weights:
    rows = [row for state, _ in weighted for row in counted(state.case, before)]
    names = sorted(
        {name for row in rows for name, value in row.items() if value} | {*before}, key=str
    )
    evidence = np.array([[row.get(name, 0) for name in names] for row in rows], float)
    sizes = np.array([len(state.truth) + 1 for state, _ in weighted])
    shares = np.repeat([weight for _, weight in weighted], sizes)
    is_row = np.arange(sizes.max()) < sizes[:, None]
    truth = np.array([p for state, _ in weighted for p in (*state.truth, 1 - sum(state.truth))])

    def loss(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        scores = np.full(is_row.shape, -np.inf)
        scores[is_row] = evidence @ weights
        logs = special.log_softmax(scores, axis=1)[is_row]
        errors = (np.exp(logs) - truth) * shares
        penalty = _RIDGE * weights
        return penalty @ weights / 2 - (shares * truth) @ logs, penalty + errors @ evidence

    bounds = [(0 if name.kind in NEVER_NEGATIVE else None, None) for name in names]
    best = optimize.minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B", bounds=bounds)
    return {name: round(float(weight), 3) for name, weight in zip(names, best.x, strict=True)}
