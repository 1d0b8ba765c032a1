"""A question with parts (a) and (b) gets an answer to both, or none."""

import pytest

QUESTION = "(a) What is 3 × 7? (b) What is 4 × 5?"
BOTH = "(a) 21, (b) 20"


@pytest.mark.parametrize(
    ("tool", "reply"),
    [
        ("cot", "(a) 3 × 7 = 21.\n(b) 4 × 5 = 20.\nTherefore, the final answer is 20."),
        ("cot", "**Part (a):** It is \\boxed{21}.\n\n**Part (b):** It is \\boxed{20}."),
        ("cot", "(a) 3 × 7 = 21\n(b) 4 × 5 = 20\nThe final answer is (a) 21 and (b) 20."),
        ("cot", "(a) 3 × 7 = 21\n(b) 4 × 5 = 20\nThe final answer is 21 and 20."),
        ("cot", "So $\\boxed{(a)\\ 21, (b)\\ 20}$."),
        ("code", "result = 3 * 7, 4 * 5"),
        ("code", "result = {'a': 3 * 7, 'b': 4 * 5}"),
        ("code", "print(3 * 7)\nprint(4 * 5)"),
        ("code", "print('(a)', 3 * 7)\nprint('(b)', 4 * 5)"),
    ],
)
def test_every_part_is_read(solve, model, tool, reply):
    model.script = lambda call: reply
    attempt = solve(QUESTION, tools=[tool]).attempts[0]
    assert (attempt.answer, attempt.usage.model_calls) == (BOTH, 1), attempt.error


def test_a_tool_that_leaves_a_part_out_is_given_each_by_itself(solve, model):
    def script(call):
        pattern = "4 * 5" if "4 × 5" in call.question else "3 * 7"
        return f"Symbols:{{}}\npatterns = {pattern}"

    model.script = script
    assert solve(QUESTION, tools=["math"]).display == BOTH


def test_one_number_for_two_parts_is_no_answer(solve, model):
    model.answers(math=20, code=20, cot=20)
    solution = solve(QUESTION)
    assert solution.answer is None
    assert any("all 2 parts" in attempt.error for attempt in solution.attempts)
