"""Runs one tool, and turns whatever happens into an attempt."""

import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from mathvote.answers.kinds import Answer
from mathvote.errors import BadInput, Unavailable
from mathvote.models.backend import Backend, Request
from mathvote.protocols import AttemptFailed, Context, Message, Run
from mathvote.results import Attempt, Cause, Step, Usage
from mathvote.solver.method import Method
from mathvote.tools.registry import find_tool

RunProgram = Callable[[str], Awaitable[Run]]

_LONGEST_STEP = 64_000
_ENDINGS = {
    "cut_off": (Cause.TRUNCATED, "the reply was cut off at the token limit. Raise --max-tokens"),
    "overflow": (Cause.LIMIT, "the prompt does not fit the model's context. Lower --shots"),
    "filtered": (Cause.ABSTAINED, "the model's content filter withheld the reply"),
}

log = logging.getLogger(__name__)


class _Session:
    """The model and the executor as one attempt sees them, with a record of what it did."""

    def __init__(self, backend: Backend, run_program: RunProgram, template: Request) -> None:
        self._backend, self._run_program, self._template = backend, run_program, template
        self.usage = Usage()
        self.work: list[Step] = []

    def show(self, label: str, text: str) -> None:
        self.work.append(Step(label, text[:_LONGEST_STEP]))

    async def ask(self, messages: Sequence[Message]) -> str:
        reply = await self._backend.complete(replace(self._template, messages=tuple(messages)))
        self.usage += reply.usage
        # Some chat templates open the thinking themselves, so only the closing tag is reliable.
        text = reply.text.rpartition("</think>")[2].partition("<think>")[0].strip("\r\n").rstrip()
        if reply.ending in _ENDINGS:
            if reply.text:
                self.show("reply", reply.text)
            raise AttemptFailed(*_ENDINGS[reply.ending])
        if not text:
            what = "never finished thinking" if reply.text else "sent an empty reply"
            raise AttemptFailed(Cause.UNREADABLE, f"the model {what}")
        return text

    async def run(self, code: str) -> Run:
        try:
            return await self._run_program(code)
        except BadInput as error:
            raise AttemptFailed(Cause.LIMIT, str(error)) from None


async def attempt(
    tool: str, question: str, method: Method, sample: int, backend: Backend, run: RunProgram
) -> tuple[Attempt, Unavailable | None]:
    """Also returns the outage that made the attempt fail, if one did."""
    template = Request((), method.temperature, method.max_tokens, method.seed, sample)
    session = _Session(backend, run, template)
    context = Context(model=session, executor=session, shots=method.shots, show=session.show)
    started = time.monotonic()
    outage = None
    try:
        value = await find_tool(tool).attempt(question, context)
        if not isinstance(value, Answer):
            raise TypeError("a tool must return an Answer")
        result = Attempt(tool=tool, value=value)
    except AttemptFailed as failure:
        result = Attempt(tool=tool, cause=failure.cause, error=str(failure))
    except Unavailable as error:
        result, outage = Attempt(tool=tool, cause=Cause.UNAVAILABLE, error=str(error)), error
    except Exception as error:
        # A fault in one tool must not cost the others their votes. Its message may quote the
        # question, so only its type is logged.
        log.error("the tool %s raised %s", tool, type(error).__name__)
        result = Attempt(tool=tool, cause=Cause.UNREADABLE, error=f"the tool raised {error!r:.300}")
    seconds = time.monotonic() - started
    return replace(result, work=tuple(session.work), usage=session.usage, seconds=seconds), outage
