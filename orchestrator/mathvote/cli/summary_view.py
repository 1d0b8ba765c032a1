"""A run's figures as a person reads them."""

from pathlib import Path
from typing import Any

from rich import box
from rich.table import Column, Table

from mathvote.cli.terminal import console, printable
from mathvote.evaluation.estimate import ASSUMED_REPLY_TOKENS


def show_summary(summary: dict[str, Any], folder: Path) -> None:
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
    tokens = summary["prompt_tokens"] + summary["completion_tokens"]
    facts = [f"{summary['model_calls']:,} model calls", f"{tokens:,} tokens"]
    if summary["problems"]:
        facts.append(f"{summary['calls_per_problem']:.2f} calls for each vote")
    if summary["median_seconds"] is not None:
        facts.append(f"a median of {summary['median_seconds']:.1f} s for a problem")
    if summary["pending"]:
        facts.append(f"{summary['pending']:,} pending and not counted")
    if summary["older_prompts"]:
        facts.append(f"{summary['older_prompts']:,} solved with an earlier version's prompts")
    out.print(
        f"{', '.join(facts)}.\nReport: {printable(str(folder / 'report.html'))}", soft_wrap=True
    )


def show_comparison(result: dict[str, Any]) -> None:
    table = _table("", "Calls for a problem")
    for side in ("first", "second"):
        table.add_row(side, *_cells(result[side]), f"{result[side]['calls_per_problem']:.2f}")
    low, high = (100 * end for end in result["interval"])
    console().print(table)
    print(
        f"The second gains {result['gained']:,} problems and loses {result['lost']:,}: "
        f"{100 * result['difference']:+.1f} points (95% interval {low:+.1f} to {high:+.1f}; "
        f"McNemar's p = {result['p_value']:.2g})."
    )


def show_estimate(figures: dict[str, Any]) -> None:
    def span(name: str) -> str:
        return " to ".join(f"{end:,}" for end in dict.fromkeys(figures[name]))

    print(
        f"{figures['problems']:,} problems would take {span('model_calls')} model calls, with "
        f"about {span('prompt_tokens')} tokens in prompts.\n"
        f"At {ASSUMED_REPLY_TOKENS} tokens each, the replies add {span('completion_tokens')}. "
        "A reasoning model writes many times more."
    )


def _table(first: str, *last: str) -> Table:
    figures = (
        Column(name, justify="right") for name in ("Right", "Accuracy", "95% interval", *last)
    )
    return Table(first, *figures, box=box.SIMPLE_HEAD)


def _cells(rate: dict[str, Any]) -> tuple[str, ...]:
    if not rate["problems"]:
        return "pending", "", ""
    low, high = rate["interval"]
    count = f"{rate['right']:,} of {rate['problems']:,}"
    return count, f"{rate['accuracy']:.1%}", f"{low:.1%} to {high:.1%}"
