import itertools
import json
import resource
import signal
import subprocess
from collections import Counter

import pytest

from mathvote.evaluation.intervals import mcnemar, paired_difference, wilson
from tests.support.processes import MATHVOTE, eventually, mathvote
from tests.support.scripted import adding, completion, refusal, saying


@pytest.fixture
def command(tmp_path, flags):
    """Twenty problems, of which the key has the first five wrong."""
    rows = [{"question": f"{n} and 100", "answer": n + 100 + (n < 5)} for n in range(20)]
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return ["eval", str(tmp_path / "in.jsonl"), "--out", str(tmp_path / "run"), *flags]


def summary(*arguments, status=0, **how):
    done = mathvote(*arguments, "--json", **how)
    assert done.returncode == status, done.stderr
    return json.loads(done.stdout)


def repeats(model):
    return len(model.calls) - len({json.dumps(call.body) for call in model.calls})


def test_eval_prints_each_tool_and_the_vote_and_a_second_run_is_free(command, model, tmp_path):
    shown = mathvote(*command, "--strategy=paper").stdout
    rows = [line.split()[:5] for line in shown.splitlines()]
    assert all(
        [name, "15", "of", "20", "75.0%"] in rows for name in ("math", "code", "cot", "vote")
    )
    again = summary(*command, "--strategy=paper")
    assert (again["problems"], again["accuracy"], again["model_calls"], len(model.calls)) == (
        20,
        0.75,
        80,
        80,
    )
    lines = (tmp_path / "run/results.jsonl").read_text("utf-8").splitlines()
    assert [json.loads(line)["right"] for line in lines] == [False] * 5 + [True] * 15


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_repeats_only_the_calls_in_flight(command, model, how):
    model.delay = 0.2
    with subprocess.Popen(
        [*MATHVOTE, *command, "--concurrency=1"], stderr=subprocess.PIPE, text=True
    ) as process:
        eventually(lambda: len(model.calls) >= 6)
        model.delay = 60
        rival = mathvote(*command)
        process.send_signal(how)
        assert "Traceback" not in process.communicate()[1]
    assert (rival.returncode, "another process" in rival.stderr) == (2, True)
    model.delay = 0
    assert summary(*command)["accuracy"] == 0.75
    assert repeats(model) <= 2


def test_a_full_disk_loses_nothing(command, model):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    full = mathvote(*command, "--concurrency=1", preexec_fn=small_disk)
    assert (full.returncode, "Free some space" in full.stderr) == (3, True)
    assert 2 < len(model.calls) < 40
    assert summary(*command)["accuracy"] == 0.75
    assert repeats(model) <= 2


def test_rows_that_met_an_outage_stay_pending(command, model):
    def script(call):
        down = call.question.startswith("1 ") and call.tool == "cot"
        return refusal(503, "down", retry_after="3600") if down else adding(call)

    model.script = script
    partial = summary(*command, status=3)
    assert (partial["problems"], partial["pending"], partial["right"]) == (19, 1, 15)
    model.script, model.calls = adding, []
    assert (summary(*command)["pending"], len(model.calls)) == (0, 1)


def test_a_refused_key_stops_the_batch_at_once(command, model):
    model.script = lambda call: refusal(401, "bad key")
    done = mathvote(*command, "--concurrency=2")
    assert (done.returncode, "OPENAI_API_KEY" in done.stderr, len(model.calls)) == (3, True, 4)


def test_a_token_cap_stops_cleanly_and_resumes(command, model):
    assert summary(*command, "--token-cap=1000", "--concurrency=1", status=3)["problems"] == 5
    assert (summary(*command)["problems"], repeats(model)) == (20, 0)


def test_other_settings_or_a_changed_file_are_refused(command, tmp_path):
    summary(*command, "--limit=2")
    assert "shots 5, not 1" in summary(*command, "--shots=1", status=2)["error"]
    with (tmp_path / "in.jsonl").open("a") as file:
        file.write('\n{"question": "1", "answer": 1}')
    assert "changed" in summary(*command, status=2)["error"]


def test_a_bad_row_is_found_before_any_model_call(command, model, tmp_path):
    with (tmp_path / "in.jsonl").open("a") as file:
        file.write("\n{")
    assert "row 21" in summary(*command, status=2)["error"]
    assert model.calls == []


@pytest.mark.parametrize(
    ("options", "agreeing"), [([], True), ([], False), (["--paper-table"], True)]
)
def test_a_dry_run_gives_the_least_and_the_most_of_a_real_one(
    command, model, tmp_path, options, agreeing
):
    estimate = summary(*command, *options, "--dry-run")
    assert (model.calls, (tmp_path / "run").exists()) == ([], False)
    numbers = itertools.count(1_000)

    def script(call):
        response = completion(adding(call) if agreeing else saying(call.tool, next(numbers)))
        del response.body["usage"]  # The run then counts tokens as the estimate does.
        return response

    model.script = script
    real = summary(*command, *options)
    end = 0 if agreeing else 1
    assert real["model_calls"] == len(model.calls) == estimate["model_calls"][end]
    assert real["prompt_tokens"] == pytest.approx(estimate["prompt_tokens"][end], rel=0.15)


def test_the_papers_table_and_other_priorities_come_from_one_set_of_attempts(
    command, model, tmp_path
):
    model.script = lambda c: adding(c) if c.tool == "math" else saying(c.tool, len(c.tool))
    table = summary(*command, "--paper-table")["paper_table"]
    assert [row["right"] for row in table] == [0, 15, 15, 0, 0, 0, 0, 0, 15]
    assert Counter(len(call.body["messages"]) for call in model.calls) == {
        12: 60,
        14: 20,
        4: 60,
        2: 20,
    }
    run = tmp_path / "run"
    assert summary("report", run, "--priority=math")["accuracy"] == 0.75
    paired = summary("compare", run, run, "--second-priority=math")
    assert (paired["gained"], paired["lost"], len(model.calls)) == (15, 0, 160)


def test_another_run_lends_its_replies(command, model, tmp_path):
    summary(*command, "--strategy=paper", "--tools=code,cot")
    second = [*command, "--out", tmp_path / "second", "--reuse", tmp_path / "run"]
    assert "temperature" in summary(*second, "--temperature=1", status=2)["error"]
    assert (summary(*second)["model_calls"], len(model.calls)) == (40, 60)


def test_intervals_match_worked_values():
    assert wilson(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert wilson(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)
    assert mcnemar(1, 9) == pytest.approx(22 / 1024)
    assert mcnemar(0, 0) == 1
    assert mcnemar(1_050, 951) == pytest.approx(mcnemar(1_049, 950), rel=0.02)
    assert paired_difference(8, 2, 98) == pytest.approx((-0.00393, 0.12393), abs=1e-4)


@pytest.mark.parametrize(
    ("samples", "drawn"),
    [([7, 105, 8, 105], 4), ([105, 105, 7, 7], 2), ([105, 105, 7], 2)],
)
def test_the_self_consistency_baseline_samples_until_the_winner_is_certain(
    command, model, samples, drawn
):
    model.script = lambda call: saying(call.tool, samples[call.body["seed"]])
    options = [f"--baseline={len(samples)}", "--tools=cot", "--max-calls=1", "--seed=0", "--json"]
    points = json.loads(mathvote(*command, *options).stdout)["budgets"]["self_consistency"]
    assert points[-1]["right"] == 2  # The key has 105 for the fifth and the sixth.
    sent = Counter((call.tool, call.body["temperature"]) for call in model.calls)
    assert sent == {("cot", 0): 20, ("cot", 0.7): 20 * (drawn - 1)}
