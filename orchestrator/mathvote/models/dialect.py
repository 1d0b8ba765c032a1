"""Builds requests in the form that one server accepts, learning from what it refuses.

Callers share a dialect, so it keeps only what is true of the model. A refused temperature or seed
is remembered as that one value, unless the server says that it does not know the parameter.
"""

import logging
import re
from collections import deque
from collections.abc import Mapping
from dataclasses import replace
from enum import Enum
from typing import Any

from mathvote.models.backend import Request, estimate_prompt

_LOWEST_POSITIVE_TEMPERATURE = 0.01
_REMEMBERED_VALUES = 64
_SHORTEST_REPLY, _USUAL_REPLY = 16, 256
_LIMIT_NAMES = ("max_tokens", "max_completion_tokens")

_ABOUT_ROLES = re.compile(
    r"system['\"]? (?:role|message|prompt|instruction)|role.*system|must alternate"
    r"|developer instruction"
)
_UNSUPPORTED = re.compile(r"support|unknown|unrecognized|not (?:allowed|permitted)|extra")
_UNKNOWN_PARAMETER = re.compile(
    r"(?:unsupported|unknown|unrecognized|extra) (?:parameter|name|field|request argument|inputs?)"
)
_CONTEXT = re.compile(r"context (?:length|size|window) (?:is|of) (?:only )?(\d+)")
_PROMPT_SIZE = re.compile(r"(?<!at least )\b(\d+) (?:in the messages|input tokens)")
_ABOUT_THE_LIMIT = re.compile(r"max_(?:completion_|output_|new_)?tokens")
_TOO_LARGE = re.compile(r"too large|range|at most|less than|between|exceed|greater than|<=|maximum")

log = logging.getLogger(__name__)


class Quirk(Enum):
    COMPLETION_TOKENS = "sending max_completion_tokens instead of max_tokens"
    POSITIVE_TEMPERATURE = f"sending a temperature of {_LOWEST_POSITIVE_TEMPERATURE} instead of 0"
    NO_TEMPERATURE = "leaving the temperature to the server"
    NO_SEED = "sending no seed"
    NO_SYSTEM_ROLE = "putting the instruction in the first user message"
    NO_PROBABILITIES = "asking for no token probabilities"
    SHORTER_REPLIES = "asking for fewer tokens"


class Dialect:
    def __init__(self, model: str, extra_body: Mapping[str, Any]) -> None:
        self._model, self._extra_body = model, extra_body
        self._quirks: set[Quirk] = set()
        self._mentioned: set[Quirk] = set()
        self._refused: deque[tuple[str, float]] = deque(maxlen=_REMEMBERED_VALUES)
        self._context: int | None = None
        self._longest_reply: int | None = None

    def body(self, request: Request) -> dict[str, Any]:
        quirks = self._quirks
        messages = [{"role": each.role, "content": each.content} for each in request.messages]
        if Quirk.NO_SYSTEM_ROLE in quirks and len(messages) > 1 and messages[0]["role"] == "system":
            instruction = messages.pop(0)["content"]
            messages[0]["content"] = f"{instruction}\n\n{messages[0]['content']}"
        body: dict[str, Any] = {"model": self._model, "messages": messages}
        lowest = _LOWEST_POSITIVE_TEMPERATURE if Quirk.POSITIVE_TEMPERATURE in quirks else 0
        seed = None if request.seed is None else request.seed + request.sample
        for name, value, quirk in (
            ("temperature", max(request.temperature, lowest), Quirk.NO_TEMPERATURE),
            ("seed", seed, Quirk.NO_SEED),
        ):
            if value is not None and quirk not in quirks and (name, value) not in self._refused:
                body[name] = value
        if request.max_tokens is not None:
            limits = [request.max_tokens, self._longest_reply or request.max_tokens]
            if self._context:  # The estimate is high, so a long prompt may fit all the same.
                limits.append(max(self._context - estimate_prompt(request.messages), _USUAL_REPLY))
            body[_LIMIT_NAMES[Quirk.COMPLETION_TOKENS in quirks]] = min(limits)
        if request.wants_probabilities and Quirk.NO_PROBABILITIES not in quirks:
            body["logprobs"] = True
        return body | dict(self._extra_body)

    def adapt(self, refusal: str, request: Request, body: Mapping[str, Any]) -> Request | None:
        """Learns from the server's words. Returns the request to send next, if they ask for one."""
        text = refusal.lower()
        sent = next((body[name] for name in _LIMIT_NAMES if name in body), None)
        if (
            request.max_tokens
            and isinstance(sent, int)
            and (limit := self._lower_limit(text, sent))
        ):
            quirk: Quirk | None = Quirk.SHORTER_REPLIES
            request = replace(request, max_tokens=limit)
        else:
            quirk = self._learn(text, body)
        if quirk is None or self.body(request) == body:
            return None
        if quirk not in self._mentioned:
            self._mentioned.add(quirk)
            log.warning("%s refused a request, so mathvote is %s", self._model, quirk.value)
        return request

    def _lower_limit(self, text: str, sent: int) -> int | None:
        """A limit on the reply that the server may accept, if that is what it refuses."""
        if context := _CONTEXT.search(text):
            self._context, prompt = int(context[1]), _PROMPT_SIZE.search(text)
            limit = self._context - int(prompt[1]) if prompt else min(sent, self._context) // 2
        elif _ABOUT_THE_LIMIT.search(text) and _TOO_LARGE.search(text):
            said = re.sub(r'"(?:code|status)": ?"?\d+', "", text)
            lower = [n for n in map(int, re.findall(r"\b\d{3,9}\b", said)) if n < sent]
            limit = max(lower, default=sent // 2)
            if lower and not re.search("context|input|prompt", text):
                self._longest_reply = limit
        else:
            return None
        return limit if _SHORTEST_REPLY <= limit < sent else None

    def _learn(self, text: str, body: Mapping[str, Any]) -> Quirk | None:
        unsupported = _UNSUPPORTED.search(text)
        is_named = {name for name in body if name in text}
        if "max_tokens" in is_named and unsupported:
            quirk = Quirk.COMPLETION_TOKENS
        elif "logprobs" in is_named:
            quirk = Quirk.NO_PROBABILITIES
        elif "temperature" in is_named and body["temperature"] == 0 and not unsupported:
            quirk = Quirk.POSITIVE_TEMPERATURE
        elif "temperature" in is_named and (
            unsupported or body["temperature"] == _LOWEST_POSITIVE_TEMPERATURE
        ):
            return self._leave_out("temperature", Quirk.NO_TEMPERATURE, text, body)
        elif "seed" in is_named:
            return self._leave_out("seed", Quirk.NO_SEED, text, body)
        elif body["messages"][0]["role"] == "system" and _ABOUT_ROLES.search(text):
            quirk = Quirk.NO_SYSTEM_ROLE
        else:
            return None
        self._quirks.add(quirk)
        return quirk

    def _leave_out(self, name: str, quirk: Quirk, text: str, body: Mapping[str, Any]) -> Quirk:
        if _UNKNOWN_PARAMETER.search(text):
            self._quirks.add(quirk)
        else:
            self._refused.append((name, body[name]))
        return quirk
