"""Scores a file that already has a model's responses, with no model call."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mathvote.domain.errors import BadInput
from mathvote.evaluation import report
from mathvote.evaluation.intervals import Rate
from mathvote.evaluation.scoring import FORMAT_VERSION, find_group_column
from mathvote.system.atomic import replacing
from mathvote.tables.answered import AnsweredFile
from mathvote.tables.writers import write_records
from mathvote.worksheets.graded import grade_row


def score_responses(
    source: AnsweredFile, column: str, folder: Path, *, limit: int | None, group_by: str | None
) -> dict[str, Any]:
    """Writes the three files of a run's folder, and returns the summary.

    A problem with several responses is right by the share of them that is correct.
    """
    group_by = group_by and find_group_column((row.columns for row in source.answered()), group_by)
    whole, groups = Rate(), defaultdict[str, Rate](Rate)
    verdicts, listed = Counter(dict.fromkeys(("correct", "incorrect", "unsure"), 0)), []

    def results() -> Iterator[dict[str, Any]]:
        for number, row in enumerate(itertools.islice(source.answered(), limit), start=1):
            if row.fault:
                raise BadInput(f"{source.path}: row {row.line}: {row.fault}")
            grades = grade_row(row)
            verdicts.update(each.verdict for each in grades)
            correct = [each.verdict == "correct" for each in grades]
            right = sum(correct) / len(correct) if len(correct) > 1 else correct[0]
            whole.add(right)
            if group_by:
                groups[str(row.columns.get(group_by, ""))[:200]].add(right)
            marked = zip(row.answers, grades, strict=True)
            line = {
                "number": number,
                "row": row.line,
                "question": row.question,
                "expected": row.key,
                "columns": row.columns,
                "right": right,
                "responses": [{"text": text, **grade.to_dict()} for text, grade in marked],
            }
            if number <= report.MOST_LISTED:
                listed.append(line)
            yield line

    folder.mkdir(parents=True, exist_ok=True)
    with replacing(folder / report.RESULTS) as draft:
        write_records(draft, results(), as_list=False)
    summary = {
        "version": FORMAT_VERSION,
        **whole.to_dict(),
        "pending": 0,
        "model_calls": 0,
        "response_column": column,
        "verdicts": dict(verdicts),
        "group_by": group_by,
        "groups": {name: rate.to_dict() for name, rate in sorted(groups.items())},
        "file": source.path.name,
    }
    report.write_summary_and_page(folder, summary, "responses.html", problems=listed)
    return summary
