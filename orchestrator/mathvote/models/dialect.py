"""Builds requests in the form that one server accepts.

All callers share a dialect, so it keeps a change only once a request with that change has
succeeded. A refused temperature or seed is kept as that one value, unless the server does not take
the parameter at all.
"""

import logging
import re
from collections import deque
from collections.abc import Mapping, Sequence
from enum import Enum
from typing import Any, NamedTuple

from mathvote.models.backend import Request, estimate_prompt
from mathvote.models.quirks import Diagnosis, Meaning

_LOWEST_POSITIVE_TEMPERATURE = 0.01
_REMEMBERED_VALUES = 64
_SHORTEST_REPLY, _USUAL_REPLY = 16, 256
_LIMIT_NAMES = ("max_tokens", "max_completion_tokens")

# The figures in a message that is already known to be about length.
_CONTEXT = re.compile(r"context (?:length|size|window) (?:is|of) (?:only )?(\d{1,9})")
_PROMPT_SIZE = re.compile(r"(?<!at least )\b(\d{1,9}) (?:in the messages|input tokens)")
_FIGURE = re.compile(r"\b\d{3,9}\b")

log = logging.getLogger(__name__)


class Remedy(Enum):
    """A way to change a request, in the words of the log."""

    COMPLETION_TOKENS = "sending max_completion_tokens instead of max_tokens"
    POSITIVE_TEMPERATURE = f"sending a temperature of {_LOWEST_POSITIVE_TEMPERATURE} instead of 0"
    NO_TEMPERATURE = "leaving the temperature to the server"
    NO_SEED = "sending no seed"
    NO_SYSTEM_ROLE = "putting the instruction in the first user message"
    NO_PROBABILITIES = "asking for no token probabilities"
    LONGEST_REPLY = "asking for fewer tokens"
    CONTEXT = "asking for no more tokens than fit the context"
    SHORTER_THIS_TIME = "asking for fewer tokens for one prompt"


class Change(NamedTuple):
    """A remedy, with the one value that it leaves out or the number of tokens that it sets."""

    remedy: Remedy
    value: float | None = None


_LEAVING_OUT = {"temperature": Remedy.NO_TEMPERATURE, "seed": Remedy.NO_SEED}


class Dialect:
    """What has been learned about the requests that one model accepts."""

    def __init__(self, model: str, extra_body: Mapping[str, Any]) -> None:
        self._model, self._extra_body = model, extra_body
        self._kept: dict[Remedy, Change] = {}
        self._refused_values: deque[Change] = deque(maxlen=_REMEMBERED_VALUES)
        self._mentioned = {Remedy.SHORTER_THIS_TIME}

    def body(self, request: Request, on_trial: Sequence[Change] = ()) -> dict[str, Any]:
        """The JSON to send, with the changes that are kept and those that are being tried."""
        changes = [*self._kept.values(), *self._refused_values, *on_trial]
        messages = [{"role": each.role, "content": each.content} for each in request.messages]
        has_instruction = len(messages) > 1 and messages[0]["role"] == "system"
        if has_instruction and Change(Remedy.NO_SYSTEM_ROLE) in changes:
            instruction = messages.pop(0)["content"]
            messages[0]["content"] = f"{instruction}\n\n{messages[0]['content']}"
        body: dict[str, Any] = {"model": self._model, "messages": messages}
        is_positive = Change(Remedy.POSITIVE_TEMPERATURE) in changes
        sampling = {
            "temperature": max(request.temperature, _LOWEST_POSITIVE_TEMPERATURE * is_positive),
            "seed": None if request.seed is None else request.seed + request.sample,
        }
        for name, value in sampling.items():
            refusals = {Change(_LEAVING_OUT[name]), Change(_LEAVING_OUT[name], value)}
            if value is not None and refusals.isdisjoint(changes):
                body[name] = value
        if request.max_tokens is not None:
            name = _LIMIT_NAMES[Change(Remedy.COMPLETION_TOKENS) in changes]
            body[name] = _token_limit(request, request.max_tokens, changes)
        if request.wants_probabilities and Change(Remedy.NO_PROBABILITIES) not in changes:
            body["logprobs"] = True
        return body | dict(self._extra_body)

    def keep(self, changes: Sequence[Change]) -> None:
        """Remembers the changes with which a request succeeded, and logs each kind once."""
        for change in changes:
            if change.remedy in _LEAVING_OUT.values() and change.value is not None:
                self._refused_values.append(change)
            elif change.remedy is not Remedy.SHORTER_THIS_TIME:
                self._kept[change.remedy] = change
            if change.remedy not in self._mentioned:
                self._mentioned.add(change.remedy)
                what = change.remedy.value
                log.warning("%s refused a request, so mathvote is %s", self._model, what)


def changes_for(diagnosis: Diagnosis, message: str, body: Mapping[str, Any]) -> list[Change]:
    """What to change in `body`, which the server refused with this message. It may be nothing."""
    meaning, name = diagnosis
    if meaning is Meaning.NO_SYSTEM_ROLE:
        return [Change(Remedy.NO_SYSTEM_ROLE)]
    if meaning is Meaning.TOO_LONG or (meaning is Meaning.OUT_OF_RANGE and name in _LIMIT_NAMES):
        sent = next((body[each] for each in _LIMIT_NAMES if each in body), None)
        return _shorter_reply(meaning, message, sent) if isinstance(sent, int) else []
    is_about_it = meaning in (Meaning.UNSUPPORTED, Meaning.BAD_VALUE, Meaning.OUT_OF_RANGE)
    if not is_about_it or name not in body:
        return []
    if name == "temperature" and meaning is Meaning.OUT_OF_RANGE and body[name] == 0:
        return [Change(Remedy.POSITIVE_TEMPERATURE)]
    if name in _LEAVING_OUT:
        return [Change(_LEAVING_OUT[name], None if meaning is Meaning.UNSUPPORTED else body[name])]
    return [Change(Remedy.NO_PROBABILITIES if name == "logprobs" else Remedy.COMPLETION_TOKENS)]


def guesses_for(body: Mapping[str, Any]) -> list[Change]:
    """Each change that might get `body` past a server whose refusal names no cause."""
    return [
        Change(Remedy.NO_PROBABILITIES),
        *(Change(remedy, body[name]) for name, remedy in _LEAVING_OUT.items() if name in body),
        Change(Remedy.COMPLETION_TOKENS),
        Change(Remedy.NO_SYSTEM_ROLE),
    ]


def _token_limit(request: Request, wanted: int, changes: Sequence[Change]) -> int:
    limits: list[float] = [wanted]
    for remedy, tokens in changes:
        if tokens and remedy is Remedy.CONTEXT:  # The estimate is high, so a long prompt may fit.
            limits.append(max(tokens - estimate_prompt(request.messages), _USUAL_REPLY))
        elif tokens and remedy in (Remedy.LONGEST_REPLY, Remedy.SHORTER_THIS_TIME):
            limits.append(tokens)
    return int(min(limits))


def _shorter_reply(meaning: Meaning, message: str, sent: int) -> list[Change]:
    """A lower limit on the reply, and the bound of the model if the message gives it."""
    if context := _CONTEXT.search(message):
        size, prompt = int(context[1]), _PROMPT_SIZE.search(message)
        limit = size - int(prompt[1]) if prompt else min(sent, size) // 2
        bounds = [Change(Remedy.CONTEXT, size)]
    elif meaning is Meaning.OUT_OF_RANGE:
        lower = [figure for figure in map(int, _FIGURE.findall(message)) if figure < sent]
        limit = max(lower, default=sent // 2)
        depends_on_prompt = re.search("context|input|prompt", message)
        bounds = [Change(Remedy.LONGEST_REPLY, limit)] if lower and not depends_on_prompt else []
    else:
        return []
    fits = _SHORTEST_REPLY <= limit < sent
    return [*bounds, Change(Remedy.SHORTER_THIS_TIME, limit)] if fits else []
