"""OpenAI's chat completions."""

import time
from typing import Any

from mathvote.domain.results import Usage
from mathvote.gateway.gateway import Gateway
from mathvote.gateway.record import Record
from mathvote.server.http.events import Emit
from mathvote.server.openai.replying import (
    Chat,
    ModelRequest,
    Strings,
    Turns,
    conversation_of,
    demands_a_call,
    refuse_any,
)
from mathvote.server.openai.wording import Wording


class ChatRequest(ModelRequest):
    """The last user message is solved, in the light of the turns before it."""

    messages: Turns
    stream_options: dict[str, Any] | None = None
    stop: str | Strings | None = None
    max_tokens: int | None = None
    max_completion_tokens: int | None = None

    n: int | None = None
    function_call: str | dict[str, Any] | None = None
    logprobs: bool | None = None
    modalities: Strings | None = None
    response_format: dict[str, Any] | None = None


async def complete_chat(gateway: Gateway, record: Record, body: ChatRequest) -> dict[str, Any]:
    """The body of the response, whatever `body.stream` says. Raises MathvoteError."""
    reply = await (await _read(gateway, record, body)).reply()
    message = {"role": "assistant", "content": reply.text, "refusal": None}
    return (
        _heading(record, body, "chat.completion")
        | _one_choice("stop", message=message)
        | {"usage": _usage(reply.solution.usage), **reply.extra_fields()}
    )


async def stream_chat(gateway: Gateway, record: Record, body: ChatRequest, emit: Emit) -> None:
    """Emits the reply as chunks. Raises MathvoteError."""
    heading, role = _heading(record, body, "chat.completion.chunk"), {"role": "assistant"}

    async def say(content: str) -> None:
        await emit("", heading | _one_choice(None, delta=role | {"content": content}))
        role.clear()

    reply = await (await _read(gateway, record, body)).reply(say)
    await emit("", heading | _one_choice("stop", delta={}) | reply.extra_fields())
    if (body.stream_options or {}).get("include_usage"):
        await emit("", heading | {"choices": [], "usage": _usage(reply.solution.usage)})
    await emit("", "[DONE]")


async def _read(gateway: Gateway, record: Record, body: ChatRequest) -> Chat:
    async with gateway.screening(record, "solve"):
        demands = {
            "call tools": any(map(demands_a_call, (body.tool_choice, body.function_call))),
            "give more than one choice": body.n not in (None, 1),
            "give token probabilities": body.logprobs,
            "reply in anything but text": set(body.modalities or ()) - {"text"},
            "follow a response format": (body.response_format or {}).get("type", "text") != "text",
        }
        refuse_any(demands)
        conversation = conversation_of(body.messages)
    stops = [body.stop] if isinstance(body.stop, str) else body.stop or []
    wording = Wording(stops, body.max_completion_tokens or body.max_tokens)
    return Chat(gateway, record, conversation, body.choices(gateway.models), wording)


def _heading(record: Record, body: ChatRequest, kind: str) -> dict[str, Any]:
    identity = {"id": f"chatcmpl-{record.request_id}", "object": kind}
    return identity | {"created": int(time.time()), "model": body.model}


def _one_choice(finish: str | None, **content: object) -> dict[str, Any]:
    return {"choices": [{"index": 0, **content, "logprobs": None, "finish_reason": finish}]}


def _usage(usage: Usage) -> dict[str, int]:
    return {
        "prompt_tokens": usage.prompt_tokens,
        "completion_tokens": usage.completion_tokens,
        "total_tokens": usage.tokens,
    }
