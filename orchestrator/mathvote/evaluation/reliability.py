"""How well confidences hold: what share of the answers at each level is right."""

from collections.abc import Sequence
from typing import Any, NamedTuple

_BINS = 10
_THRESHOLDS = (0.0, 0.3, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.93, 0.95, 0.97, 0.99)


class Judged(NamedTuple):
    """A confidence, whether the best candidate was right, and for how many problems it stands."""

    confidence: float
    right: bool
    weight: float = 1


def describe_reliability(judged: Sequence[Judged]) -> dict[str, Any]:
    """The expected calibration error over ten equal bins, the bins, and each level's yield."""
    total = sum(each.weight for each in judged)
    groups = (
        [each for each in judged if min(int(each.confidence * _BINS), _BINS - 1) == place]
        for place in range(_BINS)
    )
    bins = [_means(group) for group in groups if group]
    kept = {level: [each for each in judged if each.confidence >= level] for level in _THRESHOLDS}
    levels = [{"at_least": level, **_means(group)} for level, group in kept.items() if group]
    return {
        "calibration_error": sum(
            each["problems"] / total * abs(each["accuracy"] - each["confidence"]) for each in bins
        ),
        "bins": bins,
        "levels": [each | {"coverage": each["problems"] / total} for each in levels],
    }


def _means(group: Sequence[Judged]) -> dict[str, float]:
    count = sum(each.weight for each in group)
    return {
        "problems": count,
        "confidence": sum(each.confidence * each.weight for each in group) / count,
        "accuracy": sum(each.right * each.weight for each in group) / count,
    }
