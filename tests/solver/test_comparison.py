import asyncio

import pytest

from mathvote import Answer, Settings
from mathvote.answers.agreement import agree
from mathvote.answers.reading import read_value
from mathvote.executors.choice import open_executor
from mathvote.solver.comparison import Comparison


def same(address, *texts):
    answers = [read_value(text) or Answer.text(text) for text in texts]

    async def compare():
        executor = open_executor(Settings(executor=address))
        comparison = Comparison("", executor.run)
        await comparison.add(answers)
        await executor.close()
        return comparison.equal

    return agree(*answers, asyncio.run(compare()))


@pytest.mark.parametrize(
    ("first", "second", "equal"),
    [
        (r"2\sqrt{3}", "2*sqrt(3)", True),
        ("√12", r"2\sqrt3", True),
        (r"2\sqrt{3}", "3.46", True),
        (r"2\sqrt{3}", "3.5", False),
        (r"2\sqrt{3}", r"3\sqrt{2}", False),
        (r"\frac{\pi}{2}", "pi/2", True),
        (r"\pi", "3.14159265359", True),
        (r"\sqrt{16}", "4", True),
        ("x^2 + 2x + 1", "(x + 1)**2", True),
        ("6 - 5i", "6 - 5*I", True),
        (r"(3, \frac{1}{2})", "(3, 0.5)", True),
        ("(1, 2)", "(2, 1)", False),
        ("-2, 2", "2, -2", True),
        ("2^{10}", "1025", False),
    ],
)
def test_expressions(either_executor, first, second, equal):
    assert same(either_executor.address, first, second) is equal


def test_endless_algebra_is_stopped_and_counts_as_unequal(executor):
    """The two are equal, so only a stop can make them count as unequal."""
    stopped = executor.metric("mathvote_executor_runs_total", "_limit")
    assert not same(executor.address, "9**9**9**9 / 9**9**9**9", "1")
    assert executor.metric("mathvote_executor_runs_total", "_limit") == stopped + 1


def test_the_vote_takes_the_outcome_and_prefers_the_exact_form(solve, model):
    model.script = lambda call: (
        "result = 12 ** 0.5" if call.tool == "code" else r"\boxed{2\sqrt{3}}"
    )
    solution = solve()
    assert (solution.answer, solution.decision) == (r"2\sqrt{3}", "unanimous")
