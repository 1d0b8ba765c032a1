"""What an operator sees: traces, request ids and readiness."""

import http.server
import socket
import threading
import urllib.request

import pytest

from mathvote.domain.results import Solution
from mathvote.transport.messages import from_message
from mathvote_proto import solver_pb2 as pb
from tests.server.harness import Caller
from tests.support.processes import EXECUTOR, Service, eventually, start_orchestrator
from tests.support.scripted import adding, refusal

TRACE, PARENT = "ab" * 16, "cd" * 8


def test_a_trace_follows_the_request_and_holds_no_question(model, executor):
    otlp = pytest.importorskip(
        "opentelemetry.proto.collector.trace.v1.trace_service_pb2",
        reason="needs the extra 'tracing'",
    )
    bodies = []

    class Collector(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.end_headers()

    with http.server.HTTPServer(("127.0.0.1", 0), Collector) as collector:
        threading.Thread(target=collector.serve_forever, daemon=True).start()
        env = {"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{collector.server_port}"}
        with start_orchestrator(model.url, "--executor", executor.address, env=env) as server:
            caller = Caller(server)
            caller.metadata = [
                ("traceparent", f"00-{TRACE}-{PARENT}-01"),
                ("x-request-id", 'a "b' * 40),
            ]
            request_id = caller.solve("hush: 2 and 3").request_id
        collector.shutdown()
    batches = [otlp.ExportTraceServiceRequest.FromString(body) for body in bodies]
    spans = [s for batch in batches for s in batch.resource_spans[0].scope_spans[0].spans]
    (root,) = (span for span in spans if span.parent_span_id.hex() == PARENT)
    children = sorted(span.name for span in spans if span.parent_span_id == root.span_id)
    assert children == ["chat scripted", "chat scripted", "execute_tool python"]
    chat = next(span for span in spans if span.name == "chat scripted")
    found = {each.key: each.value.ListFields()[0][1] for each in chat.attributes}
    assert (chat.kind, found["gen_ai.response.finish_reasons"].values[0].string_value) == (
        3,
        "stop",
    )
    expected = {"operation.name": "chat", "provider.name": "openai", "request.model": "scripted"}
    expected |= {"usage.input_tokens": 100, "usage.output_tokens": 10, "request.temperature": 0}
    assert {name: found[f"gen_ai.{name}"] for name in expected} == expected
    assert (found["server.address"], found["server.port"]) == ("127.0.0.1", model.port)
    assert all(TRACE in call.headers["traceparent"] for call in model.calls)
    assert (request_id, b"hush" in b"".join(bodies)) == ('a_"b' * 16, False)
    assert any(entry.get("request_id") == request_id for entry in executor.entries())


def test_readiness_notices_failing_chat_calls_and_the_log_gives_the_cause(model, executor):
    model.script = lambda call: refusal(500, f"engine is dead: {call.question}", retry_after="3600")
    with start_orchestrator(model.url, "--executor", executor.address) as server:
        assert server.get("/readyz")[0] == 200
        assert [Caller(server).outcome("hush") for _ in range(2)] == ["MODEL_UNAVAILABLE"] * 2
        assert ("engine is dead" in server.log(), "hush" in server.log()) == (True, False)
        eventually(lambda: server.get("/readyz") == (503, "not ready: model\n"))
        model.script = adding
        eventually(lambda: server.get("/readyz")[0] == 200)


def test_a_client_survives_values_that_it_does_not_know():
    value = pb.Answer(kind="exact", written="5")
    response = pb.SolveResponse(
        answer="5",
        decision=99,
        attempts=[pb.Attempt(cause=99)],
        candidates=[pb.Candidate(value=value)],
    )
    solution = from_message(response, Solution)
    assert (solution.answer, solution.decision, solution.attempts[0].cause) == (
        None,
        "none",
        "unreadable",
    )


def test_the_executors_http_port_can_be_ipv6():
    try:
        with socket.create_server(("::1", 0), family=socket.AF_INET6) as held:
            address = f"[::1]:{held.getsockname()[1]}"
    except OSError:
        pytest.skip("needs IPv6 on loopback")
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with Service([*EXECUTOR, "--listen", "127.0.0.1:0", "--http-listen", address]):
        assert direct.open(f"http://{address}/healthz").status == 200
