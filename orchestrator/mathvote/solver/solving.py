"""The work on one problem: rounds of attempts, the vote after each, and the calls that follow."""

import asyncio
import time
import uuid
from collections import Counter
from collections.abc import AsyncGenerator, Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from mathvote.answers.question import Question
from mathvote.domain.errors import Unavailable
from mathvote.domain.protocols import AttemptFailed
from mathvote.domain.results import Attempt, Solution, Usage, usage_by_model
from mathvote.domain.settings import Settings
from mathvote.executors.client import ExecutorClient
from mathvote.models.backend import Backend
from mathvote.models.catalog import Backends, ModelChoice, choose
from mathvote.solver import answerability
from mathvote.solver.attempt import Outcome, Session
from mathvote.solver.comparison import Comparison
from mathvote.solver.conversation import Conversation, whole_question
from mathvote.solver.method import Method
from mathvote.solver.profiles import model_for
from mathvote.solver.review import ReviewPrompt, review_messages
from mathvote.system.tasks import cancel_all
from mathvote.voting.rounds import Rounds
from mathvote.voting.sources import Source
from mathvote.voting.strategies import Plan
from mathvote.voting.vote import displayed

# Stands for a tool's name in a call that belongs to no attempt.
_REVIEW = "review"


class Role(NamedTuple):
    """What a model is called for: a source, such as "cot" or "stronger cot", or a review."""

    name: str
    model: str


@dataclass(frozen=True, kw_only=True)
class Caller:
    """On whose behalf a question is solved.

    Attributes:
        wrap: Adds saving or quotas to a backend.
        reword: Gives an outage as this caller may see it.
        all_or_nothing: Raise an outage even if the other tools answered.
    """

    tenant: str = ""
    request_id: str = field(default_factory=lambda: uuid.uuid4().hex)
    wrap: Callable[[Backend, Role], Backend] = lambda backend, role: backend
    reword: Callable[[Unavailable], Unavailable] = lambda outage: outage
    all_or_nothing: bool = False


class Solving:
    """One problem in progress. `stream` solves it, and `ask` makes the calls that follow."""

    def __init__(
        self,
        question: Question,
        method: Method,
        caller: Caller,
        settings: Settings,
        backends: Backends,
        executor: ExecutorClient,
    ) -> None:
        self.question, self.method, self._caller = question, method, caller
        self._settings, self._backends = settings, backends
        self._run = partial(executor.run, tenant=caller.tenant, request_id=caller.request_id)
        self.comparison = Comparison(question, self._run)
        self._started = time.monotonic()
        self._outcomes: list[Outcome] = []
        self._planned: Counter[Source] = Counter()
        self._outages: list[Unavailable] = []
        self._reviews: list[tuple[str, Usage]] = []
        self._asked_whether_answerable = False

    async def stream(self) -> AsyncGenerator[Attempt | Solution]:
        """Yields each attempt as it ends, then the solution."""
        rounds = Rounds(self.method.make_strategy(), self.method.vote, self.comparison.agreement)
        finding = None
        for plans in rounds:
            tasks = [asyncio.create_task(self._attempt(plan)) for plan in plans]
            try:
                for ended in asyncio.as_completed(tasks):
                    yield (await ended).attempt
            finally:
                await cancel_all(tasks)
            await self._record([task.result() for task in tasks], rounds)
            if self._outages and self._caller.all_or_nothing:
                break
            if finding := await self._find_unanswerable(rounds):
                break
        solution = displayed(rounds.standing, self.question)
        if self._outages and (self._caller.all_or_nothing or not (solution.value or finding)):
            raise max(self._outages, key=lambda outage: outage.permanent)
        if finding := finding or answerability.find_at_the_end(solution):
            solution = finding.applied_to(solution)
        yield self.with_totals(solution)

    async def take_up(self, conversation: Conversation) -> bool:
        """Makes the question the whole one that a chat asks. False if it asks none."""
        question = await whole_question(conversation, partial(self.ask, is_needed=True))
        if question:
            self.question, self.comparison = question, Comparison(question, self._run)
        return question is not None

    async def ask(
        self, prompt: ReviewPrompt, request: str, *, is_needed: bool = False
    ) -> str | None:
        """One call that belongs to no attempt. None if it fails, unless it `is_needed`."""
        choice = model_for(self._settings, self.method, self.method.tools[-1])
        method = replace(self.method, profile=None)  # It needs no token probabilities.
        plan = Plan(_REVIEW, method.options.temperature)
        session = Session(plan, method, choice, self._backend(choice, _REVIEW), self._run)
        try:
            return await session.ask(review_messages(prompt, request), fixed=len(prompt))
        except AttemptFailed:
            return None
        except Unavailable as outage:
            reworded = self._caller.reword(outage)
            if is_needed or self._caller.all_or_nothing:
                raise reworded from None
            return None
        finally:
            self._reviews.append((choice.name, session.usage))

    def with_totals(self, solution: Solution) -> Solution:
        """The solution with the time and the usage up to now."""
        attempts = ((attempt.model, attempt.usage) for attempt in solution.attempts)
        return replace(
            solution,
            seconds=time.monotonic() - self._started,
            request_id=self._caller.request_id,
            usage_by_model=usage_by_model([*attempts, *self._reviews]),
        )

    async def _record(self, new: Sequence[Outcome], rounds: Rounds) -> None:
        self._outcomes += new
        self._outages += (outcome.outage for outcome in new if outcome.outage)
        try:
            await self.comparison.add(outcome.attempt.value for outcome in self._outcomes)
        except Unavailable as outage:
            self._outages.append(self._caller.reword(outage))
        rounds.record((outcome.attempt for outcome in new), self.comparison.agreement)

    async def _find_unanswerable(self, rounds: Rounds) -> answerability.Finding | None:
        """Why the question has no answer, if it has none. It asks the model at most once."""
        if self.method.as_published or self.method.experiment:
            return None
        finding = answerability.find_for_free(self.question, rounds.standing)
        if answerability.can_wait(finding, rounds.attempts, rounds.upcoming()):
            return None
        if finding or self._asked_whether_answerable:
            return finding
        if answerability.is_in_doubt(self.question, rounds.standing) and rounds.take_a_call():
            self._asked_whether_answerable = True
            return await answerability.ask_whether_answerable(self.question, self.ask)
        return None

    async def _attempt(self, plan: Plan) -> Outcome:
        if plan.escalated:
            choice = choose(self._settings, self.method.escalate_to)
        else:
            choice = model_for(self._settings, self.method, plan.tool)
        sample = self._planned[plan.source]
        self._planned[plan.source] += 1
        failed = None if plan.repairs is None else self._outcomes[plan.repairs]
        backend = self._backend(choice, str(plan.source))
        session = Session(plan, self.method, choice, backend, self._run, sample, failed)
        attempt, reply, outage = await session.attempt(self.question)
        if outage:
            outage = self._caller.reword(outage)
            attempt = replace(attempt, error=str(outage))
        return Outcome(replace(attempt, model=choice.name), reply, outage)

    def _backend(self, choice: ModelChoice, role: str) -> Backend:
        return self._caller.wrap(self._backends.get(choice), Role(role, choice.model))
