"""Estimates which answers are right from how often the tools agree, with no key.

Tools that often agree are usually right when they do. That fixes how far an agreed answer is
trusted. Each source then counts by how often other attempts bear it out.
"""

import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from scipy import optimize, special

from mathvote.calibration.examples import Design, Example
from mathvote.domain.errors import BadInput
from mathvote.voting.evidence import Usual
from mathvote.voting.features import Feature, Kind
from mathvote.voting.sources import Source, Turn
from mathvote.voting.weighing import Weights, probabilities

# In log-odds, an answer on which two tools agree is right by this line in their rate of agreement.
# It lies at the cautious end of what recorded replies show, since tools can share a misreading.
_SLOPE, _INTERCEPT = 0.9, 2.6
# These four were chosen on the development rows of the recorded replies.
_SHARE_OF_TRUST = 0.6  # Of those log-odds, what one attempt weighs.
_SPREAD = 1.0  # How much more it weighs, for the log-odds by which it is borne out more often.
_REPEAT_SHARE = 0.8
_RIVAL_WEIGHT = 0.3
# Repeats that depart from the first answer in this share of disputes count in full.
_FRESH_ENOUGH = 0.3
_LEAST_CAUTION, _MOST_CAUTION = -20, 40


def opening_pair(examples: Sequence[Example]) -> list[Source]:
    """Two different tools that ran on every problem."""
    usual = (source for source in Design(examples).opening if not source.escalated)
    pair = list(dict.fromkeys(usual))[-2:]
    if len(pair) < 2:
        raise BadInput("a fit without labels needs two different tools, such as code and cot")
    return pair


def with_estimated_truth(examples: Sequence[Example]) -> list[Example]:
    """The examples, each with the probability that each of its answers is right."""
    pair = opening_pair(examples)
    agreed = [each.agreed(pair) for each in examples]
    if not any(agreed):
        raise BadInput("the tools never agree, so a fit needs problems with their answers")
    rate = (sum(map(bool, agreed)) + 1) / (len(examples) + 2)
    log_odds = _SLOPE * special.logit(rate) + _INTERCEPT
    trust = special.expit(log_odds)
    weights = _weights(examples, pair, _SHARE_OF_TRUST * max(log_odds, 1.0))

    cases = [each.state(range(len(each.attempts)), Usual()).case for each in examples]

    def estimated(caution: float) -> list[Example]:
        return [
            _with_truth(example, probabilities(case, weights, caution))
            for example, case in zip(examples, cases, strict=True)
        ]

    def surplus(caution: float) -> float:
        groups = filter(None, (each.agreed(pair) for each in estimated(caution)))
        return float(statistics.fmean(group.truth for group in groups) - trust)

    if surplus(_LEAST_CAUTION) <= 0:
        return estimated(_LEAST_CAUTION)
    return estimated(optimize.brentq(surplus, _LEAST_CAUTION, _MOST_CAUTION, xtol=0.01))


def _with_truth(example: Example, chances: Sequence[float]) -> Example:
    groups = zip(example.groups, chances, strict=True)
    return replace(example, groups=tuple(replace(each, truth=chance) for each, chance in groups))


def _weights(examples: Sequence[Example], pair: Sequence[Source], usual_weight: float) -> Weights:
    """A source weighs more, the more often a further attempt sides with it in a dispute."""
    disputes = [each for each in examples if not each.agreed(pair)]
    sources = {source for example in examples for source in example.places}
    freshness = {source: _freshness(source, disputes) for source in sources}
    sided: defaultdict[Source, list[float]] = defaultdict(list)
    for example in disputes:
        for source, (first, *_) in example.places.items():
            allies = (
                freshness[each.call.source] if each.call.turn is Turn.REPEAT else 1.0
                for place, each in enumerate(example.attempts)
                if place != first and example.group_of((first, place))
            )
            sided[source].append(max(allies, default=0.0))
    odds = {s: special.logit((sum(each) + 1) / (len(each) + 2)) for s, each in sided.items()}
    usual = statistics.fmean(odds.get(source, 0.0) for source in pair)
    weights = {Feature(Kind.RIVAL): _RIVAL_WEIGHT}
    for source in sources:
        weight = usual_weight + _SPREAD * (odds.get(source, usual) - usual)
        weights[Feature(Kind.FIRST, source)] = weight
        weights[Feature(Kind.REPEAT, source)] = _REPEAT_SHARE * freshness[source] * weight
    return weights


def _freshness(source: Source, disputes: Sequence[Example]) -> float:
    """How much a repeat tells, from 0 to 1. One that never departs from the first tells nothing."""
    departs = [
        not example.group_of((places[0], place))
        for example in disputes
        if (places := example.places.get(source))
        for place in places[1:]
    ]
    return min(sum(departs) / max(len(departs), 1) / _FRESH_ENOUGH, 1.0)
