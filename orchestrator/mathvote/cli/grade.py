"""`mathvote grade`. It imports little at the top, so that one answer is marked quickly."""

from pathlib import Path
from typing import Any

import click

from mathvote.cli.terminal import print_json, printable
from mathvote.domain.errors import BadInput

_PATH = click.Path(path_type=Path)
_VERDICTS = ("correct", "incorrect", "unsure")
_REASONS = {
    "unit": "the number fits, but in the wrong unit",
    "rounding": "the difference is one of rounding",
    "part": "only a part of it is right",
    "form": "its value is right, but it is not in the form that the question asks for",
    "unreadable": "the answer or the key could not be read as one answer",
    "limit": "it is too large or too involved to compare",
}


@click.command()
@click.option("--key", metavar="KEY", help="The right answer.")
@click.option("--answer", metavar="TEXT", help="An answer or a whole reply. - is standard input.")
@click.option("--question", metavar="Q", help="It can ask for a unit, a rounding or a form.")
@click.option("--file", type=_PATH, metavar="IN", help="Rows that each have a key and an answer.")
@click.option("--out", type=_PATH, metavar="OUT", help="A copy of IN, with the verdicts.")
@click.option("--key-column", metavar="NAME", help="Default: found by its usual names.")
@click.option("--answer-column", metavar="NAME", help="Default: found by its usual names.")
@click.option("--question-column", metavar="NAME", help="Default: found by its usual names.")
@click.option("--sheet", metavar="NAME", help="A sheet of a workbook.")
@click.option("--encoding", metavar="NAME", help="Default: detected.")
@click.option("--decimal", type=click.Choice(["point", "comma"]), help="The file's decimal mark.")
@click.option(
    "--key-form",
    type=click.Choice(["value", "from-0", "from-1"]),
    help="Whether a number beside a list of options is the key, or its place in the list.",
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def grade(
    key: str | None,
    answer: str | None,
    question: str | None,
    file: Path | None,
    as_json: bool,
    **for_files: Any,
) -> int:
    """Mark an answer against a key, or a file of them, with no model.

    For one answer, the exit status is 0 if it is correct, and otherwise 1. To mark a form's
    export, with a row for each pupil, use `mathvote mark`.
    """
    if file:
        if answer is not None or question is not None:
            raise BadInput("give either --answer or --file, not both")
        return _grade_file(file, key, as_json, **for_files)
    if names := [name for name, value in for_files.items() if value]:
        raise BadInput(f"--{names[0].replace('_', '-')} needs --file")
    if key is None or answer is None:
        raise BadInput("give a key and an answer, such as: mathvote grade --key 3/4 --answer 0.75")
    from mathvote.cli.inputs import read_text
    from mathvote.client import grading

    result = grading.grade(read_text("-") if answer == "-" else answer, key, question)
    if as_json:
        print_json(result.to_dict())
    else:
        why = f" ({result.reason}): {_REASONS[result.reason]}" if result.reason else ""
        click.echo(result.verdict + why)
    return 0 if result.verdict == "correct" else 1


def _grade_file(
    file: Path,
    key: str | None,
    as_json: bool,
    *,
    out: Path | None,
    key_column: str | None,
    answer_column: str | None,
    **reading: str | None,
) -> int:
    from mathvote.cli.inputs import mention_file
    from mathvote.tables.answered import AnsweredFile
    from mathvote.tables.classes import ClassFile
    from mathvote.tables.forms import ClassExport
    from mathvote.tables.rows import ReadOptions
    from mathvote.worksheets.graded import write_graded

    options = ReadOptions(answer_column=key_column, **reading)
    try:
        source = AnsweredFile(file, options, answer_column)
    except ClassExport:
        if (pupils := ClassFile(file, options, key)).key is None:
            raise  # Solving the questions takes a model, which this command never starts.
        from mathvote.cli.marks import mark_class

        return mark_class(pupils, out, as_json, {})
    if key is not None:
        raise BadInput("the keys of a file are in a column. Name it with --key-column")
    if out is None:
        raise BadInput("give --out OUT, a file for the verdicts")
    mention_file(source, out)
    counts = write_graded(source, out)
    if as_json:
        verdicts = {verdict: counts[verdict] for verdict in _VERDICTS}
        print_json({"answers": counts.total(), "counts": verdicts, "out": str(out)})
    else:
        click.echo(printable(f"Wrote {out}: {', '.join(f'{counts[v]:,} {v}' for v in _VERDICTS)}."))
    return 0
