"""The one solver. The library, the CLI, every protocol and the evaluator are thin callers of it."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Mapping
from typing import Any

from mathvote.answers.question import check_question
from mathvote.domain.results import Attempt, Solution
from mathvote.domain.settings import Settings, for_one_call
from mathvote.executors.choice import open_executor
from mathvote.models.catalog import Backends, ModelChoice, OpenBackend, choose
from mathvote.solver.method import Method
from mathvote.solver.profiles import Profiles, model_for
from mathvote.solver.solving import Caller, Solving
from mathvote.system.tasks import cancel_all

__all__ = ["Caller", "Core", "Event", "verdict"]

Event = Attempt | Solution

# The embedded model batches the calls of all problems, and gains from more of them.
_ENDPOINT_CONCURRENCY, _EMBEDDED_CONCURRENCY = 8, 16

log = logging.getLogger(__name__)


class Core:
    """Owns the models and the executor, which start on first use."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.profiles = settings, Profiles(settings)
        self.method = self.profiles.apply(Method.of(settings))
        for tool in settings.tool_models:
            self.method.toolbox.find(tool)
        # Wrong settings are refused now.
        models = [self.model_for(tool) for tool in self.method.tools]
        if self.method.escalate_to:
            choose(settings, self.method.escalate_to)
        if "target_confidence" in settings.model_fields_set and not self.method.profile:
            log.warning("no profile fits these settings, so --target-confidence has no effect")
        embedded = all(model.embedded for model in models)
        usual = _EMBEDDED_CONCURRENCY if embedded else _ENDPOINT_CONCURRENCY
        self.concurrency = settings.concurrency or usual
        self.executor = open_executor(settings)
        self._backends = Backends(settings.request_timeout, self.concurrency)
        self._executor_start: asyncio.Task[object] | None = None

    def model_for(self, tool: str, method: Method | None = None) -> ModelChoice:
        return model_for(self.settings, method or self.method, tool)

    def backend_for(self, tool: str) -> OpenBackend:
        return self._backends.get(self.model_for(tool))

    def needs_executor(self, method: Method) -> bool:
        return any(getattr(method.toolbox.find(t), "uses_executor", False) for t in method.tools)

    def for_one_call(self, changes: Mapping[str, Any]) -> tuple[Settings, Method]:
        """The settings and the method, with a caller's changes to them."""
        if not changes:
            return self.settings, self.method
        settings = for_one_call(self.settings, changes)
        return settings, Profiles(settings).apply(Method.of(settings))

    async def close(self) -> None:
        if self._executor_start:
            await cancel_all([self._executor_start])
        self._executor_start = None
        await asyncio.gather(self.executor.close(), self._backends.close())

    def begin(
        self, question: str, method: Method, caller: Caller, settings: Settings | None = None
    ) -> Solving:
        """Raises BadInput if the question is unusable."""
        question = check_question(question)
        if self._executor_start is None and self.needs_executor(method):
            self._executor_start = asyncio.create_task(self._start_executor())
        return Solving(
            question, method, caller, settings or self.settings, self._backends, self.executor
        )

    async def _start_executor(self) -> None:
        """Starts it while the model writes. The run that needs it reports any failure."""
        await asyncio.gather(self.executor.connect(), return_exceptions=True)


async def verdict(events: AsyncGenerator[Event]) -> Solution:
    *_, last = [event async for event in events]
    assert isinstance(last, Solution)
    return last
