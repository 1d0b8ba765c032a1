"""Lays out the report's line charts. The page's template draws them."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

_Points = Sequence[tuple[float, float]]
_FEWEST_IN_A_POINT = 10


class Line(NamedTuple):
    """A line of a chart. A point is two shares of the plot, from its top left, and its words."""

    label: str
    points: list[tuple[float, float, str]]


class Chart(NamedTuple):
    """One chart, ready to be drawn."""

    title: str
    note: str
    x_label: str
    x_ticks: list[str]
    y_ticks: list[str]
    lines: list[Line]
    has_diagonal: bool


def charts_of(summary: Mapping[str, Any]) -> list[Chart]:
    """The charts for which a run's summary has figures."""
    charts = []
    if confidence := summary["confidence"]:
        error = confidence["calibration_error"]
        note = (
            f"On the diagonal, a confidence holds. The expected calibration error is {error:.3f}."
        )
        bins = _pooled(confidence["bins"])
        charts.append(_chart("Reliability", note, "Confidence", {"vote": bins}, has_diagonal=True))
        note = "If an answer needs a certain confidence."
        levels = {"vote": _pairs(confidence["levels"], "coverage")}
        charts.append(_chart("Accuracy against coverage, by confidence", note, "Coverage", levels))
    lines = {
        name.replace("_", "-"): _pairs(points, "calls_per_problem")
        for name, points in summary["budgets"].items()
        if points
    }
    if lines:
        note = "The run as it would have ended on each smaller budget."
        note += "" if len(lines) > 1 else " --baseline N sets self-consistency beside it."
        most = 4 * math.ceil(max(calls for each in lines.values() for calls, _ in each) / 4) or 4
        charts.append(
            _chart("Accuracy against calls", note, "Calls for a problem", lines, most=most)
        )
    return charts


def _pairs(rows: Sequence[Mapping[str, float]], across: str) -> _Points:
    return [(row[across], row["accuracy"]) for row in rows]


def _pooled(bins: Sequence[Mapping[str, float]]) -> _Points:
    """From the top, a bin takes in those below it until it has enough problems to go by."""
    pools: list[list[Mapping[str, float]]] = []
    for each in reversed(bins):
        if not pools or sum(member["problems"] for member in pools[-1]) >= _FEWEST_IN_A_POINT:
            pools.append([])
        pools[-1].append(each)

    def mean(pool: Sequence[Mapping[str, float]], name: str) -> float:
        return fmean([each[name] for each in pool], [each["problems"] for each in pool])

    return [(mean(pool, "confidence"), mean(pool, "accuracy")) for pool in reversed(pools)]


def _chart(
    title: str,
    note: str,
    x_label: str,
    lines: Mapping[str, _Points],
    *,
    most: int | None = None,
    has_diagonal: bool = False,
) -> Chart:
    """Accuracy goes up. Across goes a share, or else a count of up to `most`."""
    least = min(accuracy for points in lines.values() for _, accuracy in points)
    span = 1.0 if has_diagonal else max(math.ceil((1 - least) / 0.2), 1) * 0.2
    across = "{:.3g}".format if most else "{:.0%}".format
    laid_out = [
        Line(
            label,
            [(x / (most or 1), (1 - y) / span, f"{across(x)}: {y:.1%} right") for x, y in points],
        )
        for label, points in lines.items()
    ]
    x_ticks = [across((most or 1) * n / 4) for n in range(5)]
    y_ticks = [f"{1 - span * n / 4:.0%}" for n in range(5)]
    return Chart(title, note, x_label, x_ticks, y_ticks, laid_out, has_diagonal)
