"""Providers' errors in the forms in which they come, and what each is taken to mean."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mathvote.models.complaints import read_complaint
from mathvote.models.quirks import QUIRKS, Diagnosis, Meaning, diagnose

QUOTA = "You exceeded your current quota, please check your plan and billing details."
LINK = " For details, see: https://help.aliyun.com/zh/model-studio/error-code#token-limit"
DEPRECATED = "`temperature` is deprecated for this model."
ANTHROPIC = {"type": "error", "error": {"type": "invalid_request_error", "message": DEPRECATED}}
EXTRA = {"type": "extra_forbidden", "loc": ["body", "seed"], "msg": "Extra inputs", "input": 1}


def error(message="", **fields):
    return {"error": {"message": message, **fields}}


def complaint(status, body, wait=None):
    headers = {"retry-after": wait} if wait else {}
    return read_complaint(status, json.dumps(body).encode(), headers)


# The status, the body, the meaning, and perhaps the parameter.
ERRORS = [
    (429, error(QUOTA, code="insufficient_quota"), "NO_CREDIT"),
    (429, error(QUOTA + LINK, code="insufficient_quota"), "RATE_LIMIT"),
    (429, error("Allocated quota exceeded, please", code="insufficient_quota"), "RATE_LIMIT"),
    (429, error("Free allocated quota exceeded.", code="insufficient_quota"), "NO_CREDIT"),
    (429, [error(QUOTA, code=429, status="RESOURCE_EXHAUSTED")], "RATE_LIMIT"),
    (400, error("Access denied", code="Arrearage"), "NO_CREDIT"),
    (400, error("Your credit balance is too low to access the API"), "NO_CREDIT"),
    (402, error("Payment required"), "NO_CREDIT"),
    (400, error("The response was filtered", code="content_filter", param="prompt"), "FILTERED"),
    (400, error(code="data_inspection_failed"), "FILTERED"),
    (403, error("a/b requires moderation on OpenAI. Your input was flagged", code=403), "FILTERED"),
    (400, error(code=400, type="exceed_context_size_error"), "TOO_LONG"),
    (400, {"object": "error", "message": "This model's maximum context length is 8"}, "TOO_LONG"),
    (400, error("<400> InternalError.Algo.InvalidParameter: Range of input length"), "TOO_LONG"),
    (413, "Request Entity Too Large", "TOO_LONG"),
    (400, error(code="unsupported_parameter", param="max_tokens"), "UNSUPPORTED max_tokens"),
    (422, {"message": {"detail": [EXTRA]}}, "UNSUPPORTED seed"),
    (403, error("You are not allowed to request logprobs from this model"), "UNSUPPORTED logprobs"),
    (400, ANTHROPIC, "UNSUPPORTED temperature"),
    (
        400,
        error("Provider returned error", metadata={"raw": json.dumps(ANTHROPIC)}),
        "UNSUPPORTED temperature",
    ),
    (
        400,
        error(f"litellm.BadRequestError: AnthropicException - {json.dumps(ANTHROPIC)}. Received"),
        "UNSUPPORTED temperature",
    ),
    (400, [error('Invalid JSON payload received. Unknown name "seed": no')], "UNSUPPORTED seed"),
    (400, error(code="unsupported_value", param="temperature"), "BAD_VALUE temperature"),
    (400, [error("Logprobs is not enabled for models/gemini-2.5-pro")], "BAD_VALUE logprobs"),
    (400, error(code="decimal_above_max_value", param="temperature"), "OUT_OF_RANGE temperature"),
    (400, error("Range of max_tokens should be [1, 8192]"), "OUT_OF_RANGE max_tokens"),
    (400, error(param="messages[0].role"), "NO_SYSTEM_ROLE messages[0].role"),
    (400, [error("Developer instruction is not enabled for models/gemma")], "NO_SYSTEM_ROLE"),
    (404, error(code="DeploymentNotFound"), "NO_MODEL"),
    (404, {"error": 'model "qwen" not found, try pulling it first'}, "NO_MODEL"),
    (400, [error("API key not valid.", details=[{"reason": "API_KEY_INVALID"}])], "BAD_KEY"),
    (401, error("no"), "BAD_KEY"),
    (404, {"detail": "Not Found"}, "NO_ROUTE"),
    (529, error("Overloaded"), "OVERLOADED"),
    (403, error("no"), "UNKNOWN"),
]


@pytest.mark.parametrize(("status", "body", "expected"), ERRORS)
def test_what_an_error_means(status, body, expected):
    meaning, parameter = diagnose(complaint(status, body), "models.example")
    assert f"{meaning.name} {'' if parameter == 'prompt' else parameter}".strip() == expected


def test_an_empty_accounts_code_is_a_rate_limit_at_alibaba_or_with_a_wait():
    body = error(QUOTA, code="insufficient_quota")
    assert diagnose(complaint(429, body), "dashscope.aliyuncs.com").meaning is Meaning.RATE_LIMIT
    assert diagnose(complaint(429, body, wait="5"), "a.example").meaning is Meaning.RATE_LIMIT


def test_each_row_of_the_table_is_the_first_to_match_some_error():
    complaints = [complaint(status, body) for status, body, _ in ERRORS]
    used = [next((row for row in QUIRKS if row.diagnose(each, "")), None) for each in complaints]
    assert [row for row in QUIRKS if row not in used and not (row.host or row.needs_wait)] == []


@pytest.mark.parametrize("status", [400, 403, 422, 429, 500])
def test_no_echo_of_a_question_changes_what_an_error_means(status):
    expected = Diagnosis(diagnose(complaint(status, error("Refused")), "").meaning)
    for text in (json.dumps(body) for _, body, _ in ERRORS):
        for body in (
            error(f"Refused: {text}"),
            error("Refused", request={"messages": [{"content": text}]}),
            {"detail": [{"msg": "Refused", "input": json.loads(text)}]},
        ):
            assert diagnose(complaint(status, body), "") == expected


FIELDS = st.sampled_from(
    ["error", "message", "detail", "loc", "param", "code", "details", "reason", "metadata", "raw"]
)
BODIES = st.recursive(
    st.none() | st.integers() | st.text('{[a"', max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(FIELDS, inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=60)
@given(BODIES)
def test_any_body_at_all_can_be_read(body):
    assert diagnose(complaint(400, body), "").meaning is Meaning.UNKNOWN
