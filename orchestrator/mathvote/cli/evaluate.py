"""`mathvote eval`, and the commands that work on its runs."""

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
    "--baseline",
    type=click.IntRange(1, 64),
    metavar="N",
    help="Also run self-consistency, with up to N samples of reasoning.",
)
@click.option(
    "--response-column",
    metavar="NAME|none",
    help="Score these responses, and call no model. Default: found by its usual names.",
)
@options.group(options.reuse, options.answer_column, options.group_by)
@options.group(options.batch, options.model, options.method, options.executor, options.server)
@options.group(options.config, options.as_json)
def evaluate(
    file: Path, out: Path | None, response_column: str | None, as_json: bool, **flags: Any
) -> int:
    """Score a benchmark, and write a report.

    FILE is JSON Lines, JSON, CSV, TSV, Parquet or xlsx, with a question and an answer in each row.
    If it also has a column of responses, those are scored, and no model is called.
    """
    from mathvote.cli import batches, grade_responses

    if column := grade_responses.column_to_score(file, out, response_column, flags):
        return grade_responses.score(file, column, out, as_json, flags)
    return batches.evaluate(file, out, as_json, flags)


@click.command()
@click.argument("run", type=options.PATH)
@options.group(options.priority, options.min_agreement, options.profile, options.min_confidence)
@options.group(options.group_by, options.as_json)
def report(run: Path, group_by: str | None, as_json: bool, **rules: Any) -> None:
    """Score a run again, with no model call."""
    from mathvote.cli.summary_view import show_summary
    from mathvote.evaluation.report import publish
    from mathvote.jobs.marked import vote_of
    from mathvote.jobs.store import Store

    with Store(run) as store:
        summary = publish(store, vote_of(store, **rules), group_by)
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
    from mathvote.jobs.marked import vote_of
    from mathvote.jobs.store import Store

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


@click.command()
@click.argument("file", type=options.PATH)
@click.option("--out", type=options.PATH, metavar="PROFILE", help="Name it again to resume.")
@click.option(
    "--repeats", type=click.IntRange(0, 16), default=2, help="Samples of each tool. Default: 2."
)
@click.option(
    "--explore",
    type=click.FloatRange(0, 1),
    default=0.25,
    metavar="SHARE",
    help="Of the problems where the tools agree, those that still get every call. Default: 0.25.",
)
@click.option(
    "--escalate-tools", metavar="LIST", help="What the stronger model tries. Default: code,cot."
)
@click.option(
    "--unlabelled",
    is_flag=True,
    default=None,
    help="Fit from the questions alone, by how often the tools agree.",
)
@options.group(options.reuse, options.answer_column, options.batch, options.model)
@options.group(options.attempts, options.executor, options.config, options.as_json)
def calibrate(file: Path, out: Path | None, as_json: bool, **flags: Any) -> int:
    """Fit a profile, which gives each answer a confidence.

    FILE has problems, with their answers unless --unlabelled is given: 300 are enough. Or it is
    the folder of a run, and then no model is called.
    """
    from mathvote.cli import calibration

    return calibration.calibrate(file, out, as_json, flags)
