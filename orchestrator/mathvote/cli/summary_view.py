"""A run's figures as a person reads them."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rich import box
from rich.table import Column, Table

from mathvote.cli.terminal import console, printable
from mathvote.jobs.estimate import ASSUMED_REPLY_TOKENS

_SHOWN_LEVELS = (0.5, 0.7, 0.9, 0.95)
_MOST_GROUPS = 50


def show_summary(summary: dict[str, Any], folder: Path) -> None:
    """Prints a run's tables, its cost, and where its report is."""
    out = console()
    if summary["paper_table"]:
        table = _table("", "Published, ERNIE-4.0")
        for row in summary["paper_table"]:
            table.add_row(row["row"], *_cells(row), f"{row['published_for_ernie_4']:.2%}")
    else:
        table = _table("")
        for tool, rate in summary["tools"].items():
            table.add_row(printable(tool), *_cells(rate))
        table.add_row("vote", *_cells(summary), style="bold")
    out.print(table)
    levels = _table("Tools that agree", "Coverage")
    for level in summary["agreement"]:
        levels.add_row(f"{level['at_least']} or more", *_cells(level), f"{level['coverage']:.1%}")
    out.print(levels)
    for extra in _further_tables(summary):
        out.print(extra)
    tokens = summary["prompt_tokens"] + summary["completion_tokens"]
    facts = [f"{summary['model_calls']:,} model calls", f"{tokens:,} tokens"]
    if summary["problems"]:
        facts.append(f"{summary['calls_per_problem']:.2f} calls for each vote")
    if summary["confidence"]:
        facts.append(f"a calibration error of {summary['confidence']['calibration_error']:.3f}")
    if summary["median_seconds"] is not None:
        facts.append(f"a median of {summary['median_seconds']:.1f} s for a problem")
    if summary["unsure"]:
        facts.append(f"{summary['unsure']:,} that could not be marked and count as wrong")
    if summary["pending"]:
        facts.append(f"{summary['pending']:,} pending and not counted")
    if summary["older_prompts"]:
        facts.append(f"{summary['older_prompts']:,} solved with an earlier version's prompts")
    out.print(
        f"{', '.join(facts)}.\nReport: {printable(str(folder / 'report.html'))}", soft_wrap=True
    )


def _further_tables(summary: dict[str, Any]) -> Iterator[Table]:
    if summary["confidence"]:
        table = _figures("Confidence", "Problems", "Accuracy", "Coverage")
        for level in (e for e in summary["confidence"]["levels"] if e["at_least"] in _SHOWN_LEVELS):
            shares = (f"{level[name]:.1%}" for name in ("accuracy", "coverage"))
            table.add_row(f"{level['at_least']:g} or more", f"{level['problems']:,.0f}", *shares)
        yield table
    if points := summary["budgets"]["self_consistency"]:
        table = _table("Self-consistency", "Calls", "Tokens", "The vote gains")
        for samples, point in enumerate(points, start=1):
            cost = f"{point['calls_per_problem']:.2f}", f"{point['tokens_per_problem']:,.0f}"
            gain, (low, high) = point["vote_gains"]["difference"], point["vote_gains"]["interval"]
            gains = f"{100 * gain:+.1f} ({100 * low:+.1f} to {100 * high:+.1f})"
            table.add_row(f"up to {samples}", *_cells(point), *cost, gains)
        yield table
    if summary["groups"]:
        yield _groups(summary)


def _groups(summary: dict[str, Any]) -> Table:
    table = _table(printable(summary["group_by"]))
    for name, rate in itertools.islice(summary["groups"].items(), _MOST_GROUPS):
        table.add_row(printable(name[:40]), *_cells(rate))
    return table


def show_responses(summary: dict[str, Any], folder: Path) -> None:
    """Prints the score of a file's own responses."""
    out, table = console(), _table("")
    table.add_row(printable(summary["response_column"]), *_cells(summary), style="bold")
    out.print(table)
    if summary["groups"]:
        out.print(_groups(summary))
    verdicts = ", ".join(f"{count:,} {verdict}" for verdict, count in summary["verdicts"].items())
    print(printable(f"{verdicts}, with no model call.\nReport: {folder / 'report.html'}"))


def show_calibration(figures: dict[str, Any], target: float) -> None:
    """Prints how a fitted profile does beside the plain votes."""
    table = _figures("", "Accuracy", "Calls", "Stronger calls", "Calibration error")
    for row in figures["rows"]:
        error = f"{row['confidence']['calibration_error']:.3f}" if row["confidence"] else ""
        calls = (f"{row[name]:.2f}" for name in ("calls", "stronger_calls"))
        table.add_row(printable(row["name"]), f"{row['accuracy']:.1%}", *calls, error)
    console().print(table)
    print(
        f"Cross-validated on {figures['problems']:,} problems, with a target confidence of "
        f"{target:g}. A confidence holds for problems like these."
    )


def show_comparison(result: dict[str, Any]) -> None:
    """Prints two runs' accuracies, and the difference between them."""
    table = _table("", "Calls for a problem")
    for side in ("first", "second"):
        table.add_row(
            printable(f"{side}: {result[side]['name']}"),
            *_cells(result[side]),
            f"{result[side]['calls_per_problem']:.2f}",
        )
    low, high = (100 * end for end in result["interval"])
    console().print(table)
    print(
        f"The second gains {result['gained']:,} problems and loses {result['lost']:,}: "
        f"{100 * result['difference']:+.1f} points (95% interval {low:+.1f} to {high:+.1f}; "
        f"McNemar's p = {result['p_value']:.2g})."
    )


def show_estimate(figures: dict[str, Any]) -> None:
    """Prints the calls and tokens that a batch would take."""

    def span(name: str) -> str:
        return " to ".join(f"{end:,}" for end in dict.fromkeys(figures[name]))

    print(
        f"{figures['problems']:,} problems would take {span('model_calls')} model calls, with "
        f"about {span('prompt_tokens')} tokens in prompts.\n"
        f"At {ASSUMED_REPLY_TOKENS} tokens each, the replies add {span('completion_tokens')}. "
        "A reasoning model writes many times more."
    )


def _table(first: str, *last: str) -> Table:
    return _figures(first, "Right", "Accuracy", "95% interval", *last)


def _figures(first: str, *others: str) -> Table:
    return Table(first, *(Column(name, justify="right") for name in others), box=box.SIMPLE_HEAD)


def _cells(rate: dict[str, Any]) -> tuple[str, ...]:
    if not rate["problems"]:
        return "pending", "", ""
    low, high = rate["interval"]
    count = f"{round(rate['right'], 1):,} of {rate['problems']:,}"
    return count, f"{rate['accuracy']:.1%}", f"{low:.1%} to {high:.1%}"
