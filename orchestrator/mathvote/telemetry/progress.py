"""Progress on standard error: a bar in a terminal, and a line now and then anywhere else."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress
from rich.console import Console

_SECONDS_BETWEEN_LINES = 15

# Bars nest, as when the model downloads during a batch, so they share one console.
console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


@contextmanager
def track(title: str, total: int, *, in_bytes: bool = False) -> Iterator[Callable[[int], None]]:
    """Yields a function to call with the amount done."""
    if not console.is_terminal:
        yield _line_printer(title, total, in_bytes)
        return
    amounts = progress.DownloadColumn() if in_bytes else progress.MofNCompleteColumn()
    columns = (progress.BarColumn(), amounts, progress.TimeRemainingColumn())
    label = progress.TextColumn("{task.description}", markup=False)
    with progress.Progress(
        label, *columns, console=console, transient=True, speed_estimate_period=600
    ) as bar:
        task = bar.add_task(title, total=total)
        yield lambda done: bar.update(task, completed=done)


def _line_printer(title: str, total: int, in_bytes: bool) -> Callable[[int], None]:
    due = 0.0

    def report(done: int) -> None:
        nonlocal due
        if time.monotonic() >= due or done == total:
            due = time.monotonic() + _SECONDS_BETWEEN_LINES
            amount = (
                f"{done / 1e6:,.0f} of {total / 1e6:,.0f} MB" if in_bytes else f"{done} of {total}"
            )
            print(f"{title}: {amount}", file=sys.stderr, flush=True)

    return report
