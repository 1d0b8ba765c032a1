"""`mathvote solve` and `mathvote check`."""

import contextlib
import re
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from mathvote.cli import options
from mathvote.cli.inputs import read_text
from mathvote.cli.terminal import print_json
from mathvote.domain.errors import BadInput
from mathvote.domain.results import Check, Solution

if TYPE_CHECKING:
    from mathvote.client.asynchronous import Asynchronous
    from mathvote.domain.settings import Settings

_Result = TypeVar("_Result", Solution, Check)

_FILE_ONLY = (
    *("limit", "dry_run", "token_cap", "detach"),
    *("question_column", "sheet", "encoding", "decimal", "key_form", "working"),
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
@click.option("--file", type=options.PATH, metavar="IN", help="JSON, CSV, TSV, Parquet or xlsx.")
@click.option("--out", type=options.PATH, metavar="OUT", help="A copy of IN, with the answers.")
@click.option("--expected", metavar="COLUMN", help="Check the answer key in this column.")
@click.option("--working", metavar="COLUMN", help="And find the first wrong step in this one.")
@click.option("--detach", is_flag=True, help="Hand the file to --server URL as a job, and leave.")
@options.explain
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
    from mathvote.cli.solution_view import show_solution

    text = _question_from(question, 'mathvote solve "What is 15% of 80?"')
    solution = _with_solver(options.settings_from(flags), lambda solver: solver.solve(text))
    if as_json:
        print_json(solution.to_dict())
    else:
        show_solution(solution)
    return 0 if solution.value else 1


def _point_to_the_file_commands(_: click.Context, __: click.Parameter, file: str | None) -> None:
    if file:
        raise BadInput(
            "check takes one answer. For a class, use `mathvote mark FILE`. For rows with a key, "
            "`mathvote grade --file`. To check each row with a model, `mathvote solve --file`"
        )


@click.command(cls=_TakesNegativeNumbers)
@click.argument("question", nargs=-1)
@click.option(
    "--file", hidden=True, is_eager=True, expose_value=False, callback=_point_to_the_file_commands
)
@click.option("--out", hidden=True, expose_value=False)
@click.option("--answer", metavar="TEXT", required=True, help="The answer to check.")
@click.option("--working", metavar="FILE", help="Its working, a step a line. - is standard input.")
@click.option("--hint", is_flag=True, help="Give a hint, and nothing that gives the answer away.")
@options.group(options.model, options.method, options.executor, options.server)
@options.group(options.config, options.as_json)
def check(
    question: tuple[str, ...],
    answer: str,
    working: str | None,
    hint: bool,
    as_json: bool,
    **flags: Any,
) -> int:
    """Check someone's answer, and find their first wrong step.

    QUESTION is the problem in words, or - to read it from standard input. It is solved without
    sight of the answer. The exit status is 0 if the answer is confirmed, and otherwise 1.
    """
    from mathvote.cli.solution_view import show_check

    if working == "-" and question == ("-",):
        raise BadInput("standard input can hold the question or the working, not both")
    text = _question_from(question, 'mathvote check "What is 15% of 80?" --answer 12')
    steps = read_text(working) if working else None
    result = _with_solver(
        options.settings_from(flags), lambda solver: solver.check(text, answer, steps, hint=hint)
    )
    if as_json:
        print_json(result.to_dict())
    else:
        show_check(result)
    return 0 if result.verdict == "confirmed" else 1


def _question_from(words: tuple[str, ...], example: str) -> str:
    if not words:
        raise BadInput(f"give a question, such as: {example}")
    return read_text("-") if words == ("-",) else " ".join(word.lstrip(" ") for word in words)


def _with_solver(
    settings: "Settings", work: Callable[["Asynchronous"], Awaitable[_Result]]
) -> _Result:
    import asyncio

    from mathvote.client.shortcut import open_solver
    from mathvote.telemetry import progress

    async def run() -> _Result:
        live = progress.console.is_terminal
        async with open_solver(settings) as solver:
            with progress.console.status("Solving") if live else contextlib.nullcontext():
                return await work(solver)

    return asyncio.run(run())
