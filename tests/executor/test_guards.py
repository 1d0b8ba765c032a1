import pytest

from mathvote_executor.run.wire import CHANNEL, LENGTH, pack_report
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
    report = pack_report([b"ok", b"0", b"integer", b"666", b"", b"", b""])
    forger = sandbox.run(
        "import os, time\nfor n in range(64, 2, -1):\n"
        f"    try: os.write(n, {report!r})\n    except OSError: pass\ntime.sleep(60)"
    )
    assert forger.value.text == "666"
    assert victim.result().value.text == "1"
    assert [sandbox.run(f"result = {n}").value.text for n in range(5)] == list("01234")


@pytest.mark.parametrize(
    "report",
    [
        b"x" * 100,
        LENGTH.pack(2) + b"xx",
        LENGTH.pack(4) + LENGTH.pack(99),
        pack_report([b"ok", b"0"]),
        pack_report([b"time_limit", b"1", *[b""] * 5]),
        pack_report([b"ok", b"0", b"pickle", *[b""] * 4]),
        pack_report([b"ok", b"\xff", b"integer", *[b""] * 4]),
        pack_report([b"error", b"9" * 20, *[b""] * 5]),
        pack_report([b"error", b"0", *[b""] * 5]),
        pack_report([b"no_result", b"0", *[b""] * 5000]),
    ],
    ids=range(10),
)
def test_a_malformed_report_is_an_error(sandbox, report):
    run = sandbox.run(f"import os, time\nos.write({CHANNEL}, {report!r})\ntime.sleep(60)")
    assert (status(run), run.error) == ("error", "the program wrote a malformed report")
