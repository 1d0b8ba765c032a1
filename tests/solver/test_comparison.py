import asyncio

import pytest

from mathvote import Answer, Settings
from mathvote.answers.agreement import Agreement
from mathvote.answers.notation import normalize
from mathvote.answers.question import Question
from mathvote.answers.reading import read_key, read_stated
from mathvote.executors.choice import open_executor
from mathvote.solver.comparison import Comparison
from mathvote.tables.expected import read_expected
from tests.support.comparing import PATIENT, agreements
from tests.support.needs import cases


def read(*texts):
    return [read_key(normalize(text), Question()) for text in texts]


def same(address, *texts):
    answers = read(*texts)
    return agreements(address, [("", answers)])[0].holds(*answers)


@pytest.mark.parametrize("form", ["Therefore, the final answer is {}.", r"So $\boxed{{{}}}$."])
@pytest.mark.parametrize("case", cases("agreement"))
def test_case(case, form):
    question = Question(case["question"])
    given = read_stated(form.format(case["given"]), question)
    key = read_expected(case["key"], "point", question)
    agreement = Agreement(question)
    assert given
    assert (agreement.holds(given, key), agreement.holds(key, given)) == (case["agree"],) * 2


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
        ("x ≤ 7", r"(-\infty, 7]", True),
        ("x < 7", r"(-\infty, 7]", False),
        ("x < 7", "y < 7", False),
        ("7 >= x", "(-oo < x) & (x <= 7)", True),
        ("1 < x < 8", "Interval.open(1, 8)", True),
        (r"1 \pm \sqrt{2}", "1 - sqrt(2), 1 + sqrt(2)", True),
        (r"(3, \frac{\pi}{2})", "(3, 1.57)", True),
        (r"9\pi cm^2", "28.27 cm^2", True),
        (r"9\pi cm^2", "28.27 m^2", False),
        ("y = 2x + 3", "2*x + 3", True),
    ],
)
def test_expressions_need_no_executor(first, second, equal):
    assert Agreement().holds(*read(first, second)) is equal


ENDLESS = r"\sum_{n=1}^{1} 9^{9^{9^{9}}}"


def test_a_sum_is_worked_out_in_the_executor(either_executor):
    assert same(either_executor.address, r"\sum_{n=1}^{4} n^2", "30")
    assert not same(either_executor.address, r"\sum_{n=1}^{4} n^2", "31")


def test_endless_algebra_is_stopped_and_affects_its_own_pairs_alone(executor):
    stopped = executor.metric("mathvote_executor_runs_total", "_limit")
    question = Question()
    endless, series, third = read(ENDLESS, r"\sum_{n=1}^{3} \frac{1}{9}", "1/3")

    async def compare():
        client = open_executor(Settings(executor=executor.address), PATIENT)
        comparison = Comparison(question, client.run)
        await comparison.settle([(endless, Answer.text("1")), (series, Answer.text("1/3"))])
        await client.close()
        return comparison.agreement

    agreement = asyncio.run(compare())
    assert (agreement.holds(series, third), agreement.holds(endless, third)) == (True, False)
    assert executor.metric("mathvote_executor_runs_total", "_limit") > stopped


def test_the_vote_takes_the_outcome_and_prefers_the_exact_form(solve, model):
    model.script = lambda call: (
        "result = 12 ** 0.5" if call.tool == "code" else r"\boxed{2\sqrt{3}}"
    )
    solution = solve()
    assert (solution.answer, solution.decision) == (r"2\sqrt{3}", "unanimous")
