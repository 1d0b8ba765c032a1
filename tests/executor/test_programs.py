import grpc
import pytest

from tests.support.needs import cases
from tests.support.sandbox import Sandbox, status


@pytest.mark.parametrize("case", cases("programs"))
def test_case(either_executor, case):
    seconds = 0.3 if case["status"] == "time_limit" else 30
    run = Sandbox(either_executor.address).run(case["code"], seconds)
    assert status(run) == case["status"], run.error
    assert run.value.text == case.get("value", run.value.text)
    assert run.stdout == case.get("stdout", run.stdout)
    assert run.error.startswith(case.get("error", ""))


def test_an_error_names_the_programs_own_line(sandbox):
    run = sandbox.run("from fractions import Fraction\nx = 0\nresult = Fraction(1, x)")
    assert run.error == "ZeroDivisionError: Fraction(1, 0) (line 3: result = Fraction(1, x))"


def test_a_failure_has_typed_fields(sandbox):
    run = sandbox.run("raise KeyError('a')")
    assert (run.exception, run.exception_message, run.return_code) == ("KeyError", "'a'", 1)


@pytest.mark.parametrize(("asked", "kept"), [(0, 17 << 20), (100, 100)])
def test_output_is_cut_and_marked(sandbox, asked, kept):
    run = sandbox.run("print('x' * (18 << 20))", 30, output_limit=asked)
    assert (len(run.stdout), run.stdout_truncated) == (kept, True)
    assert run.notices == [f"the output was cut at {kept:,} bytes"]


def test_bytes_that_are_not_text_cannot_swell_the_response(sandbox):
    run = sandbox.run("import os\nos.write(1, b'\\xff' * 3000)", output_limit=3000)
    assert (run.stdout, run.stdout_truncated) == ("\ufffd" * 1000, True)


def test_long_standard_error_keeps_its_traceback(sandbox):
    run = sandbox.run("import sys\nsys.stderr.write('x' * (2 << 20))\n1 / 0", 30)
    assert run.stderr.endswith("ZeroDivisionError: division by zero\n")
    assert (len(run.stderr) < 2**20 + 100, "standard error" in run.notices[0]) == (True, True)


def test_too_large_a_value_is_left_out_and_said_to_be(sandbox):
    run = sandbox.run("result = 'x' * 70_000")
    assert (status(run), run.result_omitted, "64 KiB" in run.notices[0]) == (
        "no_result",
        True,
        True,
    )


def test_a_gibibyte_is_granted_and_a_lowered_limit_is_said(sandbox):
    run = sandbox.run("result = len(bytes(900 << 20))", memory_mib=1024, lower_limits=True)
    assert (status(run), run.notices) == ("ok", [])
    assert sandbox.run("", 60, memory_mib=2048, lower_limits=True).notices == [
        "the time limit was lowered from 60 to 30 s",
        "the memory limit was lowered from 2048 to 1024 MiB",
    ]


@pytest.mark.parametrize(
    "draw",
    [
        "import random; result = random.random()",
        "import numpy; result = numpy.random.random()",
        "import numpy; result = numpy.random.default_rng().random()",
        "import sympy; result = sympy.randprime(1, 10**15)",
    ],
)
def test_random_streams_differ_between_runs(either_executor, draw):
    sandbox = Sandbox(either_executor.address)
    assert len({sandbox.run(draw).value.text for _ in range(4)}) == 4


@pytest.mark.parametrize(
    ("code", "value"),
    [
        ("import cmath; result = cmath.sqrt(-4).imag", "2.0"),
        ("from decimal import Decimal as D; result = D('1.10') + D('2.20')", "3.30"),
        ("import statistics; result = statistics.median([1, 9, 3])", "3"),
        ("import numpy; result = numpy.fft.fft([1, 1])[0].real", "2.0"),
        ("import numpy; result = numpy.polyfit([0, 1], [1, 3], 1).round()[0]", "2.0"),
        ("from sympy import *; result = limit(sin(Symbol('x')) / Symbol('x'), 'x', 0)", "1"),
        ("from sympy import *; result = Matrix([[1, 2], [3, 4]]).det()", "-2"),
        ("import mpmath; result = int(mpmath.factorial(5))", "120"),
        ("import math_verify as m; result = m.parse('$1+1$', parsing_timeout=None)[0].doit()", "2"),
    ],
)
def test_mathematical_libraries_work(either_executor, code, value):
    run = Sandbox(either_executor.address).run(code, 30)
    assert run.value.text == value, run.error


@pytest.mark.parametrize(
    "request_fields",
    [
        {"code": "#" * (2**20 + 1)},
        {"seconds": 31},
        {"seconds": -1},
        {"memory_mib": 1025},
        {"tenant": "t" * 129},
    ],
    ids=range(5),
)
def test_a_request_past_a_limit_is_refused(sandbox, request_fields):
    error = sandbox.start(**{"code": "1"} | request_fields).exception()
    assert error.code() is grpc.StatusCode.INVALID_ARGUMENT


def test_the_longest_program_runs(sandbox):
    assert sandbox.run("result = 1".ljust(2**20), 30).value.text == "1"
