"""Reads the body of a chat completion, in all the forms that compatible servers give it."""

import json
from typing import Any

from mathvote.domain.results import Usage
from mathvote.models.backend import Reply, Request, Token, estimate_prompt, estimate_tokens

BROKEN_OFF = "broken_off"

# Any other reason, such as "error" or "insufficient_system_resource", means a part of a reply.
_ENDINGS = {
    **dict.fromkeys(("", "stop", "eos", "eos_token", "end_turn", "stop_sequence"), "complete"),
    **dict.fromkeys(("normal", "complete", "completed"), "complete"),
    **dict.fromkeys(("length", "max_tokens", "model_length"), "cut_off"),
    **dict.fromkeys(("content_filter", "safety", "sensitive", "recitation", "refusal"), "filtered"),
}


def read_completion(content: bytes, request: Request) -> Reply | None:
    """The reply in a response's body, or None if the body is no chat completion."""
    try:
        return _read(json.loads(content), request)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError):
        return None


def _read(response: Any, request: Request) -> Reply:
    choice = response["choices"][0]
    ending = _ENDINGS.get(str(choice.get("finish_reason") or "").lower(), BROKEN_OFF)
    ending = BROKEN_OFF if choice.get("error") else ending
    message = choice["message"] if ending == "complete" else choice.get("message") or {}
    text = message.get("content") or ""
    if isinstance(text, list):
        text = "".join(part["text"] for part in text if part.get("type") == "text")
    # A server that splits off reasoning sometimes files the whole reply under it.
    hidden = message.get("reasoning_content") or message.get("reasoning") or ""
    written = estimate_tokens(text + hidden)
    text = (text.strip() or hidden).encode(errors="replace").decode()
    counted = response.get("usage") or {}
    prompt = int(counted.get("prompt_tokens") or estimate_prompt(request.messages))
    # Some servers count thinking in the total alone.
    completion = max(
        int(counted.get("completion_tokens") or 0), int(counted.get("total_tokens") or 0) - prompt
    )
    chances = (choice.get("logprobs") or {}).get("content") if request.wants_probabilities else None
    return Reply(
        text,
        Usage(1, prompt, completion or written),
        ending,
        tuple(Token(each["token"], float(each["logprob"])) for each in chances)
        if chances
        else None,
        is_estimate=not (completion and counted.get("prompt_tokens")),
    )
