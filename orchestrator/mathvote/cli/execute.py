"""`mathvote exec`."""

import math
import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from mathvote.cli import options
from mathvote.cli.inputs import read_text
from mathvote.cli.terminal import print_json, printable
from mathvote.domain.errors import BadInput
from mathvote.domain.program import Program, Run

if TYPE_CHECKING:
    from mathvote.domain.settings import Settings


@click.command("exec")
@click.argument("file")
@click.option(
    "--timeout", type=click.FloatRange(0.001, 86_400), metavar="SECONDS", help="Default: 5."
)
@click.option("--memory", type=click.IntRange(1, 2**20), metavar="MIB", help="Default: 256.")
@click.option("--stdin", metavar="FILE", help="The program's input. - is standard input.")
@options.group(options.executor, options.server, options.config, options.as_json)
def execute(
    file: str,
    timeout: float | None,
    memory: int | None,
    stdin: str | None,
    as_json: bool,
    **flags: Any,
) -> int:
    """Run one Python program in the sandbox.

    Shows what it prints, and its variable `result`. FILE can be - for standard input. With
    --server, it runs there, if the operator has granted that.
    """
    import asyncio

    if timeout is not None and math.isnan(timeout):
        raise BadInput("--timeout must be a number of seconds")
    if file == stdin == "-":
        raise BadInput("standard input can hold the program or its input, not both")
    program = Program(read_text(file), read_text(stdin) if stdin else "", timeout, memory)
    # A server in the settings alone is for solving: it has never moved this command there.
    run_it = _on_the_server if flags["server"] else _here
    run = asyncio.run(run_it(program, options.settings_from(flags)))
    if as_json:
        print_json(asdict(run))
    else:
        _show(run)
    return 0 if run.status == "ok" else 1


async def _here(program: Program, settings: "Settings") -> Run:
    from mathvote.executors.choice import open_executor
    from mathvote.executors.client import Limits

    executor = open_executor(settings, Limits(program.seconds, program.memory_mib))
    try:
        return await executor.execute(program)
    finally:
        await executor.close()


async def _on_the_server(program: Program, settings: "Settings") -> Run:
    from mathvote.client.connection import Connection

    connection = Connection(settings)
    try:
        return await connection.run(program)
    finally:
        await connection.close()


def _show(run: Run) -> None:
    for text, stream in ((run.stdout, sys.stdout), (run.stderr, sys.stderr)):
        if text:
            print(printable(text).removesuffix("\n"), file=stream, flush=True)
    if run.stdout_truncated:
        print("mathvote: the output was cut at 64 KiB", file=sys.stderr)
    if run.value is not None:
        print(f"result = {printable(run.value)}")
    else:
        why = run.error or "the program did not set the variable `result`"
        print(f"{run.status}: {printable(why)}", file=sys.stderr)
