import pytest

from mathvote.answers.units import read_unit
from mathvote.tools.prompts import EXAMPLES


@pytest.mark.parametrize("strategy", ["paper", "adaptive"])
@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.question[:20])
def test_each_worked_example_is_consistent(solve, model, example, strategy):
    math = example.math if strategy == "paper" else example.math_steps or example.math
    replies = {"math": math, "code": example.code, "cot": example.cot}
    tools = [tool for tool, reply in replies.items() if reply]
    model.script = lambda call: replies[call.tool]
    solution = solve(example.question, strategy=strategy, tools=tools, min_agreement=len(tools))
    if example.cot.endswith("This cannot be answered."):
        assert [attempt.declined for attempt in solution.attempts] == [True]
        return
    assert (solution.decision, len(solution.attempts)) == ("unanimous", len(tools))
    assert len({read_unit(attempt.unit) for attempt in solution.attempts}) == 1


@pytest.mark.parametrize(
    ("equations", "answer"),
    [
        (["money = 16 + 28", "money = money - 25", "money = money * 2"], "38"),
        (["money = 33", "money = 33 + 26"], "59"),
        (["money = 10", "tax = money / 5", "money = money + tax"], "12"),
        (["left = money - 38", "left = 57"], "95"),
        (["money = 2 * money - 3"], "3"),
        (["total = 3 * money", "total = money + 10"], "5"),
        (["money = 3", "money = 35"], None),
    ],
)
def test_a_story_may_change_an_amount_or_state_it_twice(solve, model, equations, answer):
    lines = [f'"a fact", so one gains\nequation: {each}' for each in equations]
    model.script = lambda call: "\n".join(["Asked: the money", *lines, "patterns = money"])
    assert solve(tools=["math"], max_calls=1).answer == answer


@pytest.mark.parametrize("shots", [0, 1, 5, 8])
def test_shots_set_the_number_of_examples(solve, model, shots):
    solve(shots=shots)
    assert {len(call.body["messages"]) for call in model.calls} == {2 + 2 * shots}
