import itertools

import pytest

from mathvote import Cause
from tests.support.processes import refusing_address
from tests.support.scripted import completion, saying


def given(solution):
    return [(attempt.tool, attempt.answer) for attempt in solution.attempts]


def test_paper_runs_every_tool_once_in_four_calls(solve, model):
    model.answers(math=5, code=9, cot=5)
    solution = solve(strategy="paper")
    assert given(solution) == [("math", "5"), ("code", "9"), ("cot", "5")]
    assert (solution.answer, solution.decision, solution.usage.model_calls) == ("5", "majority", 4)


def test_an_easy_problem_takes_two_calls(solve, model):
    solution = solve()
    assert given(solution) == [("code", "5"), ("cot", "5")]
    assert (solution.decision, len(model.calls)) == ("unanimous", 2)


def test_the_second_call_is_made_if_the_reasoning_states_no_answer(solve, model):
    model.script = lambda call: "7" if call.is_extraction else "She has 7 of the 9 left."
    assert given(solve(tools="cot")) == [("cot", "7")]
    assert len(model.calls) == 2


def test_disagreement_brings_in_the_remaining_tool(solve, model):
    model.answers(math=5, code=9, cot=5)
    solution = solve()
    assert (solution.answer, solution.decision, solution.agreement) == ("5", "majority", 2)


def test_a_failed_program_is_repaired_with_its_error(solve, model):
    def script(call):
        broken = call.tool == "code" and not call.is_repair
        return "result = 1 / 0" if broken else saying(call.tool, 5)

    model.script = script
    solution = solve(tools="code,cot")
    assert given(solution) == [("code", None), ("code", "5"), ("cot", "5")]
    *_, reply, complaint = model.calls[-1].body["messages"]
    assert reply["content"] == "result = 1 / 0"
    assert "ZeroDivisionError" in complaint["content"]


@pytest.mark.parametrize("budget", range(1, 11))
@pytest.mark.parametrize("reasoning", ["The answer is {}.", "Perhaps {} of them."])
def test_the_budget_is_never_passed(solve, model, budget, reasoning):
    numbers = itertools.count(100)
    model.script = lambda call: (
        reasoning if call.tool == "cot" else saying(call.tool, "{}")
    ).replace("{}", str(next(numbers)))
    solution = solve(max_calls=budget)
    assert len(model.calls) == solution.usage.model_calls == budget
    assert solution.answer is not None


def test_fresh_samples_differ_in_temperature_and_seed(solve, model):
    model.answers(math=1, code=2, cot=3)
    solve(seed=7, max_calls=6)
    sent = [(c.body["temperature"], c.body["seed"]) for c in model.calls if c.tool == "code"]
    assert sent == [(0, 7), (0.7, 8)]


def test_samples_are_drawn_one_at_a_time_until_one_settles_the_vote(solve, model):
    def script(call):
        first = {"math": 1, "code": 2, "cot": 3}[call.tool]
        return saying(call.tool, 3 if call.body["temperature"] else first)

    model.script = script
    solution = solve()
    assert [call.tool for call in model.calls[2:]] == ["math", "code"]
    assert (solution.answer, solution.agreement) == ("3", 2)


def test_the_tools_take_turns_to_give_samples(solve, model):
    numbers = itertools.count(100)
    model.script = lambda call: saying(call.tool, next(numbers))
    solve(max_calls=8)
    assert [call.tool for call in model.calls[3:]] == ["code", "cot", "math", "code", "cot"]


def test_required_agreement_withholds_the_answer_and_keeps_the_candidates(solve, model):
    model.answers(math=1, code=2, cot=2)
    assert solve(min_agreement=2).answer == "2"
    solution = solve(min_agreement=3)
    assert (solution.answer, solution.decision) == (None, "none")
    assert [candidate.answer for candidate in solution.candidates] == ["2", "1"]


def test_two_abstentions_end_the_search(solve, model):
    model.script = lambda call: "This cannot be answered."
    solution = solve()
    assert [attempt.cause for attempt in solution.attempts] == [Cause.ABSTAINED] * 2
    assert (solution.answer, len(model.calls)) == (None, 2)


@pytest.mark.parametrize("strategy", ["paper", "adaptive"])
def test_a_cut_off_reply_costs_only_its_own_vote(solve, model, strategy):
    def script(call):
        return (
            completion("The answer is 1", "length") if call.tool == "cot" else saying(call.tool, 5)
        )

    model.script = script
    solution = solve(strategy=strategy)
    assert (solution.answer, solution.attempts[2].cause) == ("5", Cause.TRUNCATED)


def test_an_unreachable_executor_costs_only_the_code_tools_vote(solve):
    with refusing_address() as address:
        solution = solve(executor=address)
    assert given(solution) == [("math", "5"), ("code", None), ("cot", "5")]
    assert solution.attempts[1].cause is Cause.UNAVAILABLE


def test_an_answer_that_is_no_option_has_no_vote_and_is_repaired(solve, model):
    def script(call):
        if call.tool == "cot":
            return "It stops sooner. Therefore, the turf is rougher."
        return "result = 'turf'" if call.is_repair else "result = 9 - 2"

    model.script = script
    solution = solve("Which is rougher? Option 1: ice Option 2: turf", tools="code,cot")
    assert given(solution) == [("code", None), ("code", "turf"), ("cot", "turf")]
    assert "7 is none of the options: ice; turf" in model.calls[-1].body["messages"][-1]["content"]
