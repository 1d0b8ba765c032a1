"""Runs one tool, and turns whatever happens into an attempt."""

import logging
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from mathvote.answers.choosing import as_choice
from mathvote.answers.display import written_in_full
from mathvote.answers.question import Question
from mathvote.domain.answer import Answer
from mathvote.domain.errors import BadInput, Unavailable
from mathvote.domain.program import Run
from mathvote.domain.protocols import AttemptFailed, Context, Declined, Message
from mathvote.domain.results import Attempt, Cause, Step, StepKind, Usage
from mathvote.models.backend import Backend, Reply, Request
from mathvote.models.catalog import ModelChoice
from mathvote.solver.comparison import RunProgram
from mathvote.solver.method import Method
from mathvote.telemetry import gen_ai
from mathvote.tools.conversation import count_fixed
from mathvote.tools.prompts import REPAIR
from mathvote.voting.observations import surprisal
from mathvote.voting.strategies import Plan

_LONGEST_STEP = 64_000
_LONGEST_QUOTED_ERROR = 400
_THINKING_TAGS = (
    ("<think>", "</think>"),
    ("[THINK]", "[/THINK]"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
)
_ENDINGS = {
    "cut_off": (Cause.TRUNCATED, "the reply was cut off at the token limit. Raise --max-tokens"),
    "overflow": (Cause.LIMIT, "the prompt does not fit the model's context. Lower --shots"),
    "filtered": (Cause.ABSTAINED, "the model's content filter withheld the reply"),
    "refused": (Cause.ABSTAINED, "the endpoint refused this prompt, although it takes others"),
}

log = logging.getLogger(__name__)


class Outcome(NamedTuple):
    """An attempt, the model's first reply in it, and the outage that made it fail, if one did."""

    attempt: Attempt
    reply: str
    outage: Unavailable | None


class Session:
    """The model and the executor as one attempt sees them, with a record of what it did."""

    def __init__(
        self,
        plan: Plan,
        method: Method,
        choice: ModelChoice,
        backend: Backend,
        run: RunProgram,
        sample: int = 0,
        failed: Outcome | None = None,
    ) -> None:
        """`sample` counts the earlier attempts of its source. `failed` is the one to repair."""
        self._plan, self._method, self._backend, self._run_program = plan, method, backend, run
        self._template = Request(
            (), plan.temperature, method.options.max_tokens, method.options.seed, sample
        )
        self._choice, self._failed = choice, failed
        self.usage = Usage()
        self._surprisal: float | None = None
        self._work: list[Step] = []
        self._asked = 0
        self._first_reply = ""

    async def attempt(self, question: Question) -> Outcome:
        tool = self._plan.tool
        context = Context(
            model=self,
            executor=self,
            shots=self._method.options.shots,
            faithful=self._method.as_published,
            show=self._show,
        )
        started = time.monotonic()
        outage = None
        try:
            value = await self._method.toolbox.find(tool).attempt(question, context)
            if not isinstance(value, Answer):
                raise TypeError("a tool must return an Answer")
            result = Attempt(tool=tool, value=self._as_asked(value, question))
        except AttemptFailed as failure:
            declined = isinstance(failure, Declined)
            result = Attempt(tool=tool, cause=failure.cause, error=str(failure), declined=declined)
        except Unavailable as error:
            result, outage = Attempt(tool=tool, cause=Cause.UNAVAILABLE, error=str(error)), error
        except Exception as error:
            # A fault in one tool must not cost the others their votes. Its message may quote the
            # question, so only its type is logged.
            log.error("the tool %s raised %s", tool, type(error).__name__)
            result = Attempt(
                tool=tool, cause=Cause.UNREADABLE, error=f"the tool raised {error!r:.300}"
            )
        seconds = time.monotonic() - started
        result = replace(
            result,
            work=tuple(self._work),
            usage=self.usage,
            seconds=seconds,
            escalated=self._plan.escalated,
            surprisal=self._surprisal,
        )
        return Outcome(result, self._first_reply, outage)

    async def ask(self, messages: Sequence[Message], fixed: int | None = None) -> str:
        """`fixed` counts the first messages that hold no user's text, if the caller knows."""
        if self._asked == self._plan.calls:
            raise AttemptFailed(
                Cause.LIMIT, "the budget of model calls is spent. Raise --max-calls"
            )
        self._asked += 1
        if self._asked == 1 and self._failed and self._failed.reply:
            error = str(self._failed.attempt.error)[:_LONGEST_QUOTED_ERROR]
            self._show(StepKind.REPAIR_OF, error)
            retry = Message("assistant", self._failed.reply), Message("user", REPAIR.format(error))
            messages = [*messages, *retry]
        request = replace(
            self._template,
            messages=tuple(messages),
            fixed_messages=count_fixed(messages[:-1]) if fixed is None else fixed,
            wants_probabilities=self._asked == 1 and self._method.wants_probabilities,
        )
        reply = await self._complete(request)
        self.usage += reply.usage
        if reply.tokens and request.wants_probabilities:
            self._surprisal = round(surprisal(reply.tokens), 4)
        text = _without_thinking(reply.text)
        if reply.ending in _ENDINGS:
            if reply.text:
                self._show(StepKind.REPLY, reply.text)
            raise AttemptFailed(*_ENDINGS[reply.ending])
        if not text:
            what = "never finished thinking" if reply.text else "sent an empty reply"
            raise AttemptFailed(Cause.UNREADABLE, f"the model {what}")
        self._first_reply = self._first_reply or text
        return text

    async def run(self, code: str) -> Run:
        try:
            return await self._run_program(code)
        except BadInput as error:
            raise AttemptFailed(Cause.LIMIT, str(error)) from None

    async def _complete(self, request: Request) -> Reply:
        with gen_ai.chat_span(
            url=None if self._choice.embedded else self._choice.url,
            model=self._choice.model,
            temperature=request.temperature,
            max_tokens=request.max_tokens,
            seed=request.seed,
        ) as span:
            span["mathvote.tool"] = self._plan.tool
            reply = await self._backend.complete(request)
            span |= gen_ai.reply_attributes(
                ending=reply.ending,
                input_tokens=reply.usage.prompt_tokens,
                output_tokens=reply.usage.completion_tokens,
            )
        return reply

    def _show(self, label: str, text: str) -> None:
        self._work.append(Step(str(label), text[:_LONGEST_STEP]))

    def _as_asked(self, answer: Answer, question: Question) -> Answer:
        """The answer among the question's options, and rounded as the question asks."""
        chosen = as_choice(answer, question)
        if chosen is None:
            offered = "; ".join(f"{option.content!s:.80}" for option in question.options.offered)
            message = f"{answer!s:.80} is none of the options: {offered}"
            raise AttemptFailed(Cause.UNREADABLE, message)
        rounded = question.rounding.apply(chosen) if question.rounding else chosen
        if rounded is not chosen:
            self._show(StepKind.ROUNDED_FROM, written_in_full(chosen))
        return rounded


def _without_thinking(reply: str) -> str:
    """Some chat templates open the thinking themselves, so only a closing tag is reliable."""
    for opening, closing in _THINKING_TAGS:
        reply = reply.rpartition(closing)[2].partition(opening)[0]
    return reply.strip("\r\n").rstrip()
