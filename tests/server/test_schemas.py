"""What the JSON routes take and give."""

import json
from dataclasses import asdict

import pytest

from mathvote import Client, Run, Solver
from mathvote.server import schemas
from mathvote.server.sandbox.schemas import Run as RunSchema
from mathvote_proto import solver_pb2 as pb


def test_the_document_describes_what_is_really_sent(http, wiring):
    paths = http.get("/openapi.json").json()["paths"]
    assert {"/v1/solve", "/v1/check", "/v1/run", "/v1/chat/completions", "/run_code"} <= set(paths)
    with Solver(**wiring) as solver:
        check = solver.check("1 and 2", 3).to_dict()
    assert json.loads(schemas.Check(**check).model_dump_json()) == check
    assert RunSchema.model_fields.keys() == asdict(Run(status="ok")).keys()
    assert set(schemas.Options.model_fields) == set(pb.SolveOptions.DESCRIPTOR.fields_by_name)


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
