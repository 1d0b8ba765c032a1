"""What chat completions and responses share: reading the turns, and voting for a reply."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import pydantic

from mathvote.domain.errors import BadInput
from mathvote.domain.protocols import Message
from mathvote.domain.results import Attempt, Solution
from mathvote.gateway.gateway import Gateway
from mathvote.gateway.record import Record
from mathvote.server.openai.wording import Wording, gist
from mathvote.server.schemas import Options
from mathvote.solver.conversation import Conversation

DEFAULT_MODEL = "mathvote"
_TEXT_PARTS = ("text", "input_text", "output_text", "refusal")

# Sends the next piece of a reply.
Say = Callable[[str], Awaitable[None]]


class Part(pydantic.BaseModel):
    """A part of a message."""

    type: str
    text: str = ""


class Turn(pydantic.BaseModel):
    """A message. One that is neither the user's nor the assistant's is ignored."""

    role: str = ""
    content: str | Annotated[list[Part], pydantic.Field(fail_fast=True)] | None = None

    def text(self) -> str:
        if not isinstance(self.content, list):
            return self.content or ""
        if any(part.type not in _TEXT_PARTS for part in self.content):
            raise BadInput("mathvote reads only text, and no image, audio or file")
        return "\n".join(part.text for part in self.content)


Turns = Annotated[list[Turn], pydantic.Field(fail_fast=True)]
Strings = Annotated[list[str], pydantic.Field(fail_fast=True)]


class ModelRequest(pydantic.BaseModel):
    """The fields that both protocols have. `tools` and sampling options are ignored."""

    model: str = DEFAULT_MODEL
    stream: bool | None = None
    seed: int | None = None
    tool_choice: str | dict[str, Any] | None = None
    mathvote: Options = Options()

    def choices(self, offered_models: Sequence[str]) -> dict[str, object]:
        """The options of the solve that the caller wants changed."""
        chosen: dict[str, object] = {} if self.seed is None else {"seed": self.seed}
        chosen |= {"model": self.model} if self.model in offered_models else {}
        return chosen | self.mathvote.chosen()


def demands_a_call(choice: str | dict[str, Any] | None) -> bool:
    """Whether a `tool_choice` or a `function_call` rules out a reply in text."""
    mode = choice.get("allowed_tools", choice) if isinstance(choice, dict) else choice
    mode = mode.get("mode", "required") if isinstance(mode, dict) else mode
    return mode not in (None, "auto", "none")


def refuse_any(demands: Mapping[str, object]) -> None:
    """Raises BadInput for the first thing that is demanded, since a vote cannot do it."""
    for what, is_demanded in demands.items():
        if is_demanded:
            raise BadInput(f"mathvote solves math problems, and cannot {what}")


def conversation_of(turns: Sequence[Turn]) -> Conversation:
    """The turns up to the user's last. Raises BadInput if there is none."""
    messages = [
        Message("user", turn.text())
        if turn.role == "user"
        else Message("assistant", gist(turn.text()))
        for turn in turns
        if turn.role == "user" or (turn.role == "assistant" and turn.content)
    ]
    while messages and messages[-1].role != "user":
        messages.pop()
    if not messages:
        raise BadInput("there is no user message. The last one is the question")
    return Conversation(messages[-1].content, tuple(messages[:-1]))


@dataclass(frozen=True)
class Reply:
    """A whole reply. `question` is what was solved, or None for a message that is no problem."""

    text: str
    question: str | None
    solution: Solution

    def extra_fields(self) -> dict[str, Any]:
        """What mathvote adds to OpenAI's response."""
        return {"question": self.question, "solution": self.solution.to_dict()}


@dataclass(frozen=True)
class Chat:
    """One request to reply to a conversation."""

    gateway: Gateway
    record: Record
    conversation: Conversation
    choices: Mapping[str, object]
    wording: Wording

    async def reply(self, say: Say | None = None) -> Reply:
        """Solves and words the reply. With `say`, each piece is also sent once it is known."""
        pieces: list[str] = []
        question: str | None = None
        unsaid = 0

        async def flush() -> None:
            nonlocal unsaid
            if say and (text := "".join(pieces[unsaid:])):
                unsaid = len(pieces)
                await say(text)

        async def on_question(whole: str) -> None:
            nonlocal question
            question = whole
            if whole != self.conversation.opening_question:
                pieces.append(self.wording.question(whole))

        async def on_attempt(attempt: Attempt) -> None:
            pieces.append(self.wording.work(attempt))
            # Until there is a result, an outage can still end in an error status.
            if attempt.value or unsaid:
                await flush()

        solution = await self.gateway.chat(
            self.record, self.conversation, self.choices, on_question, on_attempt if say else None
        )
        if solution.unanswerable == "not_math":
            del pieces[unsaid:]
        elif not say:
            pieces += map(self.wording.work, solution.attempts)
        pieces.append(self.wording.closing(solution))
        await flush()
        return Reply("".join(pieces), question, solution)
