"""A class's marks as a teacher reads them."""

from typing import Any

from rich import box
from rich.table import Column, Table

from mathvote.cli.terminal import console, printable

_MOST_PUPILS = 60


def show_class(outcome: dict[str, Any]) -> None:
    """Prints the totals, and then the questions with the worst done first."""
    out, pupils = console(), outcome["pupils"]
    totals = Table("Pupil", *_figures("Mark", "To look at"), box=box.SIMPLE_HEAD)
    for each in pupils[:_MOST_PUPILS]:
        mark = f"{each['total']} of {each['out_of']}"
        totals.add_row(_short(each["name"], 40), mark, str(each["unsure"] or ""))
    if len(pupils) > _MOST_PUPILS:
        totals.add_row(f"and {len(pupils) - _MOST_PUPILS:,} more")
    out.print(totals)

    counts = _figures("Right", "Wrong", "Blank", "Unsure")
    table = Table("", "Most got wrong", "Key", *counts, "Usual mistake", box=box.SIMPLE_HEAD)
    for each in outcome["questions"]:
        mistake = each["commonest_wrong_answer"]
        table.add_row(
            f"q{each['number']}",
            _short(each["question"], 48),
            _short(each["key"] or "", 20),
            *(str(each[name] or "") for name in ("correct", "incorrect", "blank", "unsure")),
            f"{_short(mistake, 16)} ({each['given_by']})" if mistake else "",
        )
    out.print(table)

    lines = [
        f"q{q['number']} is not marked. {q['note']}" for q in outcome["questions"] if q["note"]
    ]
    listed_in = outcome["questions_out"]
    if lines:
        lines.append(
            f"To mark them, fill in the keys in a copy of {listed_in}, and give it as --key."
        )
    source = f"the key in {outcome['key']}" if outcome["key"] else "the vote's answers"
    files = " and ".join(dict.fromkeys([outcome["out"], listed_in]))
    print(printable("\n".join([*lines, f"Marked against {source}. Wrote {files}."])))


def _figures(*names: str) -> list[Column]:
    return [Column(name, justify="right") for name in names]


def _short(text: str, length: int) -> str:
    text = " ".join(text.split())
    return printable(text if len(text) <= length else f"{text[: length - 1]}…")
