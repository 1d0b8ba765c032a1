"""Writes what a run's folder offers to read: summary.json, results.jsonl and report.html."""

import base64
import hashlib
import itertools
import json
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2

from mathvote.answers.values import with_unit
from mathvote.evaluation.charts import charts_of
from mathvote.evaluation.scoring import summarize
from mathvote.jobs.marked import Rules, describe, mark_all
from mathvote.jobs.store import Store
from mathvote.system.atomic import replacing
from mathvote.tables.writers import write_records

FILES = ("summary.json", "results.jsonl", "report.html")
# A browser slows down with more. results.jsonl has them all.
MOST_LISTED = 5_000

_PAGE = resources.files("mathvote.evaluation") / "page"


def publish(store: Store, vote: Rules, group_by: str | None = None) -> dict[str, Any]:
    """Returns the summary."""
    summary = summarize(store, vote, group_by)
    summary_file, results_file, page_file = (store.folder / name for name in FILES)
    with replacing(summary_file) as draft:
        draft.write_text(json.dumps(summary, indent=2) + "\n", "utf-8")
    with replacing(results_file) as draft:
        write_records(draft, itertools.starmap(describe, mark_all(store, vote)), as_list=False)
    with replacing(page_file) as draft:
        _write_page(draft, store, vote, summary)
    return summary


def _write_page(path: Path, store: Store, vote: Rules, summary: dict[str, Any]) -> None:
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.filters["percent"] = lambda share: "–" if share is None else f"{share:.1%}"
    environment.filters["count"] = "{:,}".format
    environment.filters["with_unit"] = with_unit
    page, style, script = (
        (_PAGE / f"report.{kind}").read_text("utf-8") for kind in ("html", "css", "js")
    )
    models = summary["settings"].get("model") or summary["settings"].get("server")
    parts = environment.from_string(page).generate(
        run=summary,
        charts=charts_of(summary),
        model=", ".join(dict.fromkeys(models.values())) if isinstance(models, dict) else models,
        problems=itertools.islice(mark_all(store, vote), MOST_LISTED),
        unlisted=max(store.count(store.facts()["limit"]) - MOST_LISTED, 0),
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    with path.open("w", encoding="utf-8", errors="replace", newline="\n") as file:
        file.writelines(parts)
