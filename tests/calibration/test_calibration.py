"""Calibrates on a scripted model whose tools are right as often as the test says."""

import csv
import json
import random
import re
from collections import Counter

import pytest

from tests.support.processes import mathvote
from tests.support.scripted import ScriptedModel, adding, refusal, saying

RIGHT = {"cot": 0.8, "code": 0.6, "math": 0.02, "strong": 0.98}


def make_script():
    """The Code Tool's repeats are its first answer again. Other mistakes differ each time."""
    turns = Counter()

    def script(call):
        source = "strong" if call.body["model"] == "strong" else call.tool
        turns[call.question, source] += source != "code"
        luck = random.Random(f"{call.question} {source} {turns[call.question, source]}")
        total = sum(map(int, re.findall(r"\d+", call.question)))
        return saying(call.tool, total + (luck.random() > RIGHT[source]) * luck.randrange(1, 40))

    return script


def problems(path, count, start=0):
    rows = (
        f"{n} and 100,{n + 100},{'even' if n % 2 == 0 else 'odd'}\n"
        for n in range(start, start + count)
    )
    path.write_text("question,answer,parity\n" + "".join(rows), "utf-8")
    return path


@pytest.fixture(scope="module")
def fitted(executor, tmp_path_factory):
    folder, model = tmp_path_factory.mktemp("calibration"), ScriptedModel()
    model.script = make_script()
    flags = ["--base-url", model.url, "--model=scripted", "--executor", executor.address]
    command = ["calibrate", problems(folder / "in.csv", 300), "--out", folder / "profile.json"]
    command += ["--escalate-to=strong", "--escalate-tools=cot", "--explore=0.5", "--json", *flags]
    done = mathvote(*command)
    assert done.returncode == 0, done.stderr
    yield (
        folder,
        model,
        flags,
        command,
        {row["name"]: row for row in json.loads(done.stdout)["rows"]},
    )
    model.close()


def test_it_learns_what_each_call_is_worth(fitted):
    folder, *_, rows = fitted
    profile = json.loads((folder / "profile.json").read_bytes())
    weights, calls = profile["weights"], profile["calls"]
    assert weights["stronger cot: first"] > weights["cot: repeat"] > 1 > weights["code: repeat"]
    assert max(calls[name]["settles"] for name in ("code: repeat", "math: first")) < 0.02
    assert calls["cot: repeat"]["settles"] > 0.1
    assert rows["fitted vote"]["accuracy"] > max(
        rows[n]["accuracy"] for n in ("cot", "unfitted vote")
    )
    assert rows["fitted vote"]["calls"] < rows["unfitted vote"]["calls"]
    assert rows["math"]["accuracy"] < 0.1 < 0.9 < rows["stronger cot"]["accuracy"]


def test_again_or_from_its_run_it_calls_no_model(fitted):
    folder, model, _, command, _ = fitted
    asked, before = len(model.calls), (folder / "profile.json").read_bytes()
    assert mathvote(*command).returncode == 0
    shown = mathvote("calibrate", folder / "profile.json.mathvote", "--out", folder / "second.json")
    assert "unfitted vote" in shown.stdout
    assert (len(model.calls), (folder / "second.json").read_bytes()) == (asked, before)


def test_the_confidence_holds_on_new_problems_and_reaches_every_output(fitted, browser):
    folder, _, flags, *_ = fitted
    flags = [*flags, "--profile", folder / "profile.json", "--escalate-to=strong"]
    file, run = problems(folder / "new.csv", 200, 1_000), folder / "run"
    done = mathvote(
        "eval", file, "--out", run, "--baseline=3", "--group-by=Parity", "--json", *flags
    )
    summary = json.loads(done.stdout)
    assert summary["confidence"]["calibration_error"] < 0.06 < 0.93 < summary["accuracy"]
    assert (set(summary["usage_by_model"]), set(summary["groups"])) == (
        {"scripted", "strong"},
        {"even", "odd"},
    )
    vote, baseline = summary["budgets"].values()
    assert (vote[0]["calls_per_problem"], vote[-1]["accuracy"]) == (1, summary["accuracy"])
    assert (len(baseline), baseline[-1]["vote_gains"]["difference"] > 0) == (3, True)
    first = json.loads((run / "results.jsonl").read_bytes().splitlines()[0])
    assert (0 < first["confidence"] < 1, first["columns"]) == (True, {"parity": "even"})

    browser.get((run / "report.html").as_uri())
    charts = browser.find_elements("css selector", "svg.lines")
    assert [len(each.find_elements("css selector", "polyline")) for each in charts] == [1, 1, 2]

    def reported(*options):
        return json.loads(mathvote("report", run, "--json", *options).stdout)

    assert reported()["confidence"] == reported("--profile", folder / "profile.json")["confidence"]
    assert reported("--priority=code")["confidence"] == reported()["confidence"]
    assert reported("--priority=cot")["confidence"] is None
    assert reported("--min-confidence=1")["right"] == 0
    assert "from 1 to 3" in reported("--min-agreement=4")["error"]
    mathvote("solve", "--file", file, "--limit=2", "--out", folder / "out.csv", *flags)
    with (folder / "out.csv").open() as written:
        assert 0 < float(next(csv.DictReader(written))["mathvote_confidence"]) < 1


def test_without_labels_it_finds_the_better_tool_and_says_that_it_estimated(fitted):
    folder, model, flags, *_ = fitted
    (folder / "questions.csv").write_text("question\n" + "1 and 100\n" * 50, "utf-8")
    out, asked = folder / "blind.json", len(model.calls)
    planned = mathvote("calibrate", folder / "questions.csv", "--unlabelled", "--dry-run", *flags)
    assert planned.returncode == 0, planned.stderr
    done = mathvote("calibrate", folder / "profile.json.mathvote", "--unlabelled", "--out", out)
    assert (done.returncode, "estimated" in done.stdout, len(model.calls)) == (0, True, asked)
    weights = json.loads(out.read_bytes())["weights"]
    assert weights["cot: first"] > weights["code: first"] > weights.get("math: first", 0)
    for profile, basis in ((out, "estimated"), (folder / "profile.json", "measured")):
        solved = mathvote("solve", "1 and 100", "--profile", profile, "--json", *flags)
        assert json.loads(solved.stdout)["confidence_basis"] == basis


def test_it_estimates_resumes_and_refuses_what_cannot_be_fitted(model, flags, tmp_path):
    file, out = problems(tmp_path / "in.csv", 50), tmp_path / "profile.json"
    estimate = json.loads(mathvote("calibrate", file, "--dry-run", "--json", *flags).stdout)
    assert estimate["model_calls"] == [100, 500]
    assert "too few" in mathvote("calibrate", file, "--limit=20", "--out", out, *flags).stderr
    assert not model.calls

    model.script = lambda call: refusal(401, "no") if len(model.calls) > 60 else adding(call)
    stopped = mathvote("calibrate", file, "--out", out, "--explore=0", *flags)
    assert (stopped.returncode, "to resume" in stopped.stderr) == (3, True)
    model.script, model.calls = adding, []
    done = mathvote("calibrate", file, "--out", out, "--explore=0", *flags)
    assert ("no attempt is wrong" in done.stderr, len(model.calls), out.exists()) == (
        True,
        40,
        False,
    )
