"""Evidence: what the attempts say for each candidate, as numbers that a profile weighs."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from mathvote.answers.agreement import Agreement
from mathvote.domain.results import Attempt, Candidate, Cause
from mathvote.voting.familiarity import Traits
from mathvote.voting.features import Evidence, Feature, Kind
from mathvote.voting.observations import Observation, shape_of
from mathvote.voting.sources import Call, Source, Turn, calls_of

# In characters. Any other length would only move the weight of "none".
_PLAIN_QUESTION = 200


class Usual(NamedTuple):
    """What is usual among the fitted problems: for each kind of attempt, and as a language.

    What is not known of an attempt or a question counts as usual.
    """

    doubt: Mapping[Call, float] = {}
    length: Mapping[Call, float] = {}
    language: str | None = None


class Backed(NamedTuple):
    """A candidate, as the attempts that back it and its shape."""

    attempts: Sequence[Observation]
    shape: Sequence[Kind]


class Support(NamedTuple):
    """The evidence for one candidate: from each attempt that backs it, and from its shape."""

    attempts: Sequence[Evidence]
    shape: Evidence
    tools: int


class Case(NamedTuple):
    """The evidence in one vote: for each candidate, and for "none of them is right"."""

    candidates: Sequence[Support]
    none: Evidence
    question: Traits


def observe(attempts: Sequence[Attempt], agreement: Agreement) -> list[Observation]:
    """What each attempt shows. A source's attempts must be in the order in which it made them."""
    taken = zip(attempts, calls_of(attempts), strict=True)
    return [Observation.of(attempt, call, agreement.question) for attempt, call in taken]


def case_of(
    attempts: Sequence[Attempt], candidates: Sequence[Candidate], agreement: Agreement, usual: Usual
) -> Case:
    """The evidence in a vote that is being taken."""
    observed, question = observe(attempts, agreement), agreement.question
    answers = [(a.value, each) for a, each in zip(attempts, observed, strict=True) if a.value]
    backed = [
        Backed(
            [each for answer, each in answers if agreement.holds(candidate.value, answer)],
            shape_of(candidate.value, question),
        )
        for candidate in candidates
    ]
    return gather(observed, backed, Traits.of(question), usual)


def gather(
    attempts: Sequence[Observation], candidates: Sequence[Backed], question: Traits, usual: Usual
) -> Case:
    """The evidence that these observations give."""
    supports = [
        Support(
            list(_from_backing(each.attempts, usual)),
            dict.fromkeys(map(Feature, each.shape), 1.0),
            len({attempt.call.source.tool for attempt in each.attempts}),
        )
        for each in candidates
    ]
    causes = Counter(attempt.cause for attempt in attempts)
    answered, abstained = causes.pop(None, 0), causes.pop(Cause.ABSTAINED, 0)
    none = {
        Kind.NONE: 1.0,
        Kind.RIVAL: max(len(candidates) - 1, 0),
        Kind.FURTHER_ANSWER: max(answered - 2, 0),
        Kind.ABSTENTION: abstained,
        Kind.FAILURE: causes.total() - causes[Cause.UNAVAILABLE],
        Kind.OTHER_LANGUAGE: len({question.language, usual.language} - {None}) > 1,
        Kind.OPTIONS: "options" in question.styles,
        Kind.NOTATION: "notation" in question.styles,
        Kind.LONG_QUESTION: math.log(max(question.length / _PLAIN_QUESTION, 1)),
    }
    for_none = {Feature(kind): amount for kind, amount in none.items() if amount}
    return Case(supports, for_none, question)


def _from_backing(backing: Sequence[Observation], usual: Usual) -> Iterator[Evidence]:
    repeats: Counter[Source] = Counter()
    for attempt in backing:
        source, is_repeat = attempt.call.source, attempt.call.turn is Turn.REPEAT
        repeats[source] += is_repeat
        # A source tends to repeat its mistakes, so each repeat adds less than the last.
        share = 1 / math.sqrt(repeats[source]) if is_repeat else 1.0
        found = {
            Feature(Kind.REPEAT if is_repeat else Kind.FIRST, source): 1.0,
            Feature(Kind.DOUBT, source): _excess(attempt.doubt, usual.doubt.get(attempt.call)),
            Feature(Kind.LONG_WORK): _excess(attempt.length, usual.length.get(attempt.call)),
            **dict.fromkeys(map(Feature, attempt.flaws), 1.0),
        }
        yield {feature: share * amount for feature, amount in found.items() if amount}


def _excess(own: float | None, usual: float | None) -> float:
    return 0.0 if own is None or usual is None else own - usual
