import json
from dataclasses import replace

import grpc
import pytest
from google.rpc import error_details_pb2
from grpc_health.v1 import health_pb2, health_pb2_grpc

from mathvote import Client, MathvoteError
from mathvote_proto import solver_pb2 as pb
from tests.server.harness import Caller, detail, outcome
from tests.support.processes import (
    eventually,
    free_port,
    mathvote,
    start_executor,
    start_orchestrator,
)
from tests.support.scripted import ScriptedModel, adding, refusal


@pytest.fixture(scope="module")
def pair(executor):
    model = ScriptedModel()
    flags = ("--executor", executor.address, "--concurrency", 4, "--max-tokens", 500)
    with start_orchestrator(model.url, *flags, "--allow-model", "larger") as server:
        yield model, server
    model.close()


@pytest.fixture
def model(pair):
    model = pair[0]
    model.script, model.delay, model.calls, model.abandoned = adding, 0, [], 0
    return model


@pytest.fixture
def server(pair, model):
    yield pair[1]
    eventually(lambda: pair[1].metric("mathvote_in_flight") == 0)


def test_one_request_id_joins_the_response_and_both_logs(server, executor):
    response = Caller(server).solve("hush: 2 and 3")
    assert (response.answer, response.number, response.agreement) == ("5", 5, 2)
    assert response.decision == pb.DECISION_UNANIMOUS
    assert (response.usage.model_calls, response.attempts[0].work[0].text) == (2, "result = 5")
    for service in (server, executor):
        eventually(
            lambda s=service: any(e.get("request_id") == response.request_id for e in s.entries())
        )
        assert "hush" not in service.log() + service.get("/metrics")[1]
    assert server.metric("mathvote_tokens_total", 'tenant="anonymous"') >= 220
    assert server.metric("mathvote_decisions_total", "unanimous") >= 1


def test_the_stream_sends_attempts_and_then_the_verdict(server):
    events = Caller(server).stub.StreamSolve(pb.StreamSolveRequest(question="2 and 3"))
    assert [event.WhichOneof("event") for event in events] == ["attempt", "attempt", "verdict"]


def test_the_client_returns_what_the_local_solver_does(server, model, solve):
    def timeless(solution):
        attempts = tuple(replace(attempt, seconds=0) for attempt in solution.attempts)
        return replace(solution, attempts=attempts, seconds=0, request_id="")

    model.answers(math="1/0", code=26 / 3, cot="8.67")
    with Client(server.address, strategy="paper") as client:
        assert timeless(client.solve("Q?")) == timeless(solve("Q?", strategy="paper"))


def test_solve_eval_and_doctor_work_through_a_server(server, tmp_path):
    (tmp_path / "in.csv").write_text("question,answer\n1 and 2,3\n3 and 4,8\n")
    remote = ("--server", server.address, "--json")
    assert json.loads(mathvote("solve", "1 and 2", *remote).stdout)["answer"] == "3"
    summary = mathvote("eval", tmp_path / "in.csv", "--out", tmp_path / "run", *remote).stdout
    assert json.loads(summary)["accuracy"] == 0.5
    assert mathvote("doctor", *remote).returncode == 0


@pytest.mark.parametrize(
    "asked",
    [
        {"question": ""},
        {"question": "x" * 16_001},
        {"model": "http://127.0.0.1/v1"},
        {"model": "unlisted"},
        {"max_tokens": 501},
        {"max_calls": 9},
        {"min_agreement": 0},
        {"tools": ["abacus"]},
        {"strategy": "guess"},
        {"shots": 9},
        {"temperature": float("nan")},
    ],
    ids=lambda asked: str(asked)[:30],
)
def test_a_caller_cannot_go_beyond_the_offer(server, model, asked):
    call = Caller(server).start(**asked)
    assert (call.code(), outcome(call), model.calls) == (
        grpc.StatusCode.INVALID_ARGUMENT,
        "INVALID_REQUEST",
        [],
    )


def test_a_caller_can_choose_a_listed_model_and_lower_limits(server, model):
    Caller(server).solve(model="larger", max_tokens=50, max_calls=1)
    assert [(c.body["model"], c.body["max_tokens"]) for c in model.calls] == [("larger", 50)]


def test_an_outage_tells_the_caller_nothing_of_the_operators(server, model):
    model.script = lambda call: refusal(401, f"bad key, for {call.question}")
    with Client(server.address) as client, pytest.raises(MathvoteError) as raised:
        client.solve("hush")
    assert raised.value.reason == "MODEL_UNAVAILABLE"
    assert str(model.port) not in str(raised.value)
    assert "refused the API key" in server.log()
    assert "hush" not in server.log()


def test_a_full_server_refuses_with_retry_info(server, model):
    model.delay = 60
    held = [Caller(server).start() for _ in range(4)]
    eventually(lambda: len(model.calls) == 8)
    call = Caller(server).start()
    assert (call.code(), outcome(call)) == (grpc.StatusCode.RESOURCE_EXHAUSTED, "SERVER_BUSY")
    assert detail(call, error_details_pb2.RetryInfo())
    for each in held:
        each.cancel()
    eventually(lambda: model.abandoned == 8)


def test_a_deadline_reaches_the_sandbox(server, model, executor):
    model.script = lambda call: "import time; time.sleep(60)"
    before = executor.metric("mathvote_executor_requests_total", "CANCELLED")
    assert (
        Caller(server).start(deadline=3, tools=["code"]).code() is grpc.StatusCode.DEADLINE_EXCEEDED
    )
    eventually(
        lambda: executor.metric("mathvote_executor_requests_total", "CANCELLED") == before + 1
    )


def test_a_stop_drains_requests_first(model, executor):
    model.delay = 2
    with start_orchestrator(model.url, "--executor", executor.address) as server:
        call = Caller(server).start()
        eventually(lambda: model.calls)
        server.process.terminate()
        eventually(lambda: server.get("/readyz")[0] == 503)
        assert (outcome(call), server.process.wait()) == ("5", 0)


def test_readiness_follows_the_executor(model):
    address = f"127.0.0.1:{free_port()}"
    with start_orchestrator(model.url, "--executor", address) as server:
        health = health_pb2_grpc.HealthStub(Caller(server).channel)
        assert server.get("/readyz") == (503, "not ready: executor\n")
        assert (
            health.Check(health_pb2.HealthCheckRequest()).status
            == health_pb2.HealthCheckResponse.NOT_SERVING
        )
        with start_executor("--listen", address):
            eventually(lambda: server.get("/readyz")[0] == 200)
        eventually(lambda: server.get("/readyz")[0] == 503)
