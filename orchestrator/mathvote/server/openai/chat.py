"""Reads a chat request, and words the reply."""

from typing import Any

import pydantic

from mathvote.answers.values import with_unit
from mathvote.checking.verdict import why_no_answer
from mathvote.domain.errors import BadInput
from mathvote.domain.results import Attempt, Solution
from mathvote.models.backend import estimate_tokens
from mathvote.server.schemas import Options
from mathvote.voting.evidence import Source

_AS_PROSE = ("reasoning", "final answer")
# What is kept back of a limit on tokens, for the answer.
_CLOSING_TOKENS = 48


class ChatMessage(pydantic.BaseModel):
    role: str
    content: str | list[dict[str, Any]] | None = None


class ChatRequest(pydantic.BaseModel):
    """The last user message is the question. Sampling options are left to the vote."""

    messages: list[ChatMessage]
    model: str = "mathvote"
    stream: bool | None = None
    stream_options: dict[str, Any] | None = None
    stop: str | list[str] | None = None
    max_tokens: int | None = None
    max_completion_tokens: int | None = None
    seed: int | None = None
    mathvote: Options = Options()

    n: int | None = None
    tools: list[Any] | None = None
    functions: list[Any] | None = None
    logprobs: bool | None = None
    modalities: list[str] | None = None
    response_format: dict[str, Any] | None = None

    def question(self) -> str:
        """Raises BadInput if the request asks for what a vote cannot give."""
        unsupported = {
            "call tools": self.tools or self.functions,
            "give more than one choice": self.n not in (None, 1),
            "give token probabilities": self.logprobs,
            "reply in anything but text": set(self.modalities or ()) - {"text"},
            "follow a response format": (self.response_format or {}).get("type", "text") != "text",
        }
        for what, is_asked in unsupported.items():
            if is_asked:
                raise BadInput(f"mathvote solves math problems, and cannot {what}")
        lists = (each.content for each in self.messages if isinstance(each.content, list))
        if any(part.get("type") != "text" for parts in lists for part in parts):
            raise BadInput("mathvote reads only text, and no image, audio or file")
        asked = [each.content or "" for each in self.messages if each.role == "user"]
        if not asked:
            raise BadInput("there is no user message. The last one is the question")
        if isinstance(asked[-1], str):
            return asked[-1]
        return "\n".join(str(part.get("text", "")) for part in asked[-1])


class Wording:
    """The reply, piece by piece. Work that a stop string or the token limit would cut is left out.

    So the reply still ends in the answer, where a model's would break off before it.
    """

    def __init__(self, request: ChatRequest) -> None:
        self._stops = [request.stop] if isinstance(request.stop, str) else request.stop or []
        self._room = request.max_completion_tokens or request.max_tokens or float("inf")

    def work(self, attempt: Attempt) -> str:
        outcome = with_unit(attempt.value) if attempt.value else f"no answer ({attempt.error})"
        steps = (s.text if s.label in _AS_PROSE else _as_code(s.text) for s in attempt.work)
        return self._if_it_fits("\n".join([f"**{Source.of(attempt)}**: {outcome}", *steps, "\n"]))

    def closing(self, solution: Solution) -> str:
        if solution.value is None:
            return f"There is no answer. {why_no_answer(solution)}"
        tools = ", ".join(solution.candidates[0].tools)
        how = f"Decision: {solution.decision.replace('_', ' ')} ({tools})."
        if solution.confidence is not None:
            how += f" Confidence: {min(solution.confidence, 0.99):.0%}."
        # A harness takes the last number of a reply, which must not be the 2 of cm^2.
        has_digit = any(map(str.isdigit, solution.unit or ""))
        answer = solution.answer if has_digit else with_unit(solution.value)
        return self._if_it_fits(f"{how}\n") + f"The answer is {answer}."

    def _if_it_fits(self, piece: str) -> str:
        size = estimate_tokens(piece)
        if size + _CLOSING_TOKENS > self._room or any(
            each and each in piece for each in self._stops
        ):
            return ""
        self._room -= size
        return piece


def _as_code(text: str) -> str:
    """Indented, as no text can break out of that."""
    return "\n" + "".join(f"    {line}\n" for line in text.splitlines())
