import pytest

from mathvote.answers.units import read_unit
from mathvote.tools.prompts import EXAMPLES


@pytest.mark.parametrize("strategy", ["paper", "adaptive"])
@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.question[:20])
def test_each_worked_example_is_consistent(solve, model, example, strategy):
    math = example.math if strategy == "paper" else example.math_steps or example.math
    model.script = lambda call: math if call.tool == "math" else getattr(example, call.tool)
    solution = solve(example.question, strategy=strategy, min_agreement=3)
    assert (solution.decision, len(solution.attempts)) == ("unanimous", 3)
    assert len({read_unit(attempt.unit) for attempt in solution.attempts}) == 1


@pytest.mark.parametrize("shots", [0, 1, 5, 8])
def test_shots_set_the_number_of_examples(solve, model, shots):
    solve(shots=shots)
    assert {len(call.body["messages"]) for call in model.calls} == {2 + 2 * shots}
