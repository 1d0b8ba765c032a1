"""The OpenAI API, as its official client sees it."""

import openai
import pytest

ASK = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "20 and 22"}]


@pytest.fixture
def chat(server):
    with openai.OpenAI(base_url=f"{server.web}/v1", api_key="none", max_retries=0) as client:
        yield client


def test_a_chat_reply_is_work_that_ends_in_the_answer(chat):
    earlier = [{"role": "user", "content": "1 and 1"}, {"role": "assistant", "content": "2"}]
    reply = chat.chat.completions.create(model="gpt-4o", messages=earlier + ASK, temperature=1)
    content = reply.choices[0].message.content
    assert (
        "    result = 42" in content,
        content.endswith("Confidence: 95%.\nThe answer is 42."),
    ) == (True, True)
    assert (reply.usage.total_tokens, reply.solution["confidence"]) == (220, 0.953)
    *chunks, last = chat.chat.completions.create(
        model="mathvote", messages=ASK, stream=True, stream_options={"include_usage": True}
    )
    streamed = "".join(chunk.choices[0].delta.content or "" for chunk in chunks)
    assert (sorted(streamed), last.usage.total_tokens) == (sorted(content), 220)
    assert [each.id for each in chat.models.list()] == ["mathvote", "bare", "other", "scripted"]
    for limit in ({"stop": ["\n"]}, {"max_tokens": 16}):
        short = chat.chat.completions.create(model="mathvote", messages=ASK, **limit)
        assert short.choices[0].message.content == "The answer is 42."


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        (
            {
                "messages": [
                    {
                        "role": "user",
                        "content": [{"type": "image_url", "image_url": {"url": "data:,"}}],
                    }
                ]
            },
            "no image",
        ),
        ({"tools": [{"type": "function", "function": {"name": "f"}}]}, "call tools"),
        ({"n": 2}, "one choice"),
        ({"response_format": {"type": "json_object"}}, "response format"),
        ({"messages": ASK[:1]}, "no user message"),
    ],
)
def test_a_chat_request_that_cannot_be_honoured_is_refused(chat, request_, cause):
    with pytest.raises(openai.BadRequestError, match=cause) as refused:
        chat.chat.completions.create(**{"model": "mathvote", "messages": ASK} | request_)
    assert refused.value.type == "invalid_request_error"
