"""The outcome of a comparison: True, False, or None when it is in doubt."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

Outcome = bool | None
_T = TypeVar("_T")


def all_of(outcomes: Iterable[Outcome]) -> Outcome:
    """False if any is, or else None if any is."""
    result: Outcome = True
    for outcome in outcomes:
        if outcome is False:
            return False
        result = result and outcome
    return result


def any_of(outcomes: Iterable[Outcome]) -> Outcome:
    """True if any is, or else None if any is."""
    result: Outcome = False
    for outcome in outcomes:
        if outcome:
            return True
        result = None if outcome is None else result
    return result


def matched(ones: Sequence[_T], others: Sequence[_T], same: Callable[[_T, _T], Outcome]) -> Outcome:
    """Whether each has a partner of its own, in any order."""
    if len(ones) != len(others):
        return False
    outcomes: dict[tuple[int, int], Outcome] = {}
    partners: dict[int, int] = {}

    def seat(one: int, tried: set[int]) -> bool:
        for other in sorted(range(len(others)), key=lambda n: (n in partners, n != one)):
            if other not in tried:
                if (one, other) not in outcomes:
                    outcomes[one, other] = same(ones[one], others[other])
                if outcomes[one, other]:
                    tried.add(other)
                    if other not in partners or seat(partners[other], tried):
                        partners[other] = one
                        return True
        return False

    if all(seat(one, set()) for one in range(len(ones))):
        return True
    return None if None in outcomes.values() else False
