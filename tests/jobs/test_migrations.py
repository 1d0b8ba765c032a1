import json
import sqlite3
from contextlib import closing

import pytest

from mathvote import MathvoteError, Settings
from mathvote.jobs import migrations
from mathvote.jobs.resuming import as_recorded
from mathvote.jobs.store import Store
from tests.support.processes import ROOT, mathvote

SAMPLES = sorted((ROOT / "tests/formats").glob("run-v*.sql"))
# The file from which the sample of version 1 was made.
PROBLEMS = (
    "question,answer\nWhat is the root of 12?,2\\sqrt{3}\nWhat is 1 and 2?,4\nWhat is 3 and 4?,7\n"
)


def execute(folder, script):
    with closing(sqlite3.connect(folder / "run.sqlite")) as database:
        database.executescript(script)


def dump(folder):
    with closing(sqlite3.connect(folder / "run.sqlite")) as database:
        return database.execute("PRAGMA user_version").fetchone(), list(database.iterdump())


def change_settings(folder, **changes):
    with closing(sqlite3.connect(folder / "run.sqlite")) as database, database:
        patch = "UPDATE facts SET value = json_patch(value, ?) WHERE name = 'settings'"
        database.execute(patch, [json.dumps(changes)])


@pytest.fixture
def run(tmp_path):
    """The sample of version 1: two problems solved, and one pending."""
    execute(tmp_path, SAMPLES[0].read_text("utf-8"))
    return tmp_path


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.stem)
def test_every_version_opens(tmp_path, sample):
    execute(tmp_path, sample.read_text("utf-8"))
    summary = json.loads(mathvote("report", tmp_path, "--json").stdout)
    assert (summary["problems"], summary["right"], summary["pending"]) == (2, 1, 1)
    assert dump(tmp_path)[0] == (len(migrations.STEPS),)


def test_a_later_version_is_refused_untouched(run):
    execute(run, f"PRAGMA user_version = {len(migrations.STEPS) + 1}")
    before = dump(run)
    with pytest.raises(MathvoteError, match="newer mathvote"), Store(run):
        pass
    assert dump(run) == before


def test_a_migration_that_fails_changes_nothing(run, monkeypatch):
    before = dump(run)
    monkeypatch.setattr(migrations, "STEPS", (*migrations.STEPS, "DELETE FROM missing;"))
    with pytest.raises(MathvoteError), Store(run):
        pass
    assert dump(run) == before


def test_a_run_outlives_its_prompts_and_says_how_many_used_them(run, model, flags):
    (run / "in.csv").write_text(PROBLEMS, "utf-8")
    change_settings(run, prompts="earlier", base_url={"code": model.url, "cot": model.url})
    command = [
        "eval",
        run / "in.csv",
        "--out",
        run,
        "--tools=code,cot",
        "--shots=0",
        "--max-calls=3",
        *flags,
    ]
    shown = mathvote(*command)
    assert "2 solved with an earlier version's prompts" in shown.stdout, shown.stderr
    assert {call.question for call in model.calls} == {"What is 3 and 4?"}
    summary = json.loads(mathvote("report", run, "--json").stdout)
    assert [summary[name] for name in ("problems", "right", "older_prompts")] == [3, 2, 2]


@pytest.mark.parametrize(
    ("given", "used"),
    [
        ({}, "earlier/default"),
        ({"base_url": "embedded", "model_api_key": "key"}, "earlier/default"),
        ({"model": "other/model"}, "other/model"),
        ({"base_url": "http://127.0.0.1:1/v1"}, None),
    ],
)
def test_a_run_keeps_the_default_model_with_which_it_began(run, given, used):
    tools = ("code", "cot")
    change_settings(
        run,
        model=dict.fromkeys(tools, "earlier/default"),
        base_url=dict.fromkeys(tools, "embedded"),
    )
    with Store(run) as store:
        assert as_recorded(Settings(**given), store).model == used
