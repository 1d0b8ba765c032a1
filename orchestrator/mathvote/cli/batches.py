"""What `eval` and `solve --file` do once their arguments are parsed."""

import asyncio
from contextlib import ExitStack
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import click

from mathvote.cli import options, summary_view
from mathvote.cli.inputs import mention_encoding
from mathvote.cli.terminal import print_json, printable
from mathvote.domain.errors import BadInput, Unavailable
from mathvote.domain.settings import Settings, amend
from mathvote.evaluation import paper, report
from mathvote.evaluation.batch import Batch, failed_rows, prepare, solve_pending
from mathvote.evaluation.estimate import estimate
from mathvote.evaluation.marking import vote_of
from mathvote.evaluation.output import Output, check_target
from mathvote.evaluation.resuming import with_recorded_model
from mathvote.evaluation.store import Store
from mathvote.evaluation.workers import open_worker
from mathvote.solver.method import Method
from mathvote.tables.problems import ProblemFile
from mathvote.tables.rows import ReadOptions

_MOST_NAMED = 50
_RESUME = "Run the same command again to resume"


def evaluate(
    file: Path,
    out: Path | None,
    table: bool,
    reuse: Path | None,
    as_json: bool,
    flags: dict[str, Any],
) -> int:
    dry_run = flags.pop("dry_run")
    batch, settings = _plan(file, flags, scored=True)
    if table:
        batch, settings = replace(batch, paper_table=True), _as_in_the_paper(settings, flags)
    if dry_run:
        return _estimate(batch, settings, as_json)
    if out is None:
        raise BadInput("give --out DIR, a folder for the run")
    if file.resolve() in {(out / name).resolve() for name in report.FILES}:
        raise BadInput(f"the run would overwrite {file}. Choose another --out")
    if reuse and (settings.server or reuse.resolve() == out.resolve()):
        raise BadInput("--reuse takes another run's folder, and does not work with a server")
    with ExitStack() as stack:
        batch = replace(batch, earlier=stack.enter_context(Store(reuse)) if reuse else None)
        store, outage = asyncio.run(_run(batch, settings, out, stack))
        summary = report.publish(store, vote_of(store))
    if as_json:
        print_json(summary | ({"error": str(outage)} if outage else {}))
    elif summary["problems"]:
        summary_view.show_summary(summary, out)
    return _status(outage, summary["pending"])


def solve_file(
    file: Path, out: Path | None, expected: str | None, as_json: bool, flags: dict[str, Any]
) -> int:
    dry_run = flags.pop("dry_run")
    batch, settings = _plan(file, flags | {"answer_column": expected}, scored=False)
    if dry_run:
        return _estimate(batch, settings, as_json)
    if out is None:
        raise BadInput("give --out OUT, a file for the answers")
    check_target(file, out)
    with ExitStack() as stack:
        folder = out.with_name(f"{out.name}.mathvote")
        store, outage = asyncio.run(_run(batch, settings, folder, stack))
        output = Output(batch.source, store, vote_of(store), checking=expected is not None)
        output.write(out)
    counts = output.counts
    if as_json:
        result = {"problems": counts.total(), "pending": counts["pending"], "counts": counts}
        print_json(result | {"out": str(out)} | ({"error": str(outage)} if outage else {}))
    elif counts["pending"] < counts.total():
        tally = ", ".join(f"{count:,} {name}" for name, count in counts.most_common())
        click.echo(printable(f"Wrote {out}: {tally}."))
    return _status(outage, counts["pending"]) or int(counts["none"] == counts.total())


def _plan(file: Path, flags: dict[str, Any], *, scored: bool) -> tuple[Batch, Settings]:
    flags = dict(flags)
    reading = ReadOptions(**{field.name: flags.pop(field.name) for field in fields(ReadOptions)})
    limit, token_cap = flags.pop("limit"), flags.pop("token_cap")
    settings = options.settings_from(flags)
    batch = Batch(
        source=ProblemFile(file, reading, scored=scored),
        priority=settings.priority,
        min_agreement=settings.min_agreement,
        limit=limit,
        token_cap=token_cap,
    )
    if batch.source.encoding and not reading.encoding:
        mention_encoding(str(file), batch.source.encoding, "give --encoding")
    if unused := ", ".join(map(repr, batch.source.unused)):
        message = f"{file} also has {unused}, which the model will not see"
        message += ". If that is a part of the question, move it into the question's column"
        click.echo(printable(f"mathvote: {message}"), err=True)
    return batch, settings


def _as_in_the_paper(settings: Settings, flags: dict[str, Any]) -> Settings:
    fixed = paper.VARIANTS[paper.MAIN]
    for name, value in fixed.items():
        if flags[name] is not None and getattr(settings, name) != value:
            raise BadInput(f"--paper-table follows the paper's method. Leave out --{name}")
    return amend(settings, fixed)


def _estimate(batch: Batch, settings: Settings, as_json: bool) -> int:
    figures = asyncio.run(estimate(batch, Method.of(settings)))
    (print_json if as_json else summary_view.show_estimate)(figures)
    return 0


async def _run(
    batch: Batch, settings: Settings, folder: Path, stack: ExitStack
) -> tuple[Store, Unavailable | None]:
    worker = open_worker(settings)  # Wrong settings are refused before a folder is made.
    try:
        store = stack.enter_context(Store(folder, create=True))
        if (resumed := with_recorded_model(settings, store)) is not settings:
            await worker.close()
            worker = open_worker(resumed)
        prepare(batch, worker, store)
        outage = await solve_pending(batch, worker, store)
    except asyncio.CancelledError:
        click.echo(f"\nmathvote: interrupted. {_RESUME}", err=True)
        raise
    finally:
        await worker.close()
    if outage and outage.reason == "STORAGE":
        raise Unavailable(f"{outage}. {_RESUME}", reason=outage.reason)
    if outage and (rows := failed_rows(batch, store)):
        named = ", ".join(map(str, rows[:_MOST_NAMED])) + ", ..." * (len(rows) > _MOST_NAMED)
        outage = Unavailable(
            f"{outage}. Rows that could not be done: {named}", reason=outage.reason
        )
    return store, outage


def _status(outage: Unavailable | None, pending: int) -> int:
    if outage is None:
        return 0
    click.echo(printable(f"mathvote: {outage}. {pending:,} pending. {_RESUME}"), err=True)
    return 3
