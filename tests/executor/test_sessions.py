"""Sessions, and one program on many inputs."""

import uuid
from datetime import timedelta

import grpc
import psutil
import pytest

from mathvote_proto import executor_pb2 as pb
from tests.support.processes import eventually
from tests.support.sandbox import Sandbox, status


class Session:
    def __init__(self, sandbox, code="x = 1", tenant="", **fields):
        self._sandbox, self.names = sandbox, {"session": uuid.uuid4().hex, "tenant": tenant}
        self.first = self.run(code, create_session=True, **fields)

    def run(self, code, seconds=30, **fields):
        return self._sandbox.run(code, seconds, **self.names | fields)

    def why_lost(self):
        found = self._sandbox.stub.FindSession(pb.FindSessionRequest(**self.names))
        assert found.HasField("create_time") != bool(found.why_lost)
        return found.why_lost


def test_variables_outlast_a_program_and_its_failure(either_executor):
    session = Session(
        Sandbox(either_executor.address), "def f():\n    return 1 / x\nx = result = 0"
    )
    failed = session.run("y = input()\nf()", stdin="a\nunread\n")
    assert "    return 1 / x\n" in failed.stderr
    assert session.run("exit(3)").return_code == 3
    later = session.run("print(y, input())\nx + 2", stdin="b", show_last_expression=True)
    assert (later.stdout, status(later)) == ("a b\n2\n", "no_result")
    assert session.run("result = 0").value.text == "0"
    assert (session.first.session_created, later.session_created) == (True, False)


def test_files_and_later_imports(sandbox_with_files):
    session = Session(sandbox_with_files, "", files={"a": b"1"})
    run = session.run("import matplotlib.pyplot as p\np.plot([1])", fetch_files=["a"])
    assert (dict(run.files), len(run.figures)) == ({"a": b"1"}, 1), run.stderr
    assert not session.run("1").figures


def test_another_tenant_cannot_use_or_end_it(sandbox):
    session = Session(sandbox, "canary = 1", tenant="owner")
    theirs = session.names | {"tenant": "stranger"}
    assert sandbox.start("canary", **theirs).exception().code() is grpc.StatusCode.NOT_FOUND
    assert not sandbox.stub.DeleteSession(pb.DeleteSessionRequest(**theirs)).existed
    assert sandbox.run("canary", create_session=True, **theirs).exception == "NameError"
    assert session.run("result = canary").value.text == "1"


def test_an_idle_session_uses_no_processor_time(sandbox):
    code = "import os, threading\ndef spin():\n    while True: pass\nresult = os.getpid()\n"
    session = Session(sandbox, f"{code}threading.Thread(target=spin).start()")
    process = psutil.Process(int(session.first.value.text))
    eventually(lambda: process.status() == psutil.STATUS_STOPPED)
    assert sandbox.stub.DeleteSession(pb.DeleteSessionRequest(**session.names)).existed
    eventually(lambda: not process.is_running())


@pytest.mark.parametrize(
    ("code", "cause"),
    [("while True: pass", "limit"), ("bytes(1 << 30)", "limit"), ("os._exit(0)", "its process")],
)
def test_a_lost_session_says_so(sandbox, code, cause):
    session = Session(sandbox, "import os")
    run = session.run(code, 0.2 if "while" in code else 30)
    assert (run.session_kept, cause in run.notices[-1]) == (False, True)
    error = sandbox.start("1", **session.names).exception()
    assert (error.code(), cause in error.details()) == (grpc.StatusCode.NOT_FOUND, True)


def test_a_cancelled_program_ends_its_session_and_its_time_is_told(sandbox):
    session = Session(sandbox, "import os\nresult = os.getpid()")
    process = psutil.Process(int(session.first.value.text))
    before = sum(process.cpu_times())
    call = sandbox.start("while True: pass", 30, call_id="cancelled", **session.names)
    eventually(lambda: sum(process.cpu_times()) > before + 0.05)
    call.cancel()
    used = sandbox.stub.GetCallUsage(pb.GetCallUsageRequest(call_id="cancelled"))
    assert (used.cpu_time.ToMilliseconds() >= 30, "cancelled" in session.why_lost()) == (True, True)


def test_the_tenant_that_holds_most_makes_room(sandbox):
    modest = Session(sandbox, tenant="modest")
    code = "import threading, time\nthreading.stack_size(65536)\n"
    code += "for _ in range(15): threading.Thread(target=time.sleep, args=[99]).start()"
    greedy = [Session(sandbox, code, tenant="greedy") for _ in range(17)]
    assert "room" in eventually(greedy[0].why_lost)
    assert (modest.why_lost(), greedy[-1].why_lost()) == ("", "")
    for session in greedy:
        sandbox.stub.DeleteSession(pb.DeleteSessionRequest(**session.names))


def test_each_input_gets_a_fresh_run(sandbox):
    code = "import re\nre.runs = getattr(re, 'runs', 0) + 1\nprint(re.runs, 12 // int(input()))"
    runs = sandbox.run_many(code, list("123406") * 3)
    assert [run.stdout for run in runs] == ["1 12\n", "1 6\n", "1 4\n", "1 3\n", "", "1 2\n"] * 3


def test_a_batch_stops_at_the_first_failure_in_order(sandbox):
    code = "import time\nseconds, status = input().split()\n"
    code += "time.sleep(float(seconds))\nexit(int(status))"
    inputs = ["0 0", "0.2 1", "0 2", *["600 0"] * 20]
    assert [r.return_code for r in sandbox.run_many(code, inputs, stop_at_failure=True)] == [0, 1]


def test_a_batch_keeps_to_its_budgets(sandbox):
    assert len(sandbox.run_many("", [""] * 50, cpu_budget=timedelta(microseconds=1))) < 50
    runs = sandbox.run_many("print('x' * (12 << 20))", [""] * 3)
    assert sorted(run.stdout_truncated for run in runs) == [False, False, True]
