"""Writes what a run's folder offers to read: summary.json, results.jsonl and report.html."""

import base64
import hashlib
import itertools
import json
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2

from mathvote.answers.display import with_unit
from mathvote.evaluation.charts import charts_of
from mathvote.evaluation.scoring import summarize
from mathvote.jobs.marked import Rules, describe, mark_all
from mathvote.jobs.store import Store
from mathvote.system.atomic import replacing
from mathvote.tables.writers import write_records

FILES = SUMMARY, RESULTS, PAGE = ("summary.json", "results.jsonl", "report.html")
# A browser slows down with more. results.jsonl has them all.
MOST_LISTED = 5_000

_TEMPLATES = resources.files("mathvote.evaluation") / "page"


def publish(store: Store, vote: Rules, group_by: str | None = None) -> dict[str, Any]:
    """Writes the files of a stored run under this vote, and returns the summary."""
    summary = summarize(store, vote, group_by)
    with replacing(store.folder / RESULTS) as draft:
        write_records(draft, itertools.starmap(describe, mark_all(store, vote)), as_list=False)
    models = summary["settings"].get("model") or summary["settings"].get("server")
    write_summary_and_page(
        store.folder,
        summary,
        "report.html",
        charts=charts_of(summary),
        model=", ".join(dict.fromkeys(models.values())) if isinstance(models, dict) else models,
        problems=itertools.islice(mark_all(store, vote), MOST_LISTED),
        unlisted=max(store.count(store.facts()["limit"]) - MOST_LISTED, 0),
    )
    return summary


def write_summary_and_page(
    folder: Path, summary: dict[str, Any], template: str, **values: object
) -> None:
    """Writes summary.json, and report.html from a template that is given `values` too."""
    with replacing(folder / SUMMARY) as draft:
        draft.write_text(json.dumps(summary, indent=2) + "\n", "utf-8")
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_read),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["percent"] = lambda share: "–" if share is None else f"{share:.1%}"
    environment.filters["count"] = lambda count: f"{round(count, 1):,}"
    environment.filters["with_unit"] = with_unit
    script = _read("report.js")
    parts = environment.get_template(template).generate(
        run=summary,
        style=_read("report.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        **values,
    )
    with (
        replacing(folder / PAGE) as draft,
        draft.open("w", encoding="utf-8", errors="replace", newline="\n") as file,
    ):
        file.writelines(parts)


def _read(name: str) -> str:
    return (_TEMPLATES / name).read_text("utf-8")
