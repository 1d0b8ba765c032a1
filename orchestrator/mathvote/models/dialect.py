"""Builds requests in the form that one server accepts, learning from what it refuses."""

import re
from collections.abc import Mapping
from enum import Enum
from typing import Any

from mathvote.models.backend import Request

_LOWEST_POSITIVE_TEMPERATURE = 0.01
_ABOUT_ROLES = re.compile(
    r"system['\"]? (?:role|message|prompt|instruction)|role.*system|must alternate"
    r"|developer instruction"
)


class Quirk(Enum):
    COMPLETION_TOKENS = "sending max_completion_tokens instead of max_tokens"
    POSITIVE_TEMPERATURE = f"sending a temperature of {_LOWEST_POSITIVE_TEMPERATURE} instead of 0"
    NO_TEMPERATURE = "leaving the temperature to the server"
    NO_SEED = "sending no seed"
    NO_SYSTEM_ROLE = "putting the instruction in the first user message"


def build_body(
    model: str, request: Request, quirks: frozenset[Quirk], extra: Mapping[str, Any]
) -> dict[str, Any]:
    messages = [{"role": message.role, "content": message.content} for message in request.messages]
    if Quirk.NO_SYSTEM_ROLE in quirks and len(messages) > 1 and messages[0]["role"] == "system":
        instruction = messages.pop(0)["content"]
        messages[0]["content"] = f"{instruction}\n\n{messages[0]['content']}"
    body: dict[str, Any] = {"model": model, "messages": messages}
    if Quirk.NO_TEMPERATURE not in quirks:
        lowest = _LOWEST_POSITIVE_TEMPERATURE if Quirk.POSITIVE_TEMPERATURE in quirks else 0
        body["temperature"] = max(request.temperature, lowest)
    if request.max_tokens is not None:
        name = "max_completion_tokens" if Quirk.COMPLETION_TOKENS in quirks else "max_tokens"
        body[name] = request.max_tokens
    if request.seed is not None and Quirk.NO_SEED not in quirks:
        body["seed"] = request.seed + request.sample
    return body | dict(extra)


def diagnose(refusal: str, body: Mapping[str, Any]) -> Quirk | None:
    """The change that the server's words ask for, if any."""
    text = refusal.lower()
    unsupported = re.search(r"support|unknown|unrecognized|not (?:allowed|permitted)|extra", text)
    if "max_tokens" in body and "max_tokens" in text and unsupported:
        return Quirk.COMPLETION_TOKENS
    if "temperature" in body and "temperature" in text:
        if body["temperature"] == 0 and not unsupported:
            return Quirk.POSITIVE_TEMPERATURE
        if unsupported or body["temperature"] == _LOWEST_POSITIVE_TEMPERATURE:
            return Quirk.NO_TEMPERATURE
    if "seed" in body and "seed" in text:
        return Quirk.NO_SEED
    if body["messages"][0]["role"] == "system" and _ABOUT_ROLES.search(text):
        return Quirk.NO_SYSTEM_ROLE
    return None
