"""No caller can fill a replica's memory, or make it work hard on a malformed request."""

import json
import resource
import socket
import threading
from contextlib import ExitStack
from http.client import HTTPResponse
from types import SimpleNamespace

import grpc
import httpx2
import pytest
from google.rpc import error_details_pb2

from mathvote.server.http.listener import MOST_IDLE_CONNECTIONS
from mathvote_proto import solver_pb2 as pb
from tests.server.harness import FRIEND, WEB, Caller, Tenants, detail, outcome
from tests.support.processes import eventually, start_orchestrator
from tests.support.scripted import ScriptedModel

MIB = 2**20


@pytest.fixture(scope="module")
def service(executor, tmp_path_factory):
    tenants, model = Tenants(tmp_path_factory.mktemp("limits") / "tenants.json"), ScriptedModel()
    keys = {"plain": tenants.add("plain"), "coder": tenants.add("coder", sandbox={})}
    flags = ["--executor", executor.address, "--tenants", tenants.path, *WEB]
    flags += ["--waiting-mib", 32, "--concurrency", 2, "--allow-origin", FRIEND]
    with (
        start_orchestrator(model.url, *flags) as server,
        httpx2.Client(base_url=server.web, trust_env=False, timeout=60) as http,
    ):

        def post(tenant, path, headers=(), **content):
            headers = {"authorization": f"Bearer {keys[tenant]}", **dict(headers)}
            return http.post(path, headers=headers, **content)

        def waiting():
            return server.metric("mathvote_waiting_bytes")

        yield SimpleNamespace(server=server, model=model, keys=keys, post=post, waiting=waiting)
    model.close()


@pytest.fixture(autouse=True)
def _everything_is_given_back(service):
    yield
    eventually(lambda: service.waiting() == 0)


def run(service, tenant, **fields):
    caller = Caller(service.server, service.keys[tenant])
    return caller.stub.Run.future(pb.RunRequest(**fields), metadata=caller.metadata)


def test_only_the_sandboxs_routes_take_large_bodies_and_only_with_the_grant(service):
    program = {"code": "print(len(input()))", "stdin": "1," * MIB}
    assert service.post("coder", "/v1/run", json=program).json()["stdout"] == f"{2 * MIB}\n"
    assert run(service, "coder", **program).result().stdout == f"{2 * MIB}\n"
    for tenant, path in (("plain", "/v1/run"), ("plain", "/mcp"), ("coder", "/v1/solve")):
        assert service.post(tenant, path, json=program).status_code == 413
    assert outcome(run(service, "plain", **program)) == "TOO_LARGE"
    assert Caller(service.server, service.keys["coder"]).outcome("1" * 2 * MIB) == "TOO_LARGE"


def test_a_tenant_that_fills_its_share_is_refused_and_another_is_served(service):
    host, port = service.server.web.removeprefix("http://").split(":")
    head = f"POST /v1/run HTTP/1.1\r\nHost: {host}\r\nContent-Length: {2 * MIB}\r\n"
    head += f"Authorization: Bearer {service.keys['coder']}\r\n\r\n"
    with ExitStack() as stack:
        for _ in range(2):
            stack.enter_context(socket.create_connection((host, port))).sendall(head.encode())
        eventually(lambda: service.waiting() > 20 * MIB)
        refused = service.post("coder", "/v1/run", json={"code": "1"})
        assert (refused.status_code, refused.headers["retry-after"]) == (429, "1")
        assert outcome(run(service, "coder", code="1")) == "SERVER_BUSY"
        assert service.post("plain", "/v1/solve", json={"question": "2 and 3"}).is_success


def test_a_message_that_is_slow_to_come_counts_as_the_largest(service):
    caller, may_send = Caller(service.server, service.keys["coder"]), threading.Event()

    def late():
        may_send.wait()
        yield pb.RunRequest(code="print(7)").SerializeToString()

    slowly = caller.channel.stream_unary("/mathvote.v1.SolverService/Run")
    try:
        first = slowly.future(late(), metadata=caller.metadata)
        eventually(lambda: service.waiting() > 20 * MIB)
        assert outcome(slowly.future(late(), metadata=caller.metadata)) == "SERVER_BUSY"
    finally:
        may_send.set()
    assert pb.RunResponse.FromString(first.result()).stdout == "7\n"


@pytest.mark.parametrize("path", ["/v1/solve", "/v1/chat/completions", "/mcp", "/v1/batches"])
def test_a_body_with_too_many_values_is_refused_unparsed(service, path):
    response = service.post("plain", path, json={"messages": [1] * 300_000})
    assert (response.status_code, "10,000 values" in response.text) == (400, True)


def test_a_malformed_message_gets_its_cause(service):
    caller = Caller(service.server, service.keys["plain"])
    assert "10,000 values" in caller.start(tools=[""] * 300_000).exception().details()
    raw = caller.channel.unary_unary("/mathvote.v1.SolverService/Solve")
    assert raw.future(b"\xff", metadata=caller.metadata).code() is grpc.StatusCode.INVALID_ARGUMENT


def test_an_overload_is_refused_with_a_time_to_wait_and_is_counted_in_full(service):
    caller, server = Caller(service.server, service.keys["plain"]), service.server
    before = server.metric("mathvote_requests_total", "plain", "SERVER_BUSY")
    service.model.delay, service.model.calls = 60, []
    held = [caller.start() for _ in range(2)]
    try:
        eventually(lambda: len(service.model.calls) == 4)
        calls = [caller.start() for _ in range(300)]
        assert set(map(outcome, calls)) == {"SERVER_BUSY"}
        assert all(detail(call, error_details_pb2.RetryInfo()) for call in calls)
        refused = service.post("plain", "/v1/solve", json={"question": "1"})
        assert (refused.json()["reason"], refused.headers["retry-after"]) == ("SERVER_BUSY", "1")
    finally:
        service.model.delay = 0
        for call in held:
            call.cancel()
    eventually(
        lambda: server.metric("mathvote_requests_total", "plain", "SERVER_BUSY") == before + 301
    )
    shed = eventually(lambda: [each for each in server.entries() if each["message"] == "shed"])
    assert (shed[0]["key_id"], shed[0]["client"]) == (service.keys["plain"][3:11], "127.0.0.1")
    assert server.metric("mathvote_event_loop_lag_seconds_count") > 0


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"origin": FRIEND}, 200),
        ({"origin": "https://other.example"}, 403),
        ({"origin": "http://rebound.example", "host": "rebound.example"}, 403),
    ],
)
def test_mcp_checks_the_origin_although_there_are_keys(service, headers, status):
    headers = headers | {"accept": "application/json, text/event-stream"}
    listing = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})
    assert service.post("plain", "/mcp", headers, content=listing).status_code == status


def test_idle_connections_make_way_for_new_ones(service):
    if resource.getrlimit(resource.RLIMIT_NOFILE)[0] < 4_096:
        pytest.skip("needs a limit of 4,096 open files")
    address = service.server.web.removeprefix("http://").split(":")
    with ExitStack() as stack:
        first = stack.enter_context(socket.create_connection(tuple(address), 30))
        first.sendall(b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n")
        reply = HTTPResponse(first)
        reply.begin()
        assert reply.read()  # It could now idle for 75 s.
        for _ in range(MOST_IDLE_CONNECTIONS + 1):
            stack.enter_context(socket.create_connection(tuple(address)))
        assert first.recv(1) == b""
        assert service.post("plain", "/v1/solve", json={"question": "2 and 3"}).is_success


def test_a_body_of_unstated_length_is_refused_when_it_passes_the_limit(service):
    pieces = (b" " * 2**16 for _ in range(64))
    assert service.post("plain", "/v1/solve", content=pieces).status_code == 413
