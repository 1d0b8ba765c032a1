"""Standard input, processor time, packages and bursts."""

import pytest

from mathvote_executor.run.wire import DATA_LIMIT
from tests.support.processes import start_executor
from tests.support.sandbox import Sandbox, status

LARGE = "é1234567\n" * 26_000


@pytest.mark.parametrize(
    ("code", "stdin", "value"),
    [
        ("result = input() + input()", "a\nb", "ab"),
        ("result = len(open(0).read())", LARGE, str(len(LARGE))),
        ("import sys\nresult = sys.stdin.buffer.read(3).decode()", LARGE, "é1"),
        ("import os, time\nos.close(0)\ntime.sleep(0.05)\nresult = 1", LARGE, "1"),
        ("import sys\nresult = repr(sys.stdin.read())", "", "''"),
    ],
    ids=["lines", "all", "some", "closed", "none"],
)
def test_a_program_reads_its_input(either_executor, code, stdin, value):
    response = Sandbox(either_executor.address).run(code, stdin=stdin)
    assert (response.error, response.value.text) == ("", value)


def test_sixteen_mebibytes_go_in_and_come_out(sandbox):
    stdin = "1234567\n" * (2 << 20)
    run = sandbox.run("import sys\nprint(sys.stdin.read())", 30, stdin=stdin)
    assert (run.stdout == f"{stdin}\n", run.stdout_truncated, run.return_code) == (True, False, 0)


def test_input_past_the_limit_is_refused(sandbox):
    assert "the input has" in sandbox.start("", stdin="x" * (DATA_LIMIT + 1)).exception().details()


def test_processor_time_leaves_out_waiting(sandbox):
    code = "import time\nend = time.process_time() + 0.1\nwhile time.process_time() < end: pass\n"
    response = sandbox.run(f"{code}time.sleep(0.4)")
    cpu, wall = response.cpu_time.ToMilliseconds(), response.wall_time.ToMilliseconds()
    assert 100 <= cpu < 300 < 500 <= wall


@pytest.mark.parametrize("beside", ["", "import sympy\n"])
def test_scipy_works(either_executor, beside):
    code = "from scipy import optimize, stats\nresult = optimize.brentq(stats.norm.ppf, 0.1, 0.8)"
    response = Sandbox(either_executor.address).run(beside + code, 30)
    assert (response.error, round(float(response.value.text), 6)) == ("", 0.5)


def test_an_operators_packages_can_be_imported_and_nothing_beside_them(tmp_path):
    (tmp_path / "packages").mkdir()
    (tmp_path / "packages/added.py").write_text("ANSWER = 42")
    (tmp_path / "canary").write_text("made by the test")
    with start_executor("--packages", tmp_path / "packages") as executor:
        sandbox = Sandbox(executor.address)
        assert sandbox.run("import added\nresult = added.ANSWER").value.text == "42"
        assert "PermissionError" in sandbox.run(f"open({str(tmp_path / 'canary')!r})").error


def test_a_burst_of_512_waits_its_turn(sandbox):
    calls = [
        sandbox.start("import time\ntime.sleep(0.005)\nresult = 1", tenant="burst")
        for _ in range(512)
    ]
    assert {status(call.result()) for call in calls} == {"ok"}
