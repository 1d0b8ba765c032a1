"""A review: one model call that belongs to no attempt, such as an explanation or a hint."""

from collections.abc import Awaitable, Callable

from mathvote.domain.protocols import Message

# An instruction, and then the request and the reply of each example. It holds no user's text.
ReviewPrompt = tuple[str, ...]
# Sends a request under a prompt, and gives the reply, or None if the call fails.
Ask = Callable[[ReviewPrompt, str], Awaitable[str | None]]


def review_messages(prompt: ReviewPrompt, request: str) -> list[Message]:
    instruction, *examples = prompt
    messages = [Message("system", instruction)]
    for asked, replied in zip(examples[::2], examples[1::2], strict=True):
        messages += [Message("user", asked), Message("assistant", replied)]
    return [*messages, Message("user", request)]
