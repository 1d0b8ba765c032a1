"""OpenAI's Responses, for text. Nothing is stored, so a client sends the earlier turns itself."""

import itertools
import time
from typing import Any

import pydantic

from mathvote.domain.errors import MathvoteError
from mathvote.gateway.gateway import Gateway
from mathvote.gateway.record import Record
from mathvote.server.http.events import Emit
from mathvote.server.openai.replying import (
    Chat,
    ModelRequest,
    Reply,
    Strings,
    Turn,
    Turns,
    conversation_of,
    demands_a_call,
    refuse_any,
)
from mathvote.server.openai.wording import Wording


class TextOptions(pydantic.BaseModel):
    """How the reply is to be written."""

    format: dict[str, Any] | None = None


class ResponsesRequest(ModelRequest):
    """`input` is a problem, or turns of which the user's last is solved."""

    input: str | Turns
    max_output_tokens: int | None = None

    previous_response_id: str | None = None
    conversation: Any = None
    background: bool | None = None
    include: Strings | None = None
    text: TextOptions | None = None


async def create_response(
    gateway: Gateway, record: Record, body: ResponsesRequest
) -> dict[str, Any]:
    """The body of the response, whatever `body.stream` says. Raises MathvoteError."""
    begun = _begun(record, body)
    return _completed(begun, record, await (await _read(gateway, record, body)).reply())


class ResponseStream:
    """The events of one streamed response, numbered in order."""

    def __init__(self, gateway: Gateway, record: Record, body: ResponsesRequest) -> None:
        self._gateway, self._record, self._body = gateway, record, body
        self._begun, self._numbers = _begun(record, body), itertools.count()

    async def emit_all(self, emit: Emit) -> None:
        """Raises MathvoteError. No event comes before the first text, so a refusal has a status."""
        message = _message(self._record, "in_progress", [])
        place = {"item_id": message["id"], "output_index": 0, "content_index": 0}
        opening: list[tuple[str, dict[str, Any]]] = [
            ("created", {"response": self._begun}),
            ("in_progress", {"response": self._begun}),
            ("output_item.added", {"output_index": 0, "item": message}),
            ("content_part.added", {**place, "part": _text_part("")}),
        ]

        async def say(text: str) -> None:
            while opening:
                await emit(*self._event(*opening.pop(0)))
            await emit(*self._event("output_text.delta", {**place, "delta": text, "logprobs": []}))

        reply = await (await _read(self._gateway, self._record, self._body)).reply(say)
        whole = _completed(self._begun, self._record, reply)
        for name, fields in (
            ("output_text.done", {**place, "text": reply.text, "logprobs": []}),
            ("content_part.done", {**place, "part": _text_part(reply.text)}),
            ("output_item.done", {"output_index": 0, "item": whole["output"][0]}),
            ("completed", {"response": whole}),
        ):
            await emit(*self._event(name, fields))

    def failure(self, error: MathvoteError) -> tuple[str, dict[str, Any]]:
        """The event that ends a stream which has begun."""
        cause = {"code": "server_error", "message": str(error), "reason": error.reason}
        failed = self._begun | {"status": "failed", "error": cause}
        return self._event("failed", {"response": failed})

    def _event(self, name: str, fields: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        kind = f"response.{name}"
        return kind, {"type": kind, "sequence_number": next(self._numbers), **fields}


async def _read(gateway: Gateway, record: Record, body: ResponsesRequest) -> Chat:
    async with gateway.screening(record, "solve"):
        text_format = (body.text and body.text.format) or {}
        demands = {
            "call tools": demands_a_call(body.tool_choice),
            "recall a response. Send the earlier turns in input": (
                body.previous_response_id or body.conversation
            ),
            "reply in the background. Use /v1/batches": body.background,
            "give token probabilities": "message.output_text.logprobs" in (body.include or ()),
            "follow a response format": text_format.get("type", "text") != "text",
        }
        refuse_any(demands)
        given = body.input
        turns = [Turn(role="user", content=given)] if isinstance(given, str) else given
        conversation = conversation_of(turns)
    wording = Wording((), body.max_output_tokens)
    return Chat(gateway, record, conversation, body.choices(gateway.models), wording)


def _begun(record: Record, body: ResponsesRequest) -> dict[str, Any]:
    return {
        "id": f"resp_{record.request_id}",
        "object": "response",
        "created_at": int(time.time()),
        "model": body.model,
        "status": "in_progress",
        "output": [],
        "error": None,
        "incomplete_details": None,
        "parallel_tool_calls": False,
        "tool_choice": "none",
        "tools": [],
        "store": False,
    }


def _completed(begun: dict[str, Any], record: Record, reply: Reply) -> dict[str, Any]:
    used = reply.solution.usage
    usage = {
        "input_tokens": used.prompt_tokens,
        "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
        "output_tokens": used.completion_tokens,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": used.tokens,
    }
    output = [_message(record, "completed", [_text_part(reply.text)])]
    return begun | {"status": "completed", "output": output, "usage": usage} | reply.extra_fields()


def _message(record: Record, status: str, content: list[dict[str, Any]]) -> dict[str, Any]:
    identity = {"id": f"msg_{record.request_id}", "type": "message", "role": "assistant"}
    return identity | {"status": status, "content": content}


def _text_part(text: str) -> dict[str, Any]:
    return {"type": "output_text", "text": text, "annotations": [], "logprobs": []}
