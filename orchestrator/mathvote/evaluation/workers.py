"""The two ways in which a batch gets a problem solved: here, or by a server."""

import asyncio
import hashlib
from collections.abc import Awaitable
from dataclasses import dataclass, replace
from typing import Any, Protocol

from mathvote.domain.errors import MathvoteError, Unavailable
from mathvote.domain.results import Cause, Solution
from mathvote.domain.settings import Settings
from mathvote.evaluation.store import Store
from mathvote.executors.choice import open_executor
from mathvote.executors.client import ExecutorClient
from mathvote.models.backend import HARMLESS_QUESTION, Backend, Reply, Request
from mathvote.solver.core import Caller, Core, verdict
from mathvote.system.addresses import without_credentials
from mathvote.tables.rows import Problem
from mathvote.tools import prompts

_REMOTE_CONCURRENCY = 4
_LONGEST_QUOTA_WAIT, _QUOTA_WAITS = 120, 50


@dataclass
class Ledger:
    """Counts a run's tokens against its cap. Calls in flight at the cap finish, and are kept.

    `earlier` is another run of the same problems, whose replies save asking again.
    """

    store: Store
    cap: int | None
    spent: int
    earlier: Store | None = None

    def check(self) -> None:
        if self.cap is not None and self.spent >= self.cap:
            message = f"the run has reached its cap of {self.cap:,} tokens. Raise --token-cap"
            raise Unavailable(message, reason="TOKEN_CAP", permanent=True)


class Worker(Protocol):
    concurrency: int
    executor: ExecutorClient

    def identity(self) -> dict[str, Any]:
        """The settings that shape the attempts, and that a resumed run must therefore repeat."""

    async def solve(self, problem: Problem, changes: dict[str, Any], ledger: Ledger) -> Solution:
        """Raises Unavailable if any attempt met an outage."""

    async def still_works(self) -> bool:
        """Whether a harmless problem gets through, after many in a row that did not."""

    async def close(self) -> None: ...


def open_worker(settings: Settings) -> Worker:
    return _Remote(settings) if settings.server else _Local(settings)


@dataclass(frozen=True)
class _Saving:
    backend: Backend
    tool: str
    problem: int
    ledger: Ledger

    async def complete(self, request: Request) -> Reply:
        call, ledger = (self.problem, self.tool, request), self.ledger
        if reply := ledger.store.find_reply(*call):
            return reply
        ledger.check()
        reply = ledger.earlier.find_reply(*call) if ledger.earlier else None
        reply = reply or await self.backend.complete(replace(request, patient=True))
        ledger.spent += reply.usage.tokens
        ledger.store.save_reply(*call, reply)
        return reply


class _Local:
    def __init__(self, settings: Settings) -> None:
        self._core = Core(settings)
        self.concurrency, self.executor = self._core.concurrency, self._core.executor

    def identity(self) -> dict[str, Any]:
        method = self._core.method
        models = {tool: self._core.model_for(tool) for tool in method.tools}
        planning = {"max_calls": method.max_calls, "min_agreement": method.min_agreement}
        return {
            "model": {tool: choice.model for tool, choice in models.items()},
            "base_url": {tool: without_credentials(choice.url) for tool, choice in models.items()},
            "extra_body": {tool: choice.extra_body for tool, choice in models.items()},
            "tools": list(method.tools),
            "shots": method.shots,
            "strategy": method.strategy,
            "temperature": method.temperature,
            "seed": method.seed,
            "max_tokens": method.max_tokens,
            "prompts": hashlib.sha256(_prompts().encode()).hexdigest()[:16],
        } | ({} if method.as_published else planning)

    async def solve(self, problem: Problem, changes: dict[str, Any], ledger: Ledger) -> Solution:
        caller = Caller(
            wrap=lambda backend, tool: _Saving(backend, tool, problem.number, ledger),
            all_or_nothing=True,
        )
        method = replace(self._core.method, **changes)
        return await verdict(self._core.stream(problem.question, method, caller))

    async def still_works(self) -> bool:
        caller = Caller(all_or_nothing=True)
        return await _succeeds(
            verdict(self._core.stream(HARMLESS_QUESTION, self._core.method, caller))
        )

    async def close(self) -> None:
        await self._core.close()


async def _succeeds(solving: Awaitable[Solution]) -> bool:
    try:
        return all(attempt.cause is not Cause.UNAVAILABLE for attempt in (await solving).attempts)
    except Unavailable:
        return False


def _prompts() -> str:
    return repr(sorted((k, v) for k, v in vars(prompts).items() if k.isupper()))


class _Remote:
    def __init__(self, settings: Settings) -> None:
        from mathvote.client.connection import Connection

        self._server = settings.server
        self._connection = Connection(settings)
        self.concurrency = settings.concurrency or _REMOTE_CONCURRENCY
        self.executor = open_executor(settings)  # It starts only to compare expressions.

    def identity(self) -> dict[str, Any]:
        chosen = {
            name: value for name, value in self._connection.options.items() if name != "priority"
        }
        return {"server": self._server, **chosen}

    async def solve(self, problem: Problem, changes: dict[str, Any], ledger: Ledger) -> Solution:
        ledger.check()
        solution = await self._ask_patiently(problem.question, changes)
        ledger.spent += solution.usage.tokens
        for attempt in solution.attempts:
            if attempt.cause is Cause.UNAVAILABLE:
                raise Unavailable(f"on the server, {attempt.error}", reason="SERVER_UNAVAILABLE")
        return solution

    async def _ask_patiently(self, question: str, changes: dict[str, Any]) -> Solution:
        """A batch waits out a tenant's limits on rate and concurrency."""
        for _ in range(_QUOTA_WAITS):
            try:
                return await verdict(self._connection.stream(question, changes))
            except MathvoteError as error:
                wait = error.retry_after
                if error.reason.endswith("UNAVAILABLE") or not wait or wait > _LONGEST_QUOTA_WAIT:
                    raise
                await asyncio.sleep(wait)
        return await verdict(self._connection.stream(question, changes))

    async def still_works(self) -> bool:
        return await _succeeds(self._ask_patiently(HARMLESS_QUESTION, {}))

    async def close(self) -> None:
        await asyncio.gather(self._connection.close(), self.executor.close())
