"""`mathvote eval`, and the two commands that work on its runs."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from mathvote.cli import options
from mathvote.cli.terminal import print_json


@click.command("eval")
@click.argument("file", type=options.PATH)
@click.option(
    "--out", type=options.PATH, metavar="DIR", help="The run's folder. Name it again to resume."
)
@click.option("--paper-table", is_flag=True, help="Produce the rows of the paper's table.")
@click.option(
    "--reuse",
    type=options.PATH,
    metavar="DIR",
    help="Take the replies that this other run already has.",
)
@click.option("--answer-column", metavar="NAME", help="Default: found by its usual names.")
@options.group(options.batch, options.model, options.method, options.executor, options.server)
@options.group(options.config, options.as_json)
def evaluate(
    file: Path, out: Path | None, paper_table: bool, reuse: Path | None, as_json: bool, **flags: Any
) -> int:
    """Score a benchmark, and write a report.

    FILE is JSON Lines, JSON, CSV, TSV or xlsx, with a question and an answer in each row.
    """
    from mathvote.cli import batches

    return batches.evaluate(file, out, paper_table, reuse, as_json, flags)


@click.command()
@click.argument("run", type=options.PATH)
@options.group(options.priority, options.min_agreement, options.as_json)
def report(run: Path, priority: str | None, min_agreement: int | None, as_json: bool) -> None:
    """Score a run again, with no model call."""
    from mathvote.cli.summary_view import show_summary
    from mathvote.evaluation.marking import vote_of
    from mathvote.evaluation.report import publish
    from mathvote.evaluation.store import Store

    with Store(run) as store:
        summary = publish(store, vote_of(store, priority, min_agreement))
    if as_json:
        print_json(summary)
    else:
        show_summary(summary, run)


@click.command()
@click.argument("first", type=options.PATH)
@click.argument("second", type=options.PATH)
@click.option("--first-priority", metavar="TOOL|none", help="Default: the run's own.")
@click.option("--second-priority", metavar="TOOL|none", help="Default: the run's own.")
@options.as_json
def compare(
    first: Path,
    second: Path,
    first_priority: str | None,
    second_priority: str | None,
    as_json: bool,
) -> None:
    """Compare two runs of a file, problem by problem.

    Name one run twice to compare two priorities.
    """
    from mathvote.cli.summary_view import show_comparison
    from mathvote.evaluation import scoring
    from mathvote.evaluation.marking import vote_of
    from mathvote.evaluation.store import Store

    with ExitStack() as stack:
        one = stack.enter_context(Store(first))
        other = one if first.resolve() == second.resolve() else stack.enter_context(Store(second))
        result = scoring.compare(
            one, vote_of(one, first_priority), other, vote_of(other, second_priority)
        )
    if as_json:
        print_json(result)
    else:
        show_comparison(result)
