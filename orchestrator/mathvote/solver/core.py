"""The one solver. The library, the CLI, both RPCs and the evaluator are thin callers of it."""

import asyncio
import time
import uuid
from collections.abc import AsyncGenerator, Callable
from dataclasses import dataclass, field, replace
from functools import partial

from mathvote.answers.question import Question, check_question
from mathvote.domain.errors import Unavailable
from mathvote.domain.results import Attempt, Solution
from mathvote.domain.settings import Settings
from mathvote.executors.choice import open_executor
from mathvote.models.backend import Backend
from mathvote.models.catalog import Backends, ModelChoice, OpenBackend, choose
from mathvote.solver.attempt import Outcome, Session
from mathvote.solver.comparison import Comparison
from mathvote.solver.method import Method
from mathvote.system.tasks import cancel_all
from mathvote.tools.registry import find_tool

Event = Attempt | Solution

_CONCURRENCY = 8


@dataclass(frozen=True, kw_only=True)
class Caller:
    """On whose behalf a question is solved.

    Attributes:
        wrap: Adds saving or quotas to the backend of the tool that it is given.
        reword: Gives an outage as this caller may see it.
        all_or_nothing: Raise an outage even if the other tools answered.
    """

    tenant: str = ""
    request_id: str = field(default_factory=lambda: uuid.uuid4().hex)
    wrap: Callable[[Backend, str], Backend] = lambda backend, tool: backend
    reword: Callable[[Unavailable], Unavailable] = lambda outage: outage
    all_or_nothing: bool = False


class Core:
    """Owns the models and the executor, which start on first use."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.method = Method.of(settings)
        for tool in settings.tool_models:
            find_tool(tool)
        for tool in settings.tools:
            self.model_for(tool)  # Wrong settings are refused now.
        self.concurrency = settings.concurrency or _CONCURRENCY
        self.executor = open_executor(settings)
        self._backends = Backends(settings.request_timeout, self.concurrency)
        self._executor_start: asyncio.Task[object] | None = None

    def model_for(self, tool: str, chosen: str | None = None) -> ModelChoice:
        return choose(self.settings, chosen or self.settings.tool_models.get(tool))

    def backend_for(self, tool: str, chosen: str | None = None) -> OpenBackend:
        return self._backends.get(self.model_for(tool, chosen))

    def needs_executor(self, method: Method) -> bool:
        return any(getattr(find_tool(tool), "uses_executor", False) for tool in method.tools)

    async def close(self) -> None:
        if self._executor_start:
            await cancel_all([self._executor_start])
        self._executor_start = None
        await asyncio.gather(self.executor.close(), self._backends.close())

    async def stream(self, question: str, method: Method, caller: Caller) -> AsyncGenerator[Event]:
        """Yields each attempt as it ends, then the solution.

        An outage that leaves the vote without an answer is raised: it is no verdict.
        """
        question = check_question(question)
        started = time.monotonic()
        if self._executor_start is None and self.needs_executor(method):
            self._executor_start = asyncio.create_task(self._start_executor())
        run = partial(self.executor.run, tenant=caller.tenant, request_id=caller.request_id)
        comparison = Comparison(question, run)
        outcomes: list[Outcome] = []
        outages: list[Unavailable] = []
        attempts: list[Attempt] = []
        solution, strategy = (
            method.vote.take(attempts, comparison.agreement),
            method.make_strategy(),
        )
        while plans := strategy.next_round(attempts, solution.candidates):
            backends = [caller.wrap(self.backend_for(p.tool, method.model), p.tool) for p in plans]
            tasks = [
                asyncio.create_task(
                    _attempt(Session(plan, method, outcomes, backend, run), question, caller)
                )
                for plan, backend in zip(plans, backends, strict=True)
            ]
            try:
                for ended in asyncio.as_completed(tasks):
                    yield (await ended).attempt
            finally:
                await cancel_all(tasks)
            outcomes += [task.result() for task in tasks]
            attempts = [outcome.attempt for outcome in outcomes]
            outages += filter(None, (task.result().outage for task in tasks))
            try:
                await comparison.add(attempt.value for attempt in attempts)
            except Unavailable as outage:
                outages.append(caller.reword(outage))
            solution = method.vote.take(attempts, comparison.agreement, method.tools)
            if outages and caller.all_or_nothing:
                break
        if outages and (caller.all_or_nothing or solution.value is None):
            raise max(outages, key=lambda outage: outage.permanent)
        yield replace(solution, seconds=time.monotonic() - started, request_id=caller.request_id)

    async def _start_executor(self) -> None:
        """Starts it while the model writes. The run that needs it reports any failure."""
        await asyncio.gather(self.executor.connect(), return_exceptions=True)


async def _attempt(session: Session, question: Question, caller: Caller) -> Outcome:
    outcome = await session.attempt(question)
    if outcome.outage is None:
        return outcome
    outage = caller.reword(outcome.outage)
    return outcome._replace(attempt=replace(outcome.attempt, error=str(outage)), outage=outage)


async def verdict(events: AsyncGenerator[Event]) -> Solution:
    *_, last = [event async for event in events]
    assert isinstance(last, Solution)
    return last
