"""The modules that are sent to the executor, run there as the tools send them."""

import pytest

from mathvote.programs.source import calling
from tests.support.sandbox import Sandbox


@pytest.fixture
def run(either_executor):
    return lambda *call: Sandbox(either_executor.address).run(calling(*call))


@pytest.mark.parametrize(
    ("source", "value"),
    [
        (
            "result = sorted(name for name in globals() if name[0] != '_') + ['a', 'b']",
            "a, b",
        ),
        ("next = len = isinstance = ast = 3\nans = [next + len]", "6"),
        ("if __name__ == '__main__':\n    result = 5", "5"),
        ("import sys\nanswer = 4\nsys.exit(0)\nanswer = 5", "4"),
    ],
)
def test_a_program_is_the_main_module_and_shares_no_name_with_the_harness(run, source, value):
    assert run("harness", source, "").value.text == value


def test_an_error_quotes_the_programs_own_line(run):
    error = run("harness", "a = 1\nb = a / 0", "import math").error
    assert error == "ZeroDivisionError: division by zero (line 2: b = a / 0)"


@pytest.mark.parametrize(
    ("equations", "value"),
    [
        ([("x + y", "9"), ("x - y", "1")], "5"),
        ([("x^2", "49")], "7"),
        ([("(x - 2)(x - 3)", "0")], "2, 3"),
        ([("2 × x", "lambda"), ("lambda", "0.5")], "1/4"),
    ],
)
def test_algebra(run, equations, value):
    assert run("algebra", equations, "x").value.text == value
