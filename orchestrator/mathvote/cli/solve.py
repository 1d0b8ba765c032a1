"""`mathvote solve`."""

import contextlib
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mathvote.cli import options
from mathvote.cli.inputs import read_text
from mathvote.cli.terminal import print_json
from mathvote.domain.errors import BadInput
from mathvote.domain.results import Solution

if TYPE_CHECKING:
    from mathvote.domain.settings import Settings

_FILE_ONLY = (
    *("limit", "dry_run", "token_cap"),
    *("question_column", "sheet", "encoding", "decimal", "key_form"),
)
_NO_OPTION = re.compile(r"-(?:[^-a-zA-Z]|[a-zA-Z]+[^a-zA-Z=])")


class _TakesNegativeNumbers(click.Command):
    """Takes "-5 + 3 is what?" as the question. An unknown option is still an error."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = (each for each in self.params if isinstance(each, click.Option))
        with_value = {flag for each in options if not each.is_flag for flag in each.opts}
        # A leading space hides a word from the parser, and the question is stripped of it later.
        hidden = [
            f" {word}" if before not in with_value and _NO_OPTION.match(word) else word
            for before, word in zip(["", *args], args, strict=False)
        ]
        return super().parse_args(ctx, hidden)


@click.command(cls=_TakesNegativeNumbers)
@click.argument("question", nargs=-1)
@click.option("--file", type=options.PATH, metavar="IN", help="JSON Lines, JSON, CSV, TSV or xlsx.")
@click.option("--out", type=options.PATH, metavar="OUT", help="A copy of IN, with the answers.")
@click.option("--expected", metavar="COLUMN", help="Check the answer key in this column.")
@options.group(options.batch, options.model, options.method, options.executor, options.server)
@options.group(options.config, options.as_json)
def solve(
    question: tuple[str, ...],
    file: Path | None,
    out: Path | None,
    expected: str | None,
    as_json: bool,
    **flags: Any,
) -> int:
    """Solve one problem, or a file of them.

    QUESTION is the problem in words, or - to read it from standard input. With no endpoint
    set, a small embedded model runs.
    """
    if file:
        if question:
            raise BadInput("give either a question or --file, not both")
        from mathvote.cli import batches

        return batches.solve_file(file, out, expected, as_json, flags)
    for_files = {"out": out, "expected": expected} | {name: flags.pop(name) for name in _FILE_ONLY}
    if names := [name for name, value in for_files.items() if value]:
        raise BadInput(f"--{names[0].replace('_', '-')} needs --file")
    if not question:
        raise BadInput('give a question, such as: mathvote solve "What is 15% of 80?"')

    import asyncio

    from mathvote.cli.solution_view import show_solution

    text = read_text("-") if question == ("-",) else " ".join(word.lstrip(" ") for word in question)
    solution = asyncio.run(_solve(text, options.settings_from(flags)))
    if as_json:
        print_json(solution.to_dict())
    else:
        show_solution(solution)
    return 0 if solution.value else 1


async def _solve(question: str, settings: "Settings") -> Solution:
    from mathvote.client.clients import AsyncClient
    from mathvote.solver.asynchronous import AsyncSolver
    from mathvote.telemetry import progress

    solver = AsyncClient(settings=settings) if settings.server else AsyncSolver(settings)
    live = progress.console.is_terminal
    async with solver:
        with progress.console.status("Solving") if live else contextlib.nullcontext():
            return await solver.solve(question)
