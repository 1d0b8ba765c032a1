"""What the JSON routes take and give."""

import jsonschema
import pytest

from mathvote import Client


def test_the_document_describes_what_is_really_sent(http):
    document = http.get("/openapi.json").json()
    paths = document["paths"]
    assert {"/v1/solve", "/v1/check", "/v1/run", "/v1/chat/completions", "/run_code"} <= set(paths)
    check = http.post("/v1/check", json={"question": "1 and 2", "answer": 3}).json()
    described = document["components"]["schemas"]
    solution, attempt = check["solution"], check["solution"]["attempts"][0]
    for name, sent in {"Check": check, "Solution": solution, "Attempt": attempt}.items():
        assert set(described[name]["required"]) == set(sent)
    jsonschema.validate(check, described["Check"] | {"components": document["components"]})


def test_attempts_arrive_as_events(http):
    response = http.post(
        "/v1/solve", json={"question": "1 and 2"}, headers={"accept": "text/event-stream"}
    )
    names = [line for line in response.text.splitlines() if line.startswith("event")]
    assert names == ["event: attempt", "event: attempt", "event: solution"]


@pytest.mark.parametrize(
    ("options", "confidence"),
    [
        ({}, 0.953),
        ({"model": "other"}, 0.5),
        ({"model": "bare"}, None),
        ({"priority": "cot"}, None),
        ({"priority": "code"}, 0.953),
        ({"shots": 1}, None),
        ({"profile": "none"}, None),
    ],
)
def test_each_model_has_its_profile_which_steps_aside_for_a_callers_options(
    http, server, options, confidence
):
    body = {"question": "1 and 2", "options": options | {"max_calls": 2}}
    assert http.post("/v1/solve", json=body).json()["confidence"] == confidence
    with Client(server.address) as client:
        assert client.solve("1 and 2", max_calls=2, **options).confidence == confidence
