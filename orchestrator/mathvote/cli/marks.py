"""`mathvote mark`, which marks a class."""

import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mathvote.cli import options
from mathvote.cli.inputs import mention, mention_file
from mathvote.cli.terminal import print_json
from mathvote.domain.errors import BadInput, Unavailable

if TYPE_CHECKING:
    from mathvote.jobs.marked import Marked
    from mathvote.tables.classes import ClassFile


@click.command()
@click.argument("file", type=options.PATH, required=False)
@click.option("--file", "named_file", type=options.PATH, hidden=True)
@click.option(
    "--out", type=options.PATH, metavar="OUT", help="The marked copy. Default: FILE-marked.xlsx."
)
@click.option(
    "--key",
    metavar="FILE|NAME",
    help="A file of the right answers, or the name under which you filled in the form.",
)
@click.option("--sheet", metavar="NAME", help="A sheet of a workbook.")
@click.option("--encoding", metavar="NAME", help="Default: detected.")
@click.option("--decimal", type=click.Choice(["point", "comma"]), help="The file's decimal mark.")
@options.group(options.model, options.method, options.executor, options.server)
@options.group(options.config, options.as_json)
def mark(
    file: Path | None,
    named_file: Path | None,
    out: Path | None,
    key: str | None,
    as_json: bool,
    **flags: Any,
) -> int:
    """Mark a class: a form's export, with a row for each pupil.

    FILE has a column for each question, as Google Forms and Microsoft Forms write it. It comes
    back with marks, totals, and the questions that most got wrong. With a key, no model runs.
    Without one, each question is solved once.
    """
    from mathvote.tables.classes import ClassFile
    from mathvote.tables.rows import ReadOptions

    if (path := file or named_file) is None:
        raise BadInput("give the form's export, such as: mathvote mark responses.xlsx")
    reading = ReadOptions(**{name: flags.pop(name) for name in ("sheet", "encoding", "decimal")})
    return mark_class(ClassFile(path, reading, key), out, as_json, flags)


def mark_class(source: "ClassFile", out: Path | None, as_json: bool, flags: dict[str, Any]) -> int:
    """Marks the class, writes the copy and prints the outcome. Returns the exit status."""
    from mathvote.cli.marks_view import show_class
    from mathvote.worksheets.class_marks import ClassMarks, questions_beside

    out = out or source.path.with_name(f"{source.path.stem}-marked.xlsx")
    if source.key_file and out.exists() and out.samefile(source.key_file):
        raise BadInput(f"--out is the key, {source.key_file}. Choose another name")
    if questions_beside(out).resolve() == source.path.resolve():
        raise BadInput(f"the list of questions would overwrite {source.path}. Choose another --out")
    mention_file(source, out)
    votes, outage = _solve_each_once(source, out, flags) if source.key is None else ({}, None)
    marks = ClassMarks(source, votes)
    listed_in = marks.write(out)
    outcome = {
        "pupils": marks.pupils(),
        "questions": marks.questions(),
        "key": source.key_source,
        "out": str(out),
        "questions_out": str(listed_in),
    }
    if as_json:
        print_json(outcome | ({"error": str(outage)} if outage else {}))
    else:
        show_class(outcome)
    if outage:
        mention(f"{outage}. Run the same command again to mark the other questions")
    return 3 if outage else 0


def _solve_each_once(
    source: "ClassFile", out: Path, flags: dict[str, Any]
) -> tuple[dict[str, "Marked"], Unavailable | None]:
    """The vote on each question. Replies are kept beside `out`, so a second run asks nothing."""
    from dataclasses import replace

    from mathvote.cli import batches
    from mathvote.jobs.marked import mark_all, vote_of
    from mathvote.tables.writers import write_records

    texts = list(dict.fromkeys(filter(None, source.questions.values())))
    if not texts:
        raise BadInput(f"{source.path} has only the numbers of its questions. Give --key FILE")
    with ExitStack() as stack:
        questions = Path(stack.enter_context(tempfile.TemporaryDirectory()), "questions.jsonl")
        write_records(questions, ({"question": text} for text in texts), as_list=False)
        reading = {"sheet": (), "limit": None, "token_cap": None}
        batch, settings = batches.plan(questions, flags | reading, scored=False)
        batch, folder = replace(batch, follows_edits=True), batches.folder_beside(out)
        store, outage = batches.run(batch, settings, folder, None, stack)
        votes = zip(texts, (marked for _, marked in mark_all(store, vote_of(store))), strict=True)
        solved = {text: marked for text, marked in votes if marked}
    if outage and not solved:
        raise outage
    return solved, outage
