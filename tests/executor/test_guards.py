import pytest

from tests.guards.cases import CASES
from tests.guards.suite import Suite
from tests.support.needs import need
from tests.support.sandbox import Sandbox, status


@pytest.fixture(scope="module")
def suite(either_executor):
    with Suite(Sandbox(either_executor.address)) as suite:
        yield suite


@pytest.mark.parametrize("name", CASES)
def test_a_program_cannot(suite, name):
    finding = suite.check(name)
    assert finding.stopped, finding.detail
    need("guards", finding.possible, f"plain Python cannot do it here either: {finding.detail}")


def test_a_forged_report_reaches_only_its_own_run(sandbox):
    victim = sandbox.start("import time\ntime.sleep(0.5)\nresult = 1")
    forger = sandbox.run(
        "import os\nfor n in range(64, 2, -1):\n"
        "    try: os.write(n, b'ok integer 3\\n666')\n    except OSError: pass"
    )
    assert forger.value.text == "666"
    assert victim.result().value.text == "1"
    assert [sandbox.run(f"result = {n}").value.text for n in range(5)] == list("01234")


@pytest.mark.parametrize(
    "report",
    [b"x" * 100, b"time_limit - 0\n", b"ok pickle 1\n1", b"ok integer 99999999\n", b"ok \xff 1\n"],
)
def test_a_malformed_report_is_an_error(sandbox, report):
    run = sandbox.run(f"import os, time\nos.write(3, {report!r})\ntime.sleep(60)")
    assert (status(run), run.error) == ("error", "the program wrote a malformed report")
