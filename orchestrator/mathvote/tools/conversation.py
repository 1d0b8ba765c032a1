"""What the built-in tools share: the shape of a prompt, and tidying a reply."""

import re
from collections.abc import Callable

from mathvote.answers.reading import declines
from mathvote.domain.protocols import AttemptFailed, Message
from mathvote.domain.results import Cause
from mathvote.tools.prompts import EXAMPLES, Example

_NEXT_QUESTION = re.compile(r"\n\n?(?:Q|Question|Problem) ?[:：]")


def prompt(
    instruction: str, reply_to: Callable[[Example], str], shots: int, question: str
) -> list[Message]:
    """Examples are earlier turns, so that the model ends its reply without a stop string."""
    messages = [Message("system", instruction)]
    for example in EXAMPLES[:shots]:
        messages += [Message("user", example.question), Message("assistant", reply_to(example))]
    return [*messages, Message("user", question)]


def own_part(reply: str) -> str:
    """Drops a further question that the model invented and went on to answer."""
    for match in _NEXT_QUESTION.finditer(reply):
        if re.search(r"=|answer is", reply[: match.start()][-2000:]):
            return reply[: match.start()]
    return reply


def nothing_in(reply: str, wanted: str) -> AttemptFailed:
    if declines(reply):
        return AttemptFailed(Cause.ABSTAINED, "the model says that this cannot be answered")
    return AttemptFailed(Cause.UNREADABLE, f"the reply has no {wanted}")
