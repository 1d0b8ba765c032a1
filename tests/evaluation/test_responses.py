"""`eval` scores the responses that a file already has, and calls no model."""

import json

import pytest

from tests.tables.support import mathvote

MARKUP = "<img src=x onerror=alert(1)>"
ROWS = [
    {"problem": "1 and 2", "answer": "3", "level": "easy", "response": r"So \boxed{3}."},
    {"problem": "3 and 4", "answer": "Add.\n#### 7", "level": "easy", "response": "It is 8."},
    {"problem": f"5 and 6 {MARKUP}", "answer": 11, "level": "hard", "response": ""},
]


@pytest.fixture
def evaluate(tmp_path, flags):
    def evaluate(rows, *more):
        (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, rows)))
        command = [tmp_path / "in.jsonl", "--out", tmp_path / "run", *flags, *more]
        return mathvote("eval", *command)

    return evaluate


def test_responses_are_scored_and_reported(evaluate, model, tmp_path):
    done = evaluate(ROWS, "--group-by=level", "--json")
    summary = json.loads(done.stdout)
    assert (summary["right"], summary["problems"], model.calls) == (1, 3, [])
    assert summary["verdicts"] == {"correct": 1, "incorrect": 1, "unsure": 1}
    assert summary["groups"]["easy"]["accuracy"] == 0.5
    assert "--response-column none" in done.stderr
    lines = (tmp_path / "run/results.jsonl").read_text().splitlines()
    assert [json.loads(line)["right"] for line in lines] == [True, False, False]
    page = (tmp_path / "run/report.html").read_text("utf-8")
    assert ("33.3%" in page, MARKUP in page, "&lt;img" in page) == (True, False, True)
    assert "1 of 2" in evaluate(ROWS, "--limit=2").stdout


def test_several_samples_count_as_one_problem(evaluate):
    samples = ["The answer is 3.", "The answer is 3.", "The answer is 3.", "The answer is 4."]
    row = {
        "prompt": [{"role": "user", "content": "1 and 2"}],
        "reward_model": {"ground_truth": "3"},
        "responses": samples,
    }
    summary = json.loads(evaluate([row], "--json").stdout)
    assert (summary["accuracy"], summary["problems"]) == (0.75, 1)


def test_only_a_refusal_is_right_where_the_key_is_none(evaluate):
    row = {"question": "Some and 2?", "answer": "None", "perturbation_type": "critical thinking"}
    said = ("It cannot be determined from the information given.", "The answer is 0.")
    summary = json.loads(evaluate([row | {"response": each} for each in said], "--json").stdout)
    assert summary["verdicts"] == {"correct": 1, "incorrect": 1, "unsure": 0}


def test_the_problems_can_be_solved_instead_and_such_a_run_resumes(evaluate, model):
    assert json.loads(evaluate(ROWS[:2], "--response-column=none", "--json").stdout)["right"] == 2
    assert model.calls
    assert json.loads(evaluate(ROWS[:2], "--json").stdout)["right"] == 2


def test_an_empty_column_of_responses_is_no_reason_not_to_solve(evaluate):
    assert json.loads(evaluate([ROWS[0] | {"response": None}], "--json").stdout)["model_calls"]


def test_a_missing_key_is_refused_with_its_row(evaluate):
    done = evaluate([ROWS[0], ROWS[1] | {"answer": ""}])
    assert (done.returncode, "row 2: The key is empty" in done.stderr) == (2, True)
