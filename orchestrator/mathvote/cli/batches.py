"""What the commands that solve a file do once their arguments are parsed."""

import asyncio
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import click

from mathvote.cli import options, summary_view
from mathvote.cli.inputs import mention
from mathvote.cli.terminal import print_json, printable
from mathvote.domain.errors import BadInput, Unavailable
from mathvote.domain.options import NONE
from mathvote.domain.settings import Settings, amend
from mathvote.evaluation import paper, report
from mathvote.evaluation.scoring import find_group_column
from mathvote.jobs.batch import Batch, failed_rows, prepare, solve_pending
from mathvote.jobs.estimate import estimate
from mathvote.jobs.marked import mark_all, vote_of
from mathvote.jobs.resuming import as_recorded
from mathvote.jobs.store import Store
from mathvote.jobs.variants import BASELINE, BASELINE_TOOL, MAIN, Baseline, Variant
from mathvote.jobs.workers import open_worker
from mathvote.solver.method import Method
from mathvote.solver.profiles import Profiles
from mathvote.tables.collection import Problems
from mathvote.tables.rows import ReadOptions
from mathvote.worksheets.output import Output, check_target

_MOST_NAMED = 50
RESUME = "Run the same command again to resume"
_SCORING = ("priority", "min_agreement", "min_confidence", "target_confidence")
_FOR_THE_FILE = ("limit", "token_cap", *(each.name for each in fields(ReadOptions)))
_VERDICTS = ("confirmed", "disputed", "unsure")


def evaluate(file: Path, out: Path | None, as_json: bool, flags: dict[str, Any]) -> int:
    """`mathvote eval`: solves what is pending, writes the report, and gives the exit status."""
    dry_run, reuse, group_by = flags.pop("dry_run"), flags.pop("reuse"), flags.pop("group_by")
    table, baseline = flags.pop("paper_table"), flags.pop("baseline")
    batch, settings = plan(file, flags, scored=True)
    variants = dict(batch.variants)
    if table:
        settings = _as_in_the_paper(settings, flags)
        variants = {name: Variant(changes) for name, changes in paper.VARIANTS.items()}
    if baseline:
        if settings.server or BASELINE_TOOL not in settings.tools:
            raise BadInput(f"--baseline needs the tool {BASELINE_TOOL}, and no server")
        variants[BASELINE] = Baseline(samples=baseline)
    scoring = batch.scoring | {"paper_table": table, "baseline": baseline}
    batch = replace(batch, variants=variants, scoring=scoring)
    if group_by:
        find_group_column(batch.source.problems(), group_by)
    if dry_run:
        return show_estimate(batch, settings, as_json)
    if out is None:
        raise BadInput("give --out DIR, a folder for the run")
    if file.resolve() in {(out / name).resolve() for name in report.FILES}:
        raise BadInput(f"the run would overwrite {file}. Choose another --out")
    with ExitStack() as stack:
        store, outage = run(batch, settings, out, reuse, stack)
        with _resumable_writing():
            summary = report.publish(store, vote_of(store), group_by)
    if as_json:
        print_json(summary | ({"error": str(outage)} if outage else {}))
    elif summary["problems"]:
        summary_view.show_summary(summary, out)
    return _status(outage, summary["pending"])


def solve_file(
    file: Path, out: Path | None, expected: str | None, as_json: bool, flags: dict[str, Any]
) -> int:
    """`mathvote solve --file`: here, through a server's gRPC port, or as a job on its web port."""
    dry_run, detach = flags.pop("dry_run"), flags.pop("detach", False)
    if flags["working"] and not expected:
        raise BadInput("--working needs --expected, the column of the answers to check")
    for_the_file = {name: flags.get(name) for name in _FOR_THE_FILE}
    settings = options.settings_from({n: v for n, v in flags.items() if n not in for_the_file})
    if not dry_run and (detach or "://" in (settings.server or "")):
        from mathvote.cli.jobs import hand_over

        return hand_over(
            file, settings, for_the_file, out=out, expected=expected, detach=detach, as_json=as_json
        )
    batch, settings = plan(file, flags | {"answer_column": expected}, scored=False)
    if out and (lost := check_target(batch.source, out)):
        mention(f"{out} cannot keep all of {file}: not {', nor '.join(lost)}")
    if dry_run:
        return show_estimate(batch, settings, as_json)
    if out is None:
        raise BadInput("give --out OUT, a file for the answers")
    with ExitStack() as stack:
        store, outage = run(
            replace(batch, follows_edits=True), settings, folder_beside(out), None, stack
        )
        results = (
            (p, marked.outcome() if marked else None)
            for p, marked in mark_all(store, vote_of(store))
        )
        output = Output(batch.source, results, checking=expected is not None)
        with _resumable_writing():
            output.write(out)
    counts = output.counts
    if as_json:
        result = {"problems": counts.total(), "pending": counts["pending"], "counts": counts}
        print_json(result | {"out": str(out)} | ({"error": str(outage)} if outage else {}))
    elif counts["pending"] < counts.total():
        names = dict.fromkeys([*(_VERDICTS if expected else ()), *dict(counts.most_common())])
        click.echo(printable(f"Wrote {out}: {', '.join(f'{counts[n]:,} {n}' for n in names)}."))
    return _status(outage, counts["pending"]) or int(counts["none"] == counts.total())


def folder_beside(out: Path) -> Path:
    """Where the run behind an output file is kept."""
    return out.with_name(f"{out.name}.mathvote")


def plan(file: Path, flags: dict[str, Any], *, scored: bool) -> tuple[Batch, Settings]:
    """Opens the file as the flags say, and prints its warnings."""
    flags = dict(flags)
    sheets, limit, token_cap = flags.pop("sheet"), flags.pop("limit"), flags.pop("token_cap")
    reading = ReadOptions(**{each.name: flags.pop(each.name, None) for each in fields(ReadOptions)})
    settings = options.settings_from(flags)
    source = Problems(file, reading, sheets, scored=scored)
    scoring = {name: getattr(settings, name) for name in _SCORING} | {"paper_table": False}
    for warning in source.warnings():
        mention(f"{file}: {warning}")
    return Batch(source=source, scoring=scoring, limit=limit, token_cap=token_cap), settings


def run(
    batch: Batch, settings: Settings, folder: Path, reuse: Path | None, stack: ExitStack
) -> tuple[Store, Unavailable | None]:
    """Solves what is pending. The store stays open until `stack` closes."""
    if reuse and (settings.server or reuse.resolve() == folder.resolve()):
        raise BadInput("--reuse takes another run's folder, and does not work with a server")
    batch = replace(batch, earlier=stack.enter_context(Store(reuse)) if reuse else None)
    return asyncio.run(_run(batch, settings, folder, stack))


def show_estimate(batch: Batch, settings: Settings, as_json: bool) -> int:
    """`--dry-run`: prints what the batch would cost."""
    method = Method.of(settings)
    method = method if settings.server else Profiles(settings).apply(method)
    figures = asyncio.run(estimate(batch, method))
    (print_json if as_json else summary_view.show_estimate)(figures)
    return 0


def _as_in_the_paper(settings: Settings, flags: dict[str, Any]) -> Settings:
    fixed = paper.VARIANTS[MAIN] | {"profile": NONE, "escalate_to": NONE}
    for name, value in fixed.items():
        if flags[name] is not None and getattr(settings, name) != value:
            flag = name.replace("_", "-")
            raise BadInput(f"--paper-table follows the paper's method. Leave out --{flag}")
    return amend(settings, paper.VARIANTS[MAIN] if settings.server else fixed)


@contextmanager
def _resumable_writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = f"cannot write {error.filename}: {error.strerror}. No reply is lost. {RESUME}"
        raise Unavailable(message, reason="STORAGE") from None


async def _run(
    batch: Batch, settings: Settings, folder: Path, stack: ExitStack
) -> tuple[Store, Unavailable | None]:
    worker = open_worker(settings)  # Wrong settings are refused before a folder is made.
    try:
        store = stack.enter_context(Store(folder, create=True))
        if (resumed := as_recorded(settings, store)) is not settings:
            await worker.close()
            worker = open_worker(resumed)
        prepare(batch, worker, store)
        outage = await solve_pending(batch, worker, store)
    except asyncio.CancelledError:
        click.echo(f"\nmathvote: interrupted. {RESUME}", err=True)
        raise
    finally:
        await worker.close()
    if outage and outage.reason == "STORAGE":
        raise Unavailable(f"{outage}. {RESUME}", reason=outage.reason)
    if outage and (rows := failed_rows(batch, store)):
        named = ", ".join(map(str, rows[:_MOST_NAMED])) + ", ..." * (len(rows) > _MOST_NAMED)
        outage = Unavailable(
            f"{outage}. Rows that could not be done: {named}", reason=outage.reason
        )
    return store, outage


def _status(outage: Unavailable | None, pending: int) -> int:
    if outage is None:
        return 0
    click.echo(printable(f"mathvote: {outage}. {pending:,} pending. {RESUME}"), err=True)
    return 3
