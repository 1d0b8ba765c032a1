"""Questions that cannot be answered."""

import json

import pytest

from mathvote import Solver
from mathvote.solver.answerability import ANSWERABILITY
from tests.support.processes import mathvote
from tests.support.profiles import write_profile
from tests.support.scripted import completion, refusal, saying

QUESTION = "A crate holds 12 rows of 7 pears, and 4 are bad. How many are good?"


def script(model, **replies):
    usual = {"code": "result = 80", "cot": "The answer is 80 pears.", "math": saying("math", 80)}

    def reply(call):
        is_review = call.body["messages"][0]["content"] == ANSWERABILITY[0]
        source = "strong" if call.body["model"] == "strong" else call.tool
        return (usual | replies)["ANSWERABILITY" if is_review else source]

    model.script = reply


@pytest.fixture
def solver(wiring):
    with Solver(**wiring) as solver:
        yield solver


LACKING = "Ann buys 3 pens. How much does she pay?"
DECLINES = "The price of a pen is not given. This cannot be answered."
INVENTS = "def math_tool(pens=3, price=17):\n    return pens * price\nresult = math_tool()"


@pytest.mark.parametrize(
    ("replies", "kind", "detail", "calls"),
    [
        (
            {"code": "This cannot be answered.", "cot": DECLINES},
            "missing_information",
            "price of a pen",
            2,
        ),
        ({"code": INVENTS, "cot": DECLINES}, "missing_information", "price of a pen", 2),
        (
            {"code": "result = 3", "cot": DECLINES, "ANSWERABILITY": "Missing: the price"},
            "missing_information",
            "the price",
            3,
        ),
        (
            {"code": INVENTS, "math": saying("math", 9), "ANSWERABILITY": "Contradictory: 3 and 4"},
            "contradictory",
            "3 and 4",
            4,
        ),
        (
            dict.fromkeys(("code", "cot"), "This is not a math problem, so it cannot be answered."),
            "not_math",
            "not a math",
            2,
        ),
    ],
)
def test_what_cannot_be_answered_is_refused_with_the_fact(
    solver, model, replies, kind, detail, calls
):
    script(model, **replies)
    solution = solver.solve(LACKING)
    assert (solution.answer, solution.unanswerable, solution.usage.model_calls) == (
        None,
        kind,
        calls,
    )
    assert detail in solution.unanswerable_detail
    assert solver.check(LACKING, 51).verdict == "unsure"


NOT_MATH = "This is not a math problem, so it cannot be answered."
SOLVES = "The answer is 51."


@pytest.mark.parametrize(
    ("code", "cot", "strong", "answer", "kind", "calls"),
    [
        (INVENTS, DECLINES, SOLVES, "51", None, 3),
        (DECLINES, DECLINES, SOLVES, "51", None, 3),
        ("result = 3", DECLINES, DECLINES, None, "missing_information", 3),
        (DECLINES, DECLINES, DECLINES, None, "missing_information", 3),
        (DECLINES, DECLINES, refusal(401, "down"), None, "missing_information", 2),
        (DECLINES, DECLINES, completion("First, the", "length"), None, None, 3),
        (NOT_MATH, NOT_MATH, SOLVES, None, "not_math", 2),
    ],
)
def test_a_stronger_model_is_heard_before_a_problem_is_refused(
    solver, model, tmp_path, code, cot, strong, answer, kind, calls
):
    script(model, code=code, cot=cot, strong=strong)
    profile = write_profile(tmp_path / "profile.json", stronger="strong")
    solution = solver.solve(LACKING, profile=profile, escalate_to="strong")
    assert (solution.answer, solution.unanswerable) == (answer, kind)
    assert solution.usage.model_calls == calls


def test_work_that_was_cut_off_is_no_sign_of_a_missing_fact(solver, model):
    script(model, code=DECLINES, cot=completion("First, the", "length"))
    solution = solver.solve(LACKING, tools="code,cot", max_calls=2)
    assert (solution.answer, solution.unanswerable) == (None, None)


def test_an_unanswerable_question_has_no_confidence_left(solver, model, tmp_path):
    script(model, code=INVENTS, cot=DECLINES)
    solution = solver.solve(LACKING, profile=write_profile(tmp_path / "profile.json"))
    assert (solution.unanswerable, solution.confidence) == ("missing_information", 0)


def test_a_report_counts_no_candidate_of_an_unanswerable_question(model, flags, tmp_path):
    script(model, code=INVENTS, cot=DECLINES)
    (file := tmp_path / "in.jsonl").write_text(json.dumps({"question": LACKING, "answer": 51}))
    flags = [*flags, "--profile", write_profile(tmp_path / "profile.json"), "--json"]
    summary = json.loads(mathvote("eval", file, "--out", tmp_path / "run", *flags).stdout)
    assert (summary["agreement"], summary["confidence"]["bins"][0]["accuracy"]) == ([], 0)
    assert [point["accuracy"] for point in summary["budgets"]["vote"][:3]] == [1, 0, 0]


@pytest.mark.parametrize(
    ("replies", "answer", "calls"),
    [
        ({"code": INVENTS, "cot": "The answer is 51."}, "51", 2),
        ({"code": "result = 80", "cot": DECLINES, "ANSWERABILITY": "Complete"}, "80", 4),
        ({"code": INVENTS}, "80", 3),
    ],
)
def test_one_sign_alone_does_not_refuse(solver, model, replies, answer, calls):
    script(model, **replies)
    solution = solver.solve(LACKING)
    assert (solution.answer, solution.unanswerable, solution.usage.model_calls) == (
        answer,
        None,
        calls,
    )
    assert solver.solve(LACKING, max_calls=3).usage.model_calls <= 3
