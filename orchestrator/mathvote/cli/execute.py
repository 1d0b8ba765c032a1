"""`mathvote exec`."""

import math
import sys
from dataclasses import asdict
from typing import Any

import click

from mathvote.cli import options
from mathvote.cli.inputs import read_text
from mathvote.cli.terminal import print_json, printable
from mathvote.domain.errors import BadInput
from mathvote.domain.protocols import Run


@click.command("exec")
@click.argument("file")
@click.option(
    "--timeout", type=click.FloatRange(0.001, 86_400), metavar="SECONDS", help="Default: 5."
)
@click.option("--memory", type=click.IntRange(1, 2**20), metavar="MIB", help="Default: 256.")
@options.group(options.executor, options.config, options.as_json)
def execute(
    file: str, timeout: float | None, memory: int | None, as_json: bool, **flags: Any
) -> int:
    """Run one Python program in the sandbox.

    Shows what it prints, and its variable `result`. FILE can be - for standard input.
    """
    import asyncio

    from mathvote.executors.choice import open_executor
    from mathvote.executors.client import Limits

    if timeout is not None and math.isnan(timeout):
        raise BadInput("--timeout must be a number of seconds")
    code = read_text(file)
    executor = open_executor(options.settings_from(flags), Limits(timeout, memory))

    async def run_once() -> Run:
        try:
            return await executor.run(code)
        finally:
            await executor.close()

    run = asyncio.run(run_once())
    if as_json:
        print_json(asdict(run))
    else:
        _show(run)
    return 0 if run.status == "ok" else 1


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
