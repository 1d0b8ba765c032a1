"""`mathvote exec`."""

import itertools
import math
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mathvote.cli import options
from mathvote.cli.inputs import read_text
from mathvote.cli.terminal import print_json, printable
from mathvote.domain.errors import BadInput
from mathvote.domain.program import MAX_INPUT, MAX_MEMORY_MIB, MAX_SECONDS, Batch, Program, Run
from mathvote.system.atomic import replacing

if TYPE_CHECKING:
    from mathvote.domain.settings import Settings


@click.command("exec")
@click.argument("file")
@click.option(
    "--timeout", type=click.FloatRange(0.001, MAX_SECONDS), metavar="SECONDS", help="Default: 5."
)
@click.option(
    "--memory", type=click.IntRange(1, MAX_MEMORY_MIB), metavar="MIB", help="Default: 256."
)
@click.option(
    "--stdin",
    "inputs",
    metavar="FILE",
    multiple=True,
    help="The program's input. - is standard input. Repeat it for one run on each.",
)
@click.option("--stop-at-failure", is_flag=True, help="With several inputs, stop at a failure.")
@click.option(
    "--file",
    "files",
    metavar="PATH",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A file for the program's working folder. It can be repeated.",
)
@click.option(
    "--fetch",
    metavar="NAME",
    multiple=True,
    help="A file to save here from that folder. It can be repeated.",
)
@click.option(
    "--session", metavar="ID", help="With a server: 'new' keeps variables, and an ID goes on."
)
@options.group(options.executor, options.server, options.config, options.as_json)
def execute(
    file: str,
    timeout: float | None,
    memory: int | None,
    inputs: tuple[str, ...],
    stop_at_failure: bool,
    files: tuple[Path, ...],
    fetch: tuple[str, ...],
    session: str | None,
    as_json: bool,
    **flags: Any,
) -> int:
    """Run one Python program in the sandbox.

    Shows what it prints, and its variable `result`, and saves its figures here. FILE can be - for
    standard input. With --server, it runs there, if the operator has granted that.
    """
    import asyncio

    if timeout is not None and math.isnan(timeout):
        raise BadInput("--timeout must be a number of seconds")
    if (file, *inputs).count("-") > 1:
        raise BadInput("standard input can hold the program or its input, not both")
    if fetch and len(inputs) > 1:
        raise BadInput("--fetch takes the files of one run. Give --stdin only once")
    settings = options.settings_from(flags)
    if session and not flags["server"] and settings.executor in (None, "local", "docker"):
        raise BadInput("a session would end with this command. Give --server")
    code, texts = read_text(file), [read_text(name, limit=MAX_INPUT) for name in inputs]
    stdin = texts[0] if len(texts) == 1 else ""
    program = Program(
        code, stdin, timeout, memory, files=_read_files(files), fetch_files=fetch, session=session
    )
    work = Batch(program, texts, stop_at_failure) if len(texts) > 1 else program
    # A server in the settings alone is for solving: it does not move this command there.
    runs = asyncio.run((_on_the_server if flags["server"] else _here)(work, settings))
    for name, run in zip(inputs or ("",), runs, strict=False):
        if as_json:
            print_json(run.to_dict())
        else:
            _show(run, name if len(inputs) > 1 else "")
    _save(runs, fetch, with_figures=not as_json)
    # Only JSON has a field that tells of cut output.
    have_passed = (run.return_code == 0 if as_json else run.succeeded for run in runs)
    return 0 if all(have_passed) and set(fetch) <= runs[0].files.keys() else 1


def _read_files(paths: Sequence[Path]) -> dict[str, bytes]:
    """A path beneath this folder keeps its place in the working folder. Another goes at the top."""
    files: dict[str, bytes] = {}
    for path in dict.fromkeys(paths):
        name = path.name if path.anchor or ".." in path.parts else path.as_posix()
        if name in files:
            raise BadInput(f"two files would both be named {name} in the working folder")
        try:
            with path.open("rb") as file:
                files[name] = file.read(MAX_INPUT + 1)
        except OSError as error:
            raise BadInput(f"cannot read {path}: {error.strerror}") from None
        if len(files[name]) > MAX_INPUT:
            raise BadInput(f"{path} is too large: files and input may total {MAX_INPUT:,} bytes")
    return files


async def _here(work: Program | Batch, settings: "Settings") -> list[Run]:
    from mathvote.executors.choice import open_executor
    from mathvote.executors.client import Limits

    program = work.program if isinstance(work, Batch) else work
    executor = open_executor(settings, Limits(program.seconds, program.memory_mib))
    try:
        if isinstance(work, Batch):
            return (await executor.execute_many(work))[0]
        return [await executor.execute(work)]
    finally:
        await executor.close()


async def _on_the_server(work: Program | Batch, settings: "Settings") -> list[Run]:
    from mathvote.client.connection import Connection
    from mathvote.client.sandbox import RemoteSandbox

    sandbox = RemoteSandbox(Connection(settings))
    try:
        return (
            await sandbox.run_many(work) if isinstance(work, Batch) else [await sandbox.run(work)]
        )
    finally:
        await sandbox.connection.close()


def _show(run: Run, heading: str) -> None:
    if heading:
        print(f"==> {printable(heading)} <==")
    for text, stream in ((run.stdout, sys.stdout), (run.stderr, sys.stderr)):
        is_followed = heading or run.value is not None or stream is sys.stderr or stream.isatty()
        end = "\n" if text and is_followed and not text.endswith("\n") else ""
        print(printable(text), end=end, file=stream, flush=True)
    if run.value is not None:
        print(f"result = {printable(run.value)}", flush=True)
    if run.error:
        print(f"{run.status}: {printable(run.error)}", file=sys.stderr)
    for notice in run.notices:
        _tell(notice)
    if run.session and run.new_session:
        _tell(f"to go on in this session, give --session {run.session}")


def _save(runs: list[Run], fetch: Sequence[str], *, with_figures: bool) -> None:
    """A fetched file replaces one of its name. A figure takes the first name that is free."""
    names = (Path(f"figure-{number}.png") for number in itertools.count(1))
    try:
        for name in runs[0].files.keys() & fetch:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            with replacing(Path(name)) as draft:
                draft.write_bytes(runs[0].files[name])
        for figure in (each for run in runs for each in run.figures if with_figures):
            path = next(each for each in names if not each.exists())
            path.write_bytes(figure)
            _tell(f"saved {path}")
    except OSError as error:
        raise BadInput(f"cannot write {error.filename}: {error.strerror}") from None


def _tell(notice: str) -> None:
    print(f"mathvote: {printable(notice)}", file=sys.stderr)
