"""Turns evidence into probabilities, so that these rules hold whatever the weights are.

- An attempt that backs a candidate never lowers its probability.
- An attempt that fails or dissents never raises it.
- The shape of an answer never puts it ahead of one that more tools back.
"""

import math
from collections.abc import Mapping, Sequence

from mathvote.voting.evidence import Case, Support
from mathvote.voting.features import Evidence, Feature, Kind

Weights = Mapping[Feature, float]

# These can be worth nothing, but no less.
NEVER_NEGATIVE = frozenset(
    (Kind.FIRST, Kind.REPEAT, Kind.RIVAL, Kind.FURTHER_ANSWER, Kind.ABSTENTION, Kind.FAILURE)
) | {Kind.OTHER_LANGUAGE, Kind.OPTIONS, Kind.NOTATION, Kind.LONG_QUESTION}
# Every further answer adds this to "none of them", so a backing one adds at least as much.
_LEAST_BACKING: Evidence = {Feature(Kind.FURTHER_ANSWER): 1.0}


def score(evidence: Evidence, weights: Weights) -> float:
    total = 0.0
    for feature, amount in evidence.items():
        weight = weights.get(feature, 0.0)
        total += amount * (max(weight, 0.0) if feature.kind in NEVER_NEGATIVE else weight)
    return total


def counted(case: Case, weights: Weights) -> list[Evidence]:
    """The evidence that counts for each candidate, and last that for "none of them is right"."""
    rows = (_sum([*_backing(each, weights), each.shape]) for each in case.candidates)
    return [*rows, case.none]


def probabilities(case: Case, weights: Weights, caution: float = 0.0) -> list[float]:
    """The probability that each candidate is right. `caution` adds to the score of "none"."""
    scores = [score(row, weights) for row in counted(case, weights)]
    scores[-1] += caution
    odds = [math.exp(each - max(scores)) for each in scores]
    return [each / sum(odds) for each in odds[:-1]]


def ranking(case: Case, weights: Weights, chances: Sequence[float]) -> list[int]:
    """The places of the candidates, best first."""
    if not case.candidates:
        return []
    # The winner has at least as many tools as the candidate that would win without shapes.
    needed = max(
        case.candidates, key=lambda each: score(_sum(_backing(each, weights)), weights)
    ).tools
    likeliest = sorted(range(len(chances)), key=lambda place: -chances[place])
    winner = next(place for place in likeliest if case.candidates[place].tools >= needed)
    return [winner, *(place for place in likeliest if place != winner)]


def _backing(support: Support, weights: Weights) -> list[Evidence]:
    """The best attempt counts with all its flaws. A flawed further one adds the least it can."""
    if len(support.attempts) < 2:
        return list(support.attempts)
    least = score(_LEAST_BACKING, weights)
    ranked = sorted(support.attempts, key=lambda each: -score(each, weights))
    return ranked[:1] + [e if score(e, weights) >= least else _LEAST_BACKING for e in ranked[1:]]


def _sum(parts: Sequence[Evidence]) -> Evidence:
    total: dict[Feature, float] = {}
    for part in parts:
        for feature, amount in part.items():
            total[feature] = total.get(feature, 0.0) + amount
    return total
