import pytest

from mathvote.answers.question import Question
from mathvote.marking.working.route import Route

QUESTION = Question("A crate holds 12 rows of seven pears, and 25% are bad. How many are good?")
ATTEMPTS = {
    "reasoning": (["12 * 7 = 84 pears. 84 * 0.25 = 21 are bad.\nSo 84 - 21 = 63 are good."], []),
    "program": ([], ["def f():\n    n = 12 * 7  # all\n    return n - round(n * 0.25, 0)"]),
    "equation": ([], ["all - bad\nwhere bad = all * rate, all = rows * 7, rows = 12, rate = 25%"]),
}


@pytest.mark.parametrize("attempt", ATTEMPTS)
@pytest.mark.parametrize(
    ("working", "stray"),
    [
        ("12 x 7 = 84\n25% of 84 = 21\n84 - 21 = 63", None),
        ("12 + 7 = 19\n19 x 0.25 = 4.75", (1, 19)),
        ("Step 1: 7 x 12 = 84\n\n3. 25% of 84 = 21\n(4) 84 + 21 = 105", (4, 105)),
        ("12 x 7 = 84\nSo 30 of the two kinds are bad.", (2, 30)),
        ("12 x 7 = 84\n84 / 7 = 12", (2, 12)),
        ("10 x 7 = 70\n2 x 7 = 14\n70 + 14 = 84\n84 - 25 = 59", (4, 59)),
    ],
)
def test_the_first_line_that_leaves_the_route(attempt, working, stray):
    route = Route.of(QUESTION, *ATTEMPTS[attempt])
    assert route.first_stray(working.split("\n")) == stray


@pytest.mark.parametrize(("line", "stray"), [("15 + 60 = 75", None), ("15 x 60 = 900", 1)])
def test_a_part_of_a_right_sum_is_on_the_route(line, stray):
    route = Route.of(Question("Add 15, 30 and 60."), ["15 + 30 + 60 = 105"])
    found = route.first_stray([line])
    assert (found and found.line) == stray


def test_a_step_inside_an_attempts_sum_is_on_the_route():
    route = Route.of(Question("12 rows of 7, less 4?"), ["So 12 x 7 - 4 = 80 are left."])
    assert route.first_stray(["12 x 7 = 84", "84 + 4 = 88"]) == (2, 88)
