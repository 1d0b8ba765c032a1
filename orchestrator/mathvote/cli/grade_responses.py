"""`mathvote eval` on a file that already has a model's responses."""

from dataclasses import fields
from pathlib import Path
from typing import Any

from mathvote.cli.inputs import mention, mention_file
from mathvote.cli.summary_view import show_responses
from mathvote.cli.terminal import print_json
from mathvote.domain.errors import BadInput
from mathvote.domain.options import NONE
from mathvote.evaluation import report
from mathvote.evaluation.responses import score_responses
from mathvote.jobs.store import DATABASE
from mathvote.tables.answered import AnsweredFile, find_response_column
from mathvote.tables.rows import ReadOptions

_NEED_A_MODEL = ("paper_table", "baseline", "reuse")


def column_to_score(
    file: Path, out: Path | None, given: str | None, flags: dict[str, Any]
) -> str | None:
    """The file's column of responses, or None if its problems are to be solved."""
    if given == NONE:
        return None
    solving = [f"--{name.replace('_', '-')}" for name in _NEED_A_MODEL if flags[name]]
    solving += [f"the run in {out}"] * bool(out and (out / DATABASE).exists())
    solving += ["a second --sheet"] * (len(flags["sheet"]) > 1)
    if given and solving:
        raise BadInput(f"--response-column calls no model, so it does not go with {solving[0]}")
    if given or solving:
        return given
    if found := find_response_column(file, _reading(flags)):
        mention(f"scoring the column {found!r}. To solve the problems, give --response-column none")
    return found


def score(file: Path, column: str, out: Path | None, as_json: bool, flags: dict[str, Any]) -> int:
    """Scores the responses, writes the report and prints the figures. Returns the exit status."""
    source = AnsweredFile(file, _reading(flags), column, ("--answer-column", "--response-column"))
    mention_file(source, None)
    if flags["dry_run"]:
        count = sum(1 for _ in source.answered())
        count = min(count, flags["limit"] or count)
        if as_json:
            print_json({"problems": count, "model_calls": [0, 0]})
        else:
            print(f"{count:,} problems would take no model call.")
        return 0
    if out is None:
        raise BadInput("give --out DIR, a folder for the report")
    if file.resolve() in {(out / name).resolve() for name in report.FILES}:
        raise BadInput(f"the report would overwrite {file}. Choose another --out")
    summary = score_responses(source, column, out, limit=flags["limit"], group_by=flags["group_by"])
    if as_json:
        print_json(summary)
    else:
        show_responses(summary, out)
    return 0


def _reading(flags: dict[str, Any]) -> ReadOptions:
    given = {each.name: flags.get(each.name) for each in fields(ReadOptions)}
    return ReadOptions(**given | {"sheet": next(iter(flags["sheet"]), None)})
