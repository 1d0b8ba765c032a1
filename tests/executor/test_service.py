import subprocess

import grpc
import psutil
import pytest
from google.rpc import error_details_pb2
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)
from grpc_status import rpc_status

from tests.support.processes import EXECUTOR, eventually, start_executor
from tests.support.sandbox import Sandbox

LOOP = "while True: pass"
SLEEP = "import time; time.sleep(30)"


@pytest.fixture(scope="module")
def small():
    with start_executor("--slots", 2, "--queue-size", 2, "--session-idle", 0.2) as service:
        yield service


def running(service):
    return service.metric("mathvote_executor_running")


def test_layers_are_reported_and_logged(executor, sandbox, executor_without_landlock):
    layers = list(sandbox.describe().layers)
    assert layers[:3] == ["rlimits", "no_capabilities", "seccomp"]
    assert executor.entries()[0]["layers"] == layers
    assert "landlock" not in Sandbox(executor_without_landlock.address).describe().layers


def test_reflection_lists_the_service(sandbox):
    services = ProtoReflectionDescriptorDatabase(sandbox.channel).get_services()
    assert "mathvote.v1.ExecutorService" in services


def test_overflow_is_refused_with_retry_info_and_spares_other_tenants(small):
    sandbox = Sandbox(small.address)
    flood = [sandbox.start(SLEEP, 30, tenant="flood") for _ in range(6)]
    error = eventually(lambda: [call for call in flood if call.done()])[0].exception()
    assert error.code() is grpc.StatusCode.RESOURCE_EXHAUSTED
    assert any(
        d.Is(error_details_pb2.RetryInfo.DESCRIPTOR) for d in rpc_status.from_call(error).details
    )
    assert sandbox.run("result = 1", tenant="other").value.text == "1"
    assert sum(not call.done() for call in flood) == 2
    for call in flood:
        call.cancel()
    eventually(lambda: running(small) == 0, 20)


@pytest.mark.parametrize("how", ["cancel", "deadline"])
def test_a_call_that_ends_kills_its_run(small, how):
    sandbox = Sandbox(small.address)
    call = sandbox.start(LOOP, 30, deadline=2 if how == "deadline" else 60)
    eventually(lambda: running(small) == 1)
    if how == "cancel":
        call.cancel()
    eventually(lambda: running(small) == 0, 20)
    assert small.metric("mathvote_executor_runs_total", "time_limit") == 0


def test_an_idle_session_ends_and_gives_its_memory_back(small):
    sandbox = Sandbox(small.address)
    assert sandbox.run("x = 1", session="idle", create_session=True).session_kept
    eventually(lambda: not small.metric("mathvote_executor_sessions"))
    assert "idle" in sandbox.start("x", session="idle").exception().details()
    eventually(lambda: not small.metric("mathvote_executor_memory_reserved_bytes"))


def test_a_dead_zygote_is_replaced_and_health_says_so(small):
    sandbox, front = Sandbox(small.address), psutil.Process(small.process.pid)
    watch = health_pb2_grpc.HealthStub(sandbox.channel).Watch(health_pb2.HealthCheckRequest())
    states = health_pb2.HealthCheckResponse
    assert next(watch).status == states.SERVING
    call = sandbox.start(SLEEP, 30)
    eventually(lambda: running(small) == 1)
    next(child for child in front.children() if "plain" in child.cmdline()).kill()
    assert call.exception().code() is grpc.StatusCode.UNAVAILABLE
    assert [next(watch).status, next(watch).status] == [states.NOT_SERVING, states.SERVING]
    watch.cancel()
    assert sandbox.run("result = 1").value.text == "1"
    assert len(front.children()) == 2


def test_sigterm_finishes_runs_and_leaves_nothing(tmp_path):
    with start_executor("--scratch", tmp_path) as service:
        sandbox = Sandbox(service.address)
        call = sandbox.start("import time; time.sleep(1); result = 1")
        eventually(lambda: running(service) == 1)
        family = psutil.Process(service.process.pid).children(recursive=True)
        service.process.terminate()
        assert call.result().value.text == "1"
        assert service.process.wait() == 0
        assert not [each for each in family if each.is_running()]
        assert not list(tmp_path.iterdir())


def test_programs_stay_out_of_the_log(executor, sandbox):
    sandbox.run("print('hush'); raise ValueError('hush')", tenant="logged")
    eventually(lambda: "logged" in executor.log())
    assert "hush" not in executor.log()


def test_it_refuses_an_open_address_and_a_used_port(executor):
    exposed = subprocess.run([*EXECUTOR, "--listen", "0.0.0.0:0"], capture_output=True, text=True)
    assert (exposed.returncode, "--insecure" in exposed.stderr) == (2, True)
    used = subprocess.run([*EXECUTOR, "--listen", executor.address], capture_output=True, text=True)
    assert (used.returncode, "in use" in used.stderr) == (3, True)
