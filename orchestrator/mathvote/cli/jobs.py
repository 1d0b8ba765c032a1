"""`mathvote jobs`, and `mathvote solve --file` with a server's web port."""

import contextlib
import itertools
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import click
from rich.console import Console
from rich.table import Table

from mathvote.cli import options
from mathvote.cli.terminal import print_json, printable
from mathvote.client.jobs import ENDED, Batch, JobsClient
from mathvote.domain.errors import BadInput, Unavailable
from mathvote.domain.options import Options
from mathvote.domain.settings import Settings
from mathvote.telemetry import progress

_POLL_SECONDS = 0.5
# A job outlasts a restart of its server, and so does following it.
_LONGEST_OUTAGE_SECONDS = 300
_MOST_FAULTS_SHOWN = 10
_READING = ("question_column", "encoding", "decimal", "key_form", "working", "limit")

_connection = options.group(options.server, options.config, options.as_json)
_job = click.argument("job_id", metavar="JOB")
_out = click.option("--out", type=options.PATH, metavar="OUT", help="A file for the results.")


@click.group()
def jobs() -> None:
    """List, follow, fetch and cancel the jobs on a server.

    Give --server the URL of its web port. `mathvote solve --file IN --server URL --detach` starts
    a job, and so does any of OpenAI's clients.
    """


@jobs.command("list")
@click.option("--limit", type=click.IntRange(1), default=20, metavar="N", help="Default: 20.")
@_connection
def list_jobs(limit: int, as_json: bool, **flags: Any) -> None:
    """Show your jobs, newest first."""
    with JobsClient(options.settings_from(flags)) as client:
        found = list(itertools.islice(client.jobs(), limit))
    if as_json:
        return print_json({"jobs": found})
    if not found:
        return click.echo("There are no jobs.")
    table = Table("job", "created", "file", "status", "done", "failed", box=None, pad_edge=False)
    for job in found:
        counts, waiting = job["request_counts"], job["waiting"]
        table.add_row(
            job["id"],
            f"{datetime.fromtimestamp(job['created_at']):%Y-%m-%d %H:%M}",
            printable(job["filename"]),
            printable(f"waiting ({waiting['reason']})" if waiting else job["status"]),
            f"{counts['completed']:,} of {counts['total']:,}",
            f"{counts['failed']:,}",
        )
    # An id must stay whole to be copied, however narrow the terminal.
    return Console(markup=False, highlight=False, emoji=False, width=400).print(table, crop=False)


@jobs.command()
@_job
@_out
@_connection
def follow(job_id: str, out: Path | None, as_json: bool, **flags: Any) -> int:
    """Show a job's progress until it ends. With --out, then fetch it."""
    with JobsClient(options.settings_from(flags)) as client:
        job = _followed(client, client.job(job_id))
        return _report(job, _fetch(client, job, out) if out else [], as_json)


@jobs.command()
@_job
@_out
@_connection
def fetch(job_id: str, out: Path | None, as_json: bool, **flags: Any) -> int:
    """Save a finished job's results, and beside them its rows that failed."""
    with JobsClient(options.settings_from(flags)) as client:
        if (job := client.job(job_id))["status"] not in ENDED:
            raise BadInput(f"the job is {job['status']}. Wait for it with `mathvote jobs follow`")
        _mention_faults(job, set())
        return _report(job, _fetch(client, job, out), as_json)


@jobs.command()
@_job
@_connection
def cancel(job_id: str, as_json: bool, **flags: Any) -> None:
    """Stop a job. The rows that are done can still be fetched."""
    with JobsClient(options.settings_from(flags)) as client:
        job = client.cancel(job_id)
    if as_json:
        return print_json(job)
    return click.echo(printable(f"{job['id']} is {job['status']}."))


@jobs.command()
@_job
@_connection
def delete(job_id: str, as_json: bool, **flags: Any) -> None:
    """Delete a finished job's files from the server: its input and its results."""
    with JobsClient(options.settings_from(flags)) as client:
        job = client.job(job_id)
        ids = [
            job[name] for name in ("input_file_id", "output_file_id", "error_file_id") if job[name]
        ]
        for file_id in ids:
            client.delete_file(file_id)
    if as_json:
        return print_json({"deleted": ids})
    return click.echo(printable(f"Deleted the files of {job['id']}."))


def hand_over(
    file: Path,
    settings: Settings,
    reading: dict[str, Any],
    *,
    out: Path | None,
    expected: str | None,
    detach: bool,
    as_json: bool,
) -> int:
    """Makes the file a job. Unless told to `detach`, follows it and saves its results as `out`.

    `reading` has the flags that only a file has.
    """
    if reading.get("token_cap"):
        raise BadInput("a job is held to its tenant's quota. Leave out --token-cap")
    if settings.prompts:
        raise BadInput("with a server, its operator chooses the prompts. Leave out --prompts")
    if detach == bool(out):
        raise BadInput("give either --out OUT, to wait for the answers, or --detach")
    if out and out.exists() and file.exists() and out.samefile(file):
        raise BadInput(f"--out is the input file, {file}. Choose another name")
    chosen = settings.model_fields_set & Options.model_fields.keys()
    worksheet = {name: reading.get(name) for name in _READING} | {
        "expected": expected,
        "sheets": list(reading.get("sheet") or ()),
        "output_suffix": out and (out.suffix.lower() or ".none"),
        "options": settings.model_dump(mode="json", include=chosen),
    }
    with JobsClient(settings) as client:
        job = client.submit(file, "/v1/check" if expected else "/v1/solve", worksheet)
        if out:
            _mention(f"the job is {job['id']}. It goes on if you leave")
            job = _followed(client, job)
            return _report(job, _fetch(client, job, out), as_json)
        # Whoever leaves should first know whether the file can be read.
        job = next(each for each in _polled(client, job) if each["status"] != "validating")
    _mention_faults(job, set())
    if job["status"] == "failed":
        raise _failure(job)
    if as_json:
        print_json(job)
    else:
        click.echo(printable(job["id"]))
        total = job["request_counts"]["total"]
        _mention(f"the server has {total:,} rows. See `mathvote jobs follow {job['id']}`")
    return 0


def _polled(client: JobsClient, job: Batch) -> Iterator[Batch]:
    """The job again and again, up to its end."""
    yield job
    reached = time.monotonic()
    while job["status"] not in ENDED:
        time.sleep(_POLL_SECONDS)
        try:
            job, reached = client.job(job["id"]), time.monotonic()
        except Unavailable as error:
            if not error.retry_after or time.monotonic() - reached > _LONGEST_OUTAGE_SECONDS:
                raise
        yield job


def _followed(client: JobsClient, first: Batch) -> Batch:
    said: set[str] = set()
    with contextlib.ExitStack() as stack:
        report, shown = None, None
        for job in _polled(client, first):
            _mention_faults(job, said)
            counts = job["request_counts"]
            if counts["total"] and job["status"] not in ("cancelled", "expired"):
                report = report or stack.enter_context(progress.track("Solving", counts["total"]))
                if (done := counts["completed"] + counts["failed"]) != shown:
                    report(shown := done)
    return job


def _mention_faults(job: Batch, said: set[str]) -> None:
    """Prints the job's warnings, its bad lines and what it waits for, unless they are in `said`."""
    news = {each: each for each in job["warnings"]}
    if job["status"] != "failed" and job["worksheet"] is None and job["errors"]:
        news |= {text: text for text in map(_fault, job["errors"]["data"][:_MOST_FAULTS_SHOWN])}
    if waiting := job["waiting"]:
        news[waiting["reason"]] = f"the job is waiting: {waiting['message']}"
    for name, text in news.items():
        if name not in said:
            said.add(name)
            _mention(text)


def _fetch(client: JobsClient, job: Batch, out: Path | None) -> list[Path]:
    """Returns the files that it wrote."""
    written = []
    if file_id := job["output_file_id"]:
        name = Path(client.file_name(file_id))
        if out is None and name.exists():
            raise BadInput(f"{name} is here already. Give --out OUT")
        if out and job["worksheet"] is not None and out.suffix.lower() != name.suffix:
            raise BadInput(
                f"the results are a {name.suffix} file. Fetch {job['id']} under such a name"
            )
        client.download(file_id, out := out or name)
        written.append(out)
    if file_id := job["error_file_id"]:
        beside = Path(f"{out}.errors.jsonl" if out else client.file_name(file_id))
        client.download(file_id, beside)
        written.append(beside)
    return written


def _report(job: Batch, written: list[Path], as_json: bool) -> int:
    """Says how the job ended. The exit status is 0 if every row was done, and otherwise 1."""
    if job["status"] == "failed":
        raise _failure(job)
    counts = job["request_counts"]
    if as_json:
        print_json(job | {"written": list(map(str, written))})
    else:
        tally = job["tally"] or {"done": counts["completed"], "failed": counts["failed"]}
        rows = ", ".join(f"{count:,} {kind}" for kind, count in tally.items())
        click.echo(printable(f"The job is {job['status']}: {rows}."))
        for path in written:
            click.echo(printable(f"Wrote {path}."))
    return int(job["status"] != "completed" or counts["failed"] > 0)


def _failure(job: Batch) -> BadInput:
    return BadInput(_fault(job["errors"]["data"][0]))


def _fault(error: dict[str, Any]) -> str:
    return f"line {error['line']}: {error['message']}" if error["line"] else error["message"]


def _mention(message: str) -> None:
    progress.console.print(printable(f"mathvote: {message}"))
