"""Evidence: what the attempts say for each candidate, as numbers that a profile weighs."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from mathvote.answers.agreement import Agreement
from mathvote.domain.results import Attempt, Candidate, Cause, StepKind
from mathvote.voting.sources import Call, Source, Turn, calls_of

_CARRIES_MEANING = re.compile(r"[\d*/+]|(?<![a-z])-")
_HAS_FRACTION = re.compile(r"\d[.,/]\d\d?\b|\d\.\d|%|[¼-¾⅐-⅞]")
# A subtraction written out, algebra, or a scale that runs below zero.
_INVITES_NEGATIVE = re.compile(
    r"(?<![^\W\d])[-−–] ?[\d(]|[=°]|minus|negativ|below|temperat|balance|net change|integer", re.I
)


class Kind(StrEnum):
    """The kinds of evidence. The value is the name in a profile's file."""

    # From one source's attempts that back a candidate.
    FIRST = "first"
    REPEAT = "repeat"
    DOUBT = "doubt"
    # From any attempt that backs it.
    REPAIRED = "repaired"
    SLIP = "a sum does not recompute"
    # From its shape.
    NEGATIVE = "negative"
    NOT_WHOLE = "not whole"
    NOT_WHOLE_FROM_WHOLE = "not whole, from whole numbers"
    # For "none of them is right".
    NONE = "none"
    RIVAL = "none: each rival"
    FURTHER_ANSWER = "none: each further answer"
    ABSTENTION = "none: each abstention"
    FAILURE = "none: each failure"


class Feature(NamedTuple):
    """One thing that a profile weighs: a kind of evidence, and its source if it has one."""

    kind: Kind
    source: Source | None = None


Evidence = Mapping[Feature, float]


class Support(NamedTuple):
    """The evidence for one candidate: from each attempt that backs it, and from its shape."""

    attempts: Sequence[Evidence]
    shape: Evidence
    tools: int


class Case(NamedTuple):
    """The evidence in one vote: for each candidate, and for "none of them is right"."""

    candidates: Sequence[Support]
    none: Evidence


def surprisal(tokens: Iterable[tuple[str, float]]) -> float:
    """Minus the log probability of a reply's numbers and signs. Its wording tells far less."""
    return -sum(max(chance, -20) for text, chance in tokens if _CARRIES_MEANING.search(text))


def doubt(attempt: Attempt) -> float | None:
    """The surprisal, on a scale where a step means as much for a sure reply as for an unsure."""
    return None if attempt.surprisal is None else math.log(attempt.surprisal + 0.05)


def gather(
    attempts: Sequence[Attempt],
    candidates: Sequence[Candidate],
    agreement: Agreement,
    usual_doubt: Mapping[Call, float],
) -> Case:
    """The evidence that the attempts give.

    `usual_doubt` is the mean for each kind of attempt. An attempt without token probabilities
    counts as a usual one.
    """
    taken = list(zip(attempts, calls_of(attempts), strict=True))
    supports = []
    for candidate in candidates:
        backing = [
            (a, call) for a, call in taken if a.value and agreement.holds(candidate.value, a.value)
        ]
        shape = _from_shape(candidate, agreement.question)
        supports.append(
            Support(list(_from_backing(backing, usual_doubt)), shape, candidate.agreement)
        )
    causes = Counter(attempt.cause for attempt in attempts)
    answered, abstained = causes.pop(None, 0), causes.pop(Cause.ABSTAINED, 0)
    none: Evidence = {
        Feature(Kind.NONE): 1.0,
        Feature(Kind.RIVAL): max(len(candidates) - 1, 0),
        Feature(Kind.FURTHER_ANSWER): max(answered - 2, 0),
        Feature(Kind.ABSTENTION): abstained,
        Feature(Kind.FAILURE): causes.total() - causes[Cause.UNAVAILABLE],
    }
    return Case(supports, none)


def _from_backing(
    backing: Sequence[tuple[Attempt, Call]], usual_doubt: Mapping[Call, float]
) -> Iterator[Evidence]:
    repeats: Counter[Source] = Counter()
    for attempt, call in backing:
        source, is_repeat = call.source, call.turn is Turn.REPEAT
        repeats[source] += is_repeat
        # A source tends to repeat its mistakes, so each repeat adds less than the last.
        share = 1 / math.sqrt(repeats[source]) if is_repeat else 1.0
        own, usual = doubt(attempt), usual_doubt.get(call)
        found = {
            Feature(Kind.REPEAT if is_repeat else Kind.FIRST, source): 1.0,
            Feature(Kind.REPAIRED): call.turn is Turn.REPAIR,
            Feature(Kind.SLIP): attempt.shows(StepKind.RECALCULATED),
            Feature(Kind.DOUBT, source): 0 if own is None or usual is None else own - usual,
        }
        yield {feature: share * amount for feature, amount in found.items() if amount}


def _from_shape(candidate: Candidate, question: str) -> dict[Feature, float]:
    value = candidate.value.value
    is_fraction = value is not None and value.denominator > 1
    is_negative = value is not None and value < 0
    if not (is_fraction or is_negative):
        return {}
    return {
        Feature(Kind.NEGATIVE): is_negative and not _INVITES_NEGATIVE.search(question),
        Feature(Kind.NOT_WHOLE): is_fraction,
        Feature(Kind.NOT_WHOLE_FROM_WHOLE): is_fraction and not _HAS_FRACTION.search(question),
    }
