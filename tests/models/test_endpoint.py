import email.utils
import time

import pytest

from mathvote import Cause, MathvoteError, Solver
from mathvote.models.complaints import read_complaint
from tests.support.scripted import Response, ScriptedModel, adding, completion, error, refusal

ONCE = {"tools": "math", "strategy": "paper"}


@pytest.mark.parametrize(
    ("refuses", "words"),
    [
        (
            lambda b: "max_tokens" in b,
            "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'",
        ),
        (lambda b: "temperature" in b, "Unsupported value: 'temperature' does not support 0"),
        (lambda b: "temperature" in b, "`temperature` is deprecated for this model."),
        (lambda b: b["temperature"] == 0, "temperature must be in (0, 1.0]"),
        (lambda b: "seed" in b, "Unknown name 'seed'"),
        (lambda b: b["messages"][0]["role"] == "system", "System role not supported"),
        (lambda b: b["messages"][0]["role"] == "system", "Conversation roles must alternate"),
    ],
)
def test_a_refusal_is_adapted_to_once(wiring, model, refuses, words):
    model.script = lambda call: refusal(400, words) if refuses(call.body) else adding(call)
    with Solver(**wiring, **ONCE, max_tokens=99, seed=1) as solver:
        assert [solver.solve(f"{n} and 1").answer for n in (1, 2)] == ["2", "3"]
    assert [bool(refuses(call.body)) for call in model.calls] == [True, False, False]


def test_the_defaults_suit_a_reasoning_model(solve, model):
    solve(**ONCE, extra_body={"reasoning_effort": "low"})
    assert set(model.calls[0].body) == {"model", "messages", "temperature", "reasoning_effort"}


@pytest.mark.parametrize(
    ("response", "outcome"),
    [
        (completion(None, reasoning_content="patterns = 4"), "4"),
        (completion("", reasoning="patterns = 4"), "4"),
        (completion("patterns = 4", reasoning_content="patterns = 9"), "4"),
        (completion([{"type": "thinking"}, {"type": "text", "text": "patterns = 4"}]), "4"),
        (Response({"choices": [{"message": {"content": "patterns = 4"}}]}), "4"),
        (completion("patterns = 4", "length"), Cause.TRUNCATED),
        (completion(None, "length", reasoning_content="patterns = 4"), Cause.TRUNCATED),
        (completion("<thought>patterns = 9</thought>patterns = 4"), "4"),
        (completion("<thought>\npatterns = 9"), Cause.UNREADABLE),
        (completion(None), Cause.UNREADABLE),
        (completion(None, "content_filter"), Cause.ABSTAINED),
        (refusal(400, "This model's maximum context length is 512 tokens"), Cause.LIMIT),
    ],
)
def test_kinds_of_reply(solve, model, response, outcome):
    model.script = lambda call: response
    (attempt,) = solve(**ONCE).attempts
    assert (attempt.answer or attempt.cause) == outcome


@pytest.mark.parametrize(
    ("response", "cure"),
    [
        (refusal(401, "Incorrect API key provided: sk-hush"), "Set OPENAI_API_KEY"),
        (refusal(404, "The model `scripted` does not exist"), "Check --model"),
        (refusal(429, "insufficient_quota"), "Add credit"),
        (error(429, "You exceeded your current quota", code="insufficient_quota"), "Add credit"),
        (Response("<html>Not Found</html>", 404), "ends in /v1"),
    ],
)
def test_a_permanent_fault_is_not_retried_and_names_the_cure(solve, model, response, cure):
    model.script = lambda call: response
    with pytest.raises(MathvoteError, match=cure) as raised:
        solve(**ONCE, model_api_key="sk-hush")
    assert (len(model.calls), "sk-hush" in str(raised.value)) == (1, False)


@pytest.mark.parametrize(
    "fault",
    [
        refusal(429, "slow down", retry_after="0"),
        Response("<html>", 502),
        Response("<html>"),
        Response({"choices": []}),
    ],
)
def test_a_passing_fault_is_retried(solve, model, fault):
    model.script = lambda call: fault if len(model.calls) == 1 else adding(call)
    assert solve(**ONCE).answer == "5"


def test_retries_happen_in_one_layer(solve, model):
    model.script = lambda call: refusal(503, "overloaded")
    with pytest.raises(MathvoteError, match="overloaded"):
        solve(**ONCE)
    assert len(model.calls) == 4


def test_retry_after_can_be_a_date():
    headers = {"retry-after": email.utils.formatdate(time.time() + 3600, usegmt=True)}
    assert read_complaint(429, b"", headers).retry_after == pytest.approx(3600, abs=60)


def test_a_silent_server_times_out(solve, model):
    model.delay = 60
    with pytest.raises(MathvoteError, match="--request-timeout"):
        solve(**ONCE, request_timeout=0.2)


def test_each_tool_can_have_its_own_model_and_keys_do_not_travel(solve, model):
    other = ScriptedModel()
    solve(
        strategy="paper",
        model_api_key="sk-hush",
        models={"coder": {"base_url": other.url, "model": "big"}},
        tool_models={"code": "coder", "math": "small"},
    )
    other.close()
    assert {(c.tool, c.body["model"]) for c in model.calls} == {
        ("math", "small"),
        ("cot", "scripted"),
    }
    assert [(c.body["model"], "hush" in str(c.headers)) for c in other.calls] == [("big", False)]
