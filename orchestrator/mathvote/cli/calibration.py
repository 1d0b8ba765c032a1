"""What `calibrate` does once its arguments are parsed."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from mathvote.calibration.runs import check_enough, fit_run, fit_run_without_labels
from mathvote.cli import batches, summary_view
from mathvote.cli.terminal import print_json, printable
from mathvote.domain.errors import BadInput, Unavailable
from mathvote.domain.options import NONE
from mathvote.domain.settings import Settings
from mathvote.jobs.batch import Batch
from mathvote.jobs.store import Store
from mathvote.jobs.variants import MAIN, Calibration
from mathvote.solver.method import tool_names
from mathvote.voting.profile import write_profile


def calibrate(file: Path, out: Path | None, as_json: bool, flags: dict[str, Any]) -> int:
    dry_run, unlabelled = flags.pop("dry_run"), flags.pop("unlabelled")
    if out is None and not dry_run:
        raise BadInput("give --out PROFILE, a file for the profile")
    if out and out.exists() and (out.is_dir() or (file.exists() and out.samefile(file))):
        raise BadInput(f"{out} is a folder or the input. Choose another --out")
    with ExitStack() as stack:
        if file.is_dir():
            store = stack.enter_context(Store(file))
            given = flags["target_confidence"]
            target = Settings.model_fields["target_confidence"].default if given is None else given
        else:
            batch, settings, reuse = _plan(file, flags, scored=not unlabelled)
            if dry_run or out is None:
                return batches.show_estimate(batch, settings, as_json)
            store, outage = batches.run(batch, settings, batches.folder_beside(out), reuse, stack)
            if outage:
                raise Unavailable(f"{outage}. {batches.RESUME}", reason=outage.reason)
            target = settings.target_confidence
        profile, figures = fit_run_without_labels(store) if unlabelled else fit_run(store, target)
    if out and not dry_run:
        write_profile(profile, out)
        figures["out"] = str(out)
    if as_json:
        print_json(figures)
        return 0
    if unlabelled:
        click.echo(
            f"The tools agreed on {figures['agreed']:,} of {figures['problems']:,} problems. The "
            "confidence is estimated from that, and cannot see a mistake that they share."
        )
    else:
        summary_view.show_calibration(figures, target)
    if "out" in figures:
        click.echo(printable(f"Wrote {out}. Use it with --profile, and the same model options."))
    return 0


def _plan(
    file: Path, flags: dict[str, Any], *, scored: bool
) -> tuple[Batch, Settings, Path | None]:
    repeats, explore, reuse = flags.pop("repeats"), flags.pop("explore"), flags.pop("reuse")
    named = flags.pop("escalate_tools")
    batch, settings = batches.plan(
        file, flags | {"profile": NONE, "min_confidence": 0}, scored=scored
    )
    if settings.server:
        raise BadInput("a profile is fitted where the models are called. Unset the server")
    stronger_tools = tuple(each.strip() for each in named.split(",")) if named else None
    if not set(stronger_tools or ()) <= set(tool_names(settings)):
        raise BadInput(f"--escalate-tools must be among {', '.join(tool_names(settings))}")
    check_enough(min(sum(1 for _ in batch.source.problems()), batch.limit or 2**31))
    if settings.strategy == "paper":
        return batch, settings, reuse
    survey = Calibration(repeats=repeats, explore=explore, stronger_tools=stronger_tools)
    return replace(batch, variants={MAIN: survey}), settings, reuse
