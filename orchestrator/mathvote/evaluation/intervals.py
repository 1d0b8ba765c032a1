"""Rates and differences with their 95% intervals."""

import math
from dataclasses import dataclass
from fractions import Fraction
from statistics import NormalDist
from typing import Any

_Z = NormalDist().inv_cdf(0.975)
_EXACT_UP_TO = 2_000


@dataclass
class Rate:
    """How many problems were right, of how many. One can be right in part."""

    right: float = 0
    total: int = 0

    def add(self, right: float) -> None:
        self.right += right
        self.total += 1

    def to_dict(self) -> dict[str, Any]:
        return {
            "right": self.right,
            "problems": self.total,
            "accuracy": self.right / self.total if self.total else None,
            "interval": wilson(self.right, self.total) if self.total else None,
        }


def wilson(right: float, total: int) -> tuple[float, float]:
    """Wilson's score interval, which stays sound near 0 and 1 and for few problems."""
    centre = (right + _Z**2 / 2) / (total + _Z**2)
    reach = _Z * math.sqrt(right * (total - right) / total + _Z**2 / 4) / (total + _Z**2)
    return max(centre - reach, 0.0), min(centre + reach, 1.0)


def paired_difference(gained: int, lost: int, total: int) -> tuple[float, float]:
    """Agresti and Min's interval for a change in accuracy on the same problems."""
    size = total + 2
    change = (gained - lost) / size
    reach = _Z * math.sqrt((gained + lost + 1) / size - change**2) / math.sqrt(size)
    return max(change - reach, -1.0), min(change + reach, 1.0)


def mcnemar(gained: int, lost: int) -> float:
    """The two-sided p-value of McNemar's test. It is exact unless thousands of problems differ."""
    changed = gained + lost
    if changed > _EXACT_UP_TO:
        tail = NormalDist().cdf((1 - abs(gained - lost)) / math.sqrt(changed))
    else:
        ways = sum(math.comb(changed, count) for count in range(min(gained, lost) + 1))
        tail = float(Fraction(ways, 2**changed))
    return min(2 * tail, 1.0)


def describe_change(gained: int, lost: int, total: int) -> dict[str, Any]:
    """The change in accuracy between two runs of the same problems, with its significance."""
    return {
        "gained": gained,
        "lost": lost,
        "difference": (gained - lost) / total,
        "interval": paired_difference(gained, lost, total),
        "p_value": mcnemar(gained, lost),
    }
