"""Endpoints that refuse, break off, slow down or go away."""

import asyncio
import contextlib
import json
import socket
import socketserver
import ssl
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner

from mathvote import Cause, MathvoteError, Message, Solver
from mathvote.cli import entry
from mathvote.models.backend import Request
from mathvote.models.endpoint import Endpoint
from mathvote.transport import certificates
from tests.support.scripted import Response, ScriptedModel, adding, completion, error, refusal

ONCE = {"tools": "math", "strategy": "paper"}


def mathvote(*arguments, env=None):
    """Runs a command in this process."""
    words = list(map(str, arguments))
    return CliRunner().invoke(entry.mathvote, words, env=env, standalone_mode=False)


def send_all(model, *options):
    async def send():
        endpoint = Endpoint(model.url, None, "m", 60, {})
        asked = {"messages": (Message("system", "Add."), Message("user", "1")), "fixed_messages": 1}
        replies = [await endpoint.send(Request(**asked | each)) for each in options]
        await endpoint.close()
        return replies

    return asyncio.run(send())


@pytest.mark.parametrize(("name", "odd", "usual"), [("temperature", 1.9, 0.5), ("seed", 2**40, 7)])
def test_one_callers_refused_value_changes_nothing_for_another(model, name, odd, usual):
    model.script = lambda c: (
        refusal(400, f"this {name} is not supported") if c.body.get(name) == odd else "1"
    )
    send_all(model, {name: odd}, {name: usual})
    assert [call.body.get(name) for call in model.calls] == [odd, None, usual]


@pytest.mark.parametrize(
    "words",
    [
        "This model's maximum context length is 2048 tokens. However, you requested {0} tokens "
        "(30 in the messages, {0} in the completion).",
        "This model's maximum context length is 2048 tokens. However, you requested {0} output "
        "tokens and your prompt contains at least 1 input tokens.",
        "'max_tokens' or 'max_completion_tokens' is too large: {0}. This model's maximum context "
        "length is 2048 tokens and your request has 30 input tokens",
        "parameter check failed, max_completion_tokens range is [2, 2000]",
        "max_tokens is too large: {0}. This model supports at most 2000 completion tokens",
    ],
)
def test_too_high_a_token_limit_is_lowered(model, words):
    def script(call):
        limit = call.body["max_tokens"]
        return refusal(400, words.format(limit)) if limit > 2_043 else "1"

    model.script = script
    replies = send_all(model, *[{"max_tokens": limit} for limit in (8_192, 8_192, 50)])
    assert [reply.ending for reply in replies] == ["complete"] * 3
    assert (len(model.calls), model.calls[-1].body["max_tokens"]) == (4, 50)


def test_token_probabilities_are_read_where_they_are_given(model):
    given = completion("12")
    given.body["choices"][0]["logprobs"] = {"content": [{"token": "12", "logprob": -0.5}]}
    model.script = lambda call: given
    assert send_all(model, {"wants_probabilities": True})[0].tokens == (("12", -0.5),)
    model.script = lambda c: refusal(400, "no logprobs here") if "logprobs" in c.body else "12"
    assert send_all(model, {"wants_probabilities": True})[0].tokens is None


def test_a_deprecated_temperature_is_left_out_of_every_resample(model):
    deprecated = error(400, "`temperature` is deprecated for this model.")
    model.script = lambda call: deprecated if "temperature" in call.body else "1"
    send_all(model, *[{"temperature": each} for each in (0, 0.7, 0.9)])
    assert [call.body.get("temperature") for call in model.calls] == [0, None, None, None]


def test_a_403_for_probabilities_is_not_blamed_on_the_key(model):
    forbidden = error(403, "You are not allowed to request logprobs from this model")
    model.script = lambda call: forbidden if "logprobs" in call.body else "1"
    assert [each.text for each in send_all(model, *[{"wants_probabilities": True}] * 2)] == [
        "1"
    ] * 2
    assert ["logprobs" in call.body for call in model.calls] == [True, False, False]


@pytest.mark.parametrize("status", [400, 403, 422])
@pytest.mark.parametrize("echo", ["{}", "cannot process: {}"])
@pytest.mark.parametrize(
    "question",
    ["What are logprobs?", "logprobs is not supported", "Unsupported parameter: 'temperature'"],
)
def test_an_error_that_echoes_a_question_changes_nothing_for_others(model, status, echo, question):
    model.script = lambda c: refusal(status, echo.format(c.last)) if c.last == question else "1"
    usual = {"wants_probabilities": True, "temperature": 0.5}
    odd = usual | {"messages": (Message("user", question),), "fixed_messages": 0}
    replies = send_all(model, usual, odd, usual)
    assert [reply.ending for reply in replies] == ["complete", "refused", "complete"]
    assert model.calls[-1].body == model.calls[0].body


@pytest.mark.parametrize(
    "refuses",
    [
        *(lambda body, n=name: n in body for name in ("logprobs", "seed", "temperature")),
        lambda body: "max_tokens" in body,
        lambda body: body["messages"][0]["role"] == "system",
    ],
)
def test_a_refused_option_is_found_by_experiment_when_the_server_names_none(model, refuses):
    model.script = lambda call: refusal(400, "Bad request") if refuses(call.body) else "1"
    asked = {"wants_probabilities": True, "seed": 1, "max_tokens": 99}
    assert [reply.text for reply in send_all(model, asked, asked)] == ["1", "1"]
    first, *_, confirmation, last = (call.body for call in model.calls)
    assert (refuses(confirmation), refuses(last), len(first) - len(last) <= 1) == (
        True,
        False,
        True,
    )


def test_refusals_that_end_by_chance_teach_nothing(model):
    model.script = lambda call: refusal(400, "Bad request") if len(model.calls) <= 2 else "1"
    send_all(model, *[{"wants_probabilities": True}] * 2)
    assert model.calls[-1].body == model.calls[0].body


@pytest.mark.parametrize("reason", ["error", "insufficient_system_resource", "abort"])
def test_a_reply_that_broke_off_never_votes_and_its_tokens_count(solve, model, reason):
    model.script = lambda c: (
        completion("patterns = 12", reason) if len(model.calls) == 1 else "patterns = 125"
    )
    solution = solve(**ONCE)
    assert (solution.answer, solution.usage.tokens, solution.usage.model_calls) == ("125", 220, 1)


def test_thinking_that_is_only_in_the_total_counts(solve, model):
    reply = completion("patterns = 1")
    reply.body["usage"] = {"prompt_tokens": 600, "completion_tokens": 10, "total_tokens": 5_610}
    model.script = lambda call: reply
    assert solve(**ONCE).usage.tokens == 5_610


@pytest.mark.parametrize("status", [400, 403])
def test_a_refused_prompt_fails_alone_unless_all_are_refused(solve, model, status):
    model.script = lambda call: refusal(status, "no") if "7" in call.question else adding(call)
    assert solve("7 and 1", **ONCE).attempts[0].cause is Cause.ABSTAINED
    model.script = lambda call: refusal(status, "no")
    with pytest.raises(MathvoteError, match=f"HTTP {status}"):
        solve("7 and 1", **ONCE)


def test_a_passing_lack_of_credit_is_waited_out(solve, model):
    fault = refusal(402, "insufficient credit just now", retry_after="0")
    model.script = lambda call: fault if len(model.calls) == 1 else adding(call)
    assert solve(**ONCE).answer == "5"


def test_azures_url_works(solve, model):
    solve(
        **ONCE, base_url=f"{model.url}/chat/completions?api-version=2026-01-01", model_api_key="k"
    )
    (call,) = model.calls
    assert (call.path, call.headers["api-key"]) == (
        "/v1/chat/completions?api-version=2026-01-01",
        "k",
    )


def test_loopback_never_goes_through_a_proxy(flags):
    proxy = ScriptedModel()
    proxy.script = lambda call: Response("", 502)
    names = ("http_proxy", "HTTP_PROXY", "https_proxy", "all_proxy")
    env = dict.fromkeys(names, proxy.url.removesuffix("/v1")) | {"no_proxy": "", "NO_PROXY": ""}
    solution = json.loads(mathvote("solve", "2 and 3", "--json", *flags, env=env).stdout)
    proxy.close()
    assert (solution["agreement"], solution["usage"]["model_calls"], proxy.calls) == (2, 2, [])


@pytest.mark.parametrize("variable", ["http_proxy", "all_proxy"])
def test_another_host_goes_through_the_proxy(solve, model, monkeypatch, variable):
    for name in ("http_proxy", "all_proxy", "no_proxy"):
        monkeypatch.setenv(name, f"al:secret@127.0.0.1:{model.port}" * (name == variable))
    solve(**ONCE, base_url="http://model.invalid/v1")
    (call,) = model.calls
    assert call.path == "http://model.invalid/v1/chat/completions"
    assert call.headers["proxy-authorization"] == "Basic YWw6c2VjcmV0"


def test_a_socks_proxy_carries_the_call(solve, model, monkeypatch):
    wanted = []

    class Socks(socketserver.BaseRequestHandler):
        """It takes every caller to the scripted model."""

        def handle(self):
            self.request.recv(99)
            self.request.sendall(b"\x05\x00")
            wanted.append(self.request.recv(300)[5:-2])
            self.request.sendall(b"\x05\x00\x00\x01" + bytes(6))
            with socket.create_connection(("127.0.0.1", model.port)) as onward:
                threading.Thread(target=relay, args=(onward, self.request), daemon=True).start()
                relay(self.request, onward)

    def relay(source, target):
        with contextlib.suppress(OSError):
            while data := source.recv(65_536):
                target.sendall(data)

    with socketserver.TCPServer(("127.0.0.1", 0), Socks) as proxy:
        threading.Thread(target=proxy.handle_request, daemon=True).start()
        for name in ("http_proxy", "no_proxy"):
            monkeypatch.setenv(name, "")
        monkeypatch.setenv("all_proxy", f"socks5h://127.0.0.1:{proxy.server_address[1]}")
        assert solve(**ONCE, base_url="http://model.invalid/v1").answer == "5"
    assert wanted == [b"model.invalid"]


def test_credentials_come_from_the_url_and_headers_from_the_environment(solve, model, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "school")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: maths\nX-Room: 4")
    solve(**ONCE, base_url=model.url.replace("//", "//al:secret@"))
    names = ("authorization", "openai-organization", "x-team", "x-room")
    sent = [model.calls[0].headers[name] for name in names]
    assert sent == ["Basic YWw6c2VjcmV0", "school", "maths", "4"]


def test_https_needs_an_authority_that_is_trusted(solve, monkeypatch, tmp_path):
    certificates.write_all(tmp_path, [], [], 1)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(tmp_path / "server.crt", tmp_path / "server.key")
    with contextlib.closing(ScriptedModel(tls=tls)) as model:
        url = f"https://localhost:{model.port}/v1"
        with pytest.raises(MathvoteError, match="CERTIFICATE_VERIFY_FAILED"):
            solve(**ONCE, base_url=url)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.crt"))
        assert solve(**ONCE, base_url=url).answer == "5"


@pytest.mark.parametrize("loss", ["closed", "failing"])
def test_losing_an_endpoint_under_load_loses_no_request(wiring, model, loss):
    first = ScriptedModel(delay=0.05)
    settings = wiring | ONCE | {"base_url": first.url, "fallbacks": [model.url]}
    with Solver(**settings) as solver, ThreadPoolExecutor(8) as pool:
        solutions = pool.map(solver.solve, [f"{n} and 1" for n in range(80)])
        assert [next(solutions).number for _ in range(16)] == list(range(1, 17))
        assert model.calls == []
        if loss == "closed":
            first.close()
        first.script, before = lambda call: refusal(500, "gone"), len(first.calls)
        assert [solution.number for solution in solutions] == list(range(17, 81))
    first.close()
    assert len(first.calls) - before < 20  # The breaker spares it the rest.


@pytest.fixture
def batch(tmp_path, flags):
    rows = "".join(f"{n} and 100,{n + 100}\n" for n in range(30))
    (tmp_path / "in.csv").write_text(f"question,answer\n{rows}")
    command = ["eval", tmp_path / "in.csv", "--out", tmp_path / "run", "--tools=math", "--json"]
    return lambda *more: json.loads(mathvote(*command, *flags, *more).stdout)


def test_a_batch_slows_down_to_a_rate_limit_and_finishes(batch, model):
    def script(call):
        # The limit bites after ten calls, for longer than ordinary retries last.
        if len(model.calls) > 10:
            limited.setdefault("until", time.monotonic() + 0.5)
        return (
            refusal(429, "slow down")
            if time.monotonic() < limited.get("until", 0)
            else adding(call)
        )

    limited, model.script = {}, script
    assert (batch()["right"], len(model.calls) < 60) == (30, True)


def test_rows_that_always_fail_hold_up_no_others_and_are_named(batch, model):
    def failing(is_bad):
        model.script = lambda c: (
            refusal(503, "down", retry_after="3600") if is_bad(c) else adding(c)
        )

    failing(lambda call: True)
    assert batch("--concurrency=1")["problems"] == 0
    model.calls.clear()
    failing(lambda call: call.question[0].isdigit() and int(call.question.split()[0]) < 26)
    summary = batch("--concurrency=1")
    assert (model.calls[0].question, summary["right"], summary["pending"]) == ("12 and 100", 4, 26)
    assert "could not be done: 2, 3, 4," in summary["error"]


def test_doctor_sends_what_real_calls_send(model, flags):
    model.script = lambda call: refusal(400, "no") if any("tokens" in n for n in call.body) else "2"
    assert mathvote("doctor", *flags, "--seed=7").return_value == 3
    assert (model.calls[0].body["seed"], len(model.calls[0].body["messages"])) == (7, 12)
