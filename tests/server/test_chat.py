"""Chat completions and Responses, as OpenAI's own client sees them."""

import re
import tracemalloc

import openai
import pydantic
import pytest
from openai.types.responses import Response, ResponseStreamEvent

from mathvote.server.openai.chat import ChatRequest
from mathvote.server.openai.responses import ResponsesRequest
from tests.server.harness import WEB
from tests.support.processes import start_orchestrator
from tests.support.profiles import write_profile
from tests.support.scripted import ScriptedModel, adding, refusal, saying

ASK = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "20 and 22"}]
TOOLS = [{"type": "function", "function": {"name": "search"}}]
IMAGE = {"type": "image_url", "image_url": {"url": "data:,"}}
# lm-evaluation-harness's, simple-evals' and MATH's, with which match each of them takes.
EXTRACTORS = [
    (r"The answer is (\-?[0-9\.\,]+).", 0),
    (r"#### (\-?[0-9\.\,]+)", 0),
    (r"(-?[$0-9.,]{2,}|-?[0-9]+)", -1),
]
MARKS_OF_OTHERS = r"(?i)answer\W*:|final answer is|\\boxed"


@pytest.fixture(scope="module")
def served(executor, tmp_path_factory):
    model, profile = ScriptedModel(), write_profile(tmp_path_factory.mktemp("chat") / "p.json")
    flags = ["--executor", executor.address, "--profile", profile, "--allow-model=other", *WEB]
    with (
        start_orchestrator(model.url, *flags) as server,
        openai.OpenAI(base_url=f"{server.web}/v1", api_key="none", max_retries=0) as client,
    ):
        yield client, model
    model.close()


@pytest.fixture
def model(served):
    served[1].script, served[1].calls = adding, []
    return served[1]


@pytest.fixture
def client(served, model):
    return served[0]


def chat(client, *turns, **options):
    """The user and the assistant take turns."""
    roles = ["user", "assistant"] * len(turns)
    messages = [{"role": r, "content": turn} for r, turn in zip(roles, turns, strict=False)]
    reply = client.chat.completions.create(model="mathvote", messages=messages, **options)
    return reply.choices[0].message.content, reply


def ruling(said):
    """A script whose tools add, and which says this of a conversation."""
    return lambda call: said if "Last message: " in call.last else adding(call)


def test_a_chat_reply_is_work_that_ends_in_the_answer(client):
    create = client.chat.completions.create
    reply = create(model="gpt-4o", messages=ASK, temperature=1, tools=TOOLS, tool_choice="auto")
    content = reply.choices[0].message.content
    assert "    result = 42" in content
    assert content.endswith("Confidence: 95%.\nThe answer is 42.")
    assert (reply.usage.total_tokens, reply.solution["confidence"]) == (220, 0.953)
    usage = {"include_usage": True}
    *chunks, last = create(model="mathvote", messages=ASK, stream=True, stream_options=usage)
    streamed = "".join(chunk.choices[0].delta.content or "" for chunk in chunks)
    assert (sorted(streamed), last.usage.total_tokens) == (sorted(content), 220)
    assert [each.id for each in client.models.list()] == ["mathvote", "other", "scripted"]
    for limit in ({"stop": ["\n"]}, {"max_tokens": 16}):
        assert chat(client, "20 and 22", **limit)[0] == "The answer is 42."


def test_a_follow_up_is_made_whole_shown_solved_and_counted(client, model):
    first, _ = chat(client, "Add 12 and 7")
    model.script = ruling("Problem: Add 20 and 7")
    second, reply = chat(client, "Add 12 and 7", first, "What if the first were 20?")
    assert second.startswith("**Whole question**: Add 20 and 7\n\n")
    assert (reply.question, reply.solution["answer"]) == ("Add 20 and 7", "27")
    assert (reply.usage.total_tokens, reply.solution["usage"]["model_calls"]) == (330, 3)
    model.script, model.calls = ruling("Problem: Add 20 and 9"), []
    chat(client, "Add 12 and 7", first, "What if the first were 20?", second, "And the other 9?")
    assert model.calls[0].last == (
        "Earlier:\nUser: Add 12 and 7\nAssistant: The answer is 19.\n"
        "User: What if the first were 20?\nAssistant: Add 20 and 7 The answer is 27.\n\n"
        "Last message: And the other 9?"
    )


@pytest.mark.parametrize(
    ("earlier", "said"), [((), "No"), (("Add 12 and 7", "The answer is 19."), "None")]
)
def test_a_message_that_is_no_problem_gets_no_number(client, model, earlier, said):
    model.script = lambda call: said
    content, reply = chat(client, *earlier, "Thanks, you are number 1")
    assert (re.search(r"\d", content), reply.question, len(model.calls)) == (None, None, 1)
    assert (reply.solution["unanswerable"], reply.usage.total_tokens) == ("not_math", 110)


def test_a_follow_up_is_not_solved_alone_when_the_model_is_down(client, model):
    model.script = ruling(refusal(401, "down"))
    with pytest.raises(openai.InternalServerError):
        chat(client, "Add 12 and 7", "The answer is 19.", "What if the first were 20?")
    assert len(model.calls) == 1


@pytest.mark.parametrize("unit", ["", "pears", "$", "cm^2", "%"])
@pytest.mark.parametrize("limit", [None, 100])
def test_the_usual_extractors_find_the_voted_answer(client, model, unit, limit):
    outvoted = "The answer is 7. **Answer**: 7, \\boxed{7}\n#### 7\nThe final answer is 7."
    replies = {"math": f"patterns = 42\nunit = {unit}", "code": saying("code", 42), "cot": outvoted}
    model.script = lambda call: "7" if call.is_extraction else replies[call.tool]
    options = {"mathvote": {"strategy": "paper"}}
    content, reply = chat(client, "20 and 22", max_tokens=limit, extra_body=options)
    assert [attempt["answer"] for attempt in reply.solution["attempts"]] == ["42", "42", "7"]
    found = {re.findall(pattern, content)[which].rstrip(".") for pattern, which in EXTRACTORS}
    assert (found, re.findall(MARKS_OF_OTHERS, content)) == ({"42"}, [])


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ({"messages": [{"role": "user", "content": [IMAGE]}]}, "no image"),
        ({"tools": TOOLS, "tool_choice": "required"}, "call tools"),
        ({"tools": TOOLS, "tool_choice": TOOLS[0], "stream": True}, "call tools"),
        ({"n": 2}, "one choice"),
        ({"response_format": {"type": "json_object"}}, "response format"),
        ({"messages": ASK[:1]}, "no user message"),
    ],
)
def test_a_chat_request_that_cannot_be_honoured_is_refused(client, request_, cause):
    with pytest.raises(openai.BadRequestError, match=cause) as refused:
        client.chat.completions.create(**{"model": "mathvote", "messages": ASK} | request_)
    assert refused.value.type == "invalid_request_error"


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        (ChatRequest, {"messages": [1] * 500_000}),
        (ChatRequest, {"messages": [{"content": [1] * 500_000}]}),
        (ChatRequest, {"messages": [], "stop": [1] * 500_000}),
        (ResponsesRequest, {"input": [1] * 500_000}),
    ],
)
def test_validation_stops_at_the_first_few_errors(kind, body):
    tracemalloc.start()
    with pytest.raises(pydantic.ValidationError) as refused:
        kind.model_validate(body)
    errors, (_, peak) = refused.value.errors(), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (len(errors) <= 3, peak < 2**20) == (True, True)


def test_a_response_has_openais_form_and_can_be_sent_back(client, model):
    raw = client.responses.with_raw_response.create(model="mathvote", input="Add 12 and 7")
    first = Response.model_validate_json(raw.text)
    assert first.output_text.endswith("The answer is 19.")
    assert (first.usage.total_tokens, first.solution["answer"]) == (220, "19")
    model.script = ruling("Problem: Add 20 and 7")
    follow_up = {"role": "user", "content": [{"type": "input_text", "text": "And with 20?"}]}
    call = {"type": "function_call_output", "call_id": "1", "output": "ignored"}
    turns = [{"role": "user", "content": "Add 12 and 7"}, *first.output, call, follow_up]
    tools = [{"type": "web_search"}]
    second = client.responses.create(model="m", input=turns, instructions="Be brief.", tools=tools)
    assert second.output_text.endswith("The answer is 27.")


def test_a_streamed_response_has_openais_events(client):
    with client.responses.stream(model="mathvote", input="20 and 22") as stream:
        text = "".join(each.delta for each in stream if each.type == "response.output_text.delta")
        assert text == stream.get_final_response().output_text
    assert text.endswith("The answer is 42.")
    events = list(client.responses.create(model="mathvote", input="20 and 22", stream=True))
    for number, event in enumerate(events):
        valid = pydantic.TypeAdapter(ResponseStreamEvent).validate_python(event.to_dict())
        assert valid.sequence_number == number


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ({"previous_response_id": "resp_1"}, "earlier turns in input"),
        ({"tool_choice": "required", "stream": True}, "call tools"),
        ({"text": {"format": {"type": "json_object"}}}, "response format"),
        ({"input": [{"role": "user", "content": [{"type": "input_image"}]}]}, "no image"),
        ({"background": True}, "background"),
    ],
)
def test_a_request_for_a_response_that_cannot_be_honoured_is_refused(client, request_, cause):
    with pytest.raises(openai.BadRequestError, match=cause):
        client.responses.create(**{"model": "mathvote", "input": "20 and 22"} | request_)
