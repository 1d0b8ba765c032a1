"""What the attempts say for each candidate, as named numbers that a profile gives weights to."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple, Self

from mathvote.answers.agreement import Agreement
from mathvote.domain.results import RECALCULATED, REPAIR_OF, Attempt, Candidate, Cause

Evidence = Mapping[str, float]
Turn = Literal["first", "repair", "repeat"]

_STRONGER = "stronger "
_CARRIES_MEANING = re.compile(r"[\d*/+]|(?<![a-z])-")
_HAS_FRACTION = re.compile(r"\d[.,/]\d\d?\b|\d\.\d|%|[¼-¾⅐-⅞]")
# A subtraction written out, algebra, or a scale that runs below zero.
_INVITES_NEGATIVE = re.compile(
    r"(?<![^\W\d])[-−–] ?[\d(]|[=°]|minus|negativ|below|temperat|balance|net change|integer", re.I
)


class Source(NamedTuple):
    """A tool with a model: the usual one, or the stronger."""

    tool: str
    escalated: bool = False

    @classmethod
    def of(cls, attempt: Attempt) -> Self:
        return cls(attempt.tool, attempt.escalated)

    @classmethod
    def named(cls, name: str) -> Self:
        return cls(name.removeprefix(_STRONGER), name.startswith(_STRONGER))

    def __str__(self) -> str:
        return _STRONGER * self.escalated + self.tool


def surprisal(tokens: Iterable[tuple[str, float]]) -> float:
    """Minus the log probability of a reply's numbers and signs. Its wording tells far less."""
    return -sum(max(chance, -20) for text, chance in tokens if _CARRIES_MEANING.search(text))


def turns(attempts: Sequence[Attempt]) -> list[Turn]:
    """Which turn of its source each attempt is."""
    seen: set[Source] = set()
    found: list[Turn] = []
    for attempt in attempts:
        again: Turn = "repair" if _shows(attempt, REPAIR_OF) else "repeat"
        found.append(again if Source.of(attempt) in seen else "first")
        seen.add(Source.of(attempt))
    return found


def doubt(attempt: Attempt) -> float | None:
    """The surprisal, on a scale where a step means as much for a sure reply as for an unsure."""
    return None if attempt.surprisal is None else math.log(attempt.surprisal + 0.05)


def gather(
    attempts: Sequence[Attempt],
    candidates: Sequence[Candidate],
    agreement: Agreement,
    usual_doubt: Mapping[str, float],
) -> list[Evidence]:
    """The evidence for each candidate, and last that for "none of them is right".

    `usual_doubt` is the mean for each source and turn. An attempt without token probabilities
    counts as a usual one.
    """
    taken = list(zip(attempts, turns(attempts), strict=True))
    rows = []
    for candidate in candidates:
        backing = [
            (a, turn) for a, turn in taken if a.value and agreement.holds(candidate.value, a.value)
        ]
        rows.append(_for(backing, usual_doubt) | _from_shape(candidate, agreement.question))
    causes = Counter(attempt.cause for attempt in attempts)
    answered, abstained = causes.pop(None, 0), causes.pop(Cause.ABSTAINED, 0)
    none = {
        "none": 1.0,
        "none: each rival": max(len(candidates) - 1, 0),
        "none: each further answer": max(answered - 2, 0),
        "none: each abstention": abstained,
        "none: each failure": causes.total() - causes[Cause.UNAVAILABLE],
    }
    return [*rows, none]


def is_vote(name: str) -> bool:
    """Whether this evidence is an attempt's support, which can be worth nothing but no less."""
    return name.endswith((": first", ": repeat"))


def _for(
    backing: Sequence[tuple[Attempt, Turn]], usual_doubt: Mapping[str, float]
) -> dict[str, float]:
    found: dict[str, float] = defaultdict(float)
    repeats: Counter[Source] = Counter()
    for attempt, turn in backing:
        source = Source.of(attempt)
        repeats[source] += turn == "repeat"
        # A source tends to repeat its mistakes, so each repeat adds less than the last.
        share = 1 / math.sqrt(repeats[source]) if turn == "repeat" else 1.0
        found[f"{source}: {'repeat' if turn == 'repeat' else 'first'}"] += share
        found["repaired"] += turn == "repair"
        found["a sum does not recompute"] += share * _shows(attempt, RECALCULATED)
        own, usual = doubt(attempt), usual_doubt.get(f"{source}: {turn}")
        if own is not None and usual is not None:
            found[f"{source}: doubt"] += share * (own - usual)
    return found


def _from_shape(candidate: Candidate, question: str) -> dict[str, float]:
    value = candidate.value.value
    is_fraction = value is not None and value.denominator > 1
    return {
        "negative": value is not None and value < 0 and not _INVITES_NEGATIVE.search(question),
        "not whole": is_fraction,
        "not whole, from whole numbers": is_fraction and not _HAS_FRACTION.search(question),
    }


def _shows(attempt: Attempt, label: str) -> bool:
    return any(step.label == label for step in attempt.work)
