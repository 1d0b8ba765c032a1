"""The two ways in which a batch gets a problem solved: here, or by a server."""

import asyncio
from collections.abc import Awaitable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from mathvote.checking.check import solve_and_check
from mathvote.checking.explanation import explained
from mathvote.domain.errors import MathvoteError, Unavailable
from mathvote.domain.results import Cause, Check, Solution
from mathvote.domain.settings import Settings
from mathvote.executors.choice import open_executor
from mathvote.executors.client import ExecutorClient
from mathvote.jobs.replay import Call, Replaying
from mathvote.jobs.store import Store
from mathvote.jobs.variants import Variant
from mathvote.models.backend import HARMLESS_QUESTION, Backend, Reply, Request
from mathvote.solver.core import Caller, Core, verdict
from mathvote.solver.profiles import built_in, conditions_of
from mathvote.system.addresses import without_credentials
from mathvote.system.retries import Retry, RetryPolicy
from mathvote.tables.rows import Problem

_REMOTE_CONCURRENCY = 4
_ONLY_FOR_SCORING = ("priority", "min_confidence")
# A batch waits out a tenant's limits on rate and concurrency, where one problem would not.
_WAITING_OUT_LIMITS = RetryPolicy(tries=51, first_pause=0, longest_wait=120)


@dataclass
class Ledger:
    """Counts a run's tokens against its cap. Calls in flight at the cap finish, and are kept.

    Attributes:
        earlier: Another run of the same problems, whose replies save asking again.
        shares_replies: Rows with the same question have the same replies.
    """

    store: Store
    cap: int | None
    spent: int
    earlier: Store | None = None
    shares_replies: bool = False

    def check(self) -> None:
        if self.cap is not None and self.spent >= self.cap:
            message = f"the run has reached its cap of {self.cap:,} tokens. Raise --token-cap"
            raise Unavailable(message, reason="TOKEN_CAP", permanent=True)


class Worker(Protocol):
    """Solves a run's problems, `concurrency` at a time."""

    concurrency: int
    executor: ExecutorClient

    def identity(self) -> dict[str, Any]:
        """The settings that shape the attempts, and that a resumed run must therefore repeat."""

    def facts(self) -> dict[str, Any]:
        """What else it takes to score the run."""

    async def solve(self, problem: Problem, variant: Variant, ledger: Ledger) -> Solution | Check:
        """Checks a problem that has working. Raises Unavailable if any attempt met an outage."""

    async def still_works(self) -> bool:
        """Whether a harmless problem gets through, after many in a row that did not."""

    async def close(self) -> None: ...


def open_worker(settings: Settings) -> Worker:
    """The server that the settings name, or else a solver in this process."""
    return _Remote(settings) if settings.server else _Local(settings)


@dataclass(frozen=True)
class _SavedReplies:
    """One problem's replies in the run's store."""

    ledger: Ledger
    problem: int

    async def find(self, call: Call) -> Reply | None:
        return self.find_in(self.ledger.store, call)

    async def save(self, call: Call, reply: Reply) -> None:
        self.ledger.store.save_reply(self.problem, call, reply)

    def find_in(self, store: Store, call: Call) -> Reply | None:
        return store.find_reply(None if self.ledger.shares_replies else self.problem, call)

    def around(self, backend: Backend, role: str) -> Backend:
        """The model, behind this run's replies, then the cap, then the earlier run's replies."""
        reusing = _Reusing(backend, role, self)
        return Replaying(reusing, role, self, lambda inner: _Capped(inner, self.ledger))


@dataclass(frozen=True)
class _Reusing:
    backend: Backend
    role: str
    replies: _SavedReplies

    async def complete(self, request: Request) -> Reply:
        earlier = self.replies.ledger.earlier
        reply = self.replies.find_in(earlier, Call(self.role, request)) if earlier else None
        return reply or await self.backend.complete(request)


@dataclass(frozen=True)
class _Capped:
    backend: Backend
    ledger: Ledger

    async def complete(self, request: Request) -> Reply:
        self.ledger.check()
        reply = await self.backend.complete(request)
        self.ledger.spent += reply.usage.tokens
        return reply


class _Local:
    def __init__(self, settings: Settings) -> None:
        self._core = Core(settings)
        self.concurrency, self.executor = self._core.concurrency, self._core.executor

    def identity(self) -> dict[str, Any]:
        method, settings = self._core.method, self._core.settings
        models = {tool: self._core.model_for(tool) for tool in method.tools}
        planning = {
            "max_calls": method.options.max_calls,
            "min_agreement": method.options.min_agreement,
        }
        # These are left out unless the user chose them, as the first release has none.
        chosen = {
            "prompts_file": settings.prompts and method.toolbox.prompts.digest,
            "profile": method.profile
            and method.profile is not built_in()
            and method.profile.digest,
            "stronger": settings.escalate_to and self.facts()["stronger"],
            "explain": method.options.explain,
        }
        return {
            "model": {tool: choice.model for tool, choice in models.items()},
            "base_url": {tool: without_credentials(choice.url) for tool, choice in models.items()},
            "extra_body": {tool: choice.extra_body for tool, choice in models.items()},
            "tools": list(method.tools),
            "shots": method.options.shots,
            "strategy": method.options.strategy,
            "temperature": method.options.temperature,
            "seed": method.options.seed,
            "max_tokens": method.options.max_tokens,
            "prompts": method.toolbox.prompts.digest,
            **({} if method.as_published else planning),
            **{name: value for name, value in chosen.items() if value},
        }

    def facts(self) -> dict[str, Any]:
        method = self._core.method
        return {
            "profile": method.profile and method.profile.model_dump(),
            "stronger": conditions_of(self._core.settings, method).model_dump()["stronger"],
            "in_reserve": sorted(method.planning()["in_reserve"]),
        }

    async def solve(self, problem: Problem, variant: Variant, ledger: Ledger) -> Solution | Check:
        replies = _SavedReplies(ledger, problem.number)
        caller = Caller(
            wrap=lambda backend, role: replies.around(backend, role.name),
            all_or_nothing=True,
        )
        method = variant.method(self._core.method, problem)
        solving = self._core.begin(problem.question, method, caller)
        if submission := problem.working and problem.submission():
            return await solve_and_check(submission, solving)
        return await verdict(explained(solving))

    async def still_works(self) -> bool:
        caller = Caller(all_or_nothing=True)
        return await _succeeds(
            verdict(self._core.begin(HARMLESS_QUESTION, self._core.method, caller).stream())
        )

    async def close(self) -> None:
        await self._core.close()


async def _succeeds(solving: Awaitable[Solution]) -> bool:
    try:
        return all(attempt.cause is not Cause.UNAVAILABLE for attempt in (await solving).attempts)
    except Unavailable:
        return False


def _retry_if_limited(error: Exception) -> Retry | None:
    if not isinstance(error, MathvoteError) or error.reason.endswith("UNAVAILABLE"):
        return None
    return Retry(after=error.retry_after) if error.retry_after else None


class _Remote:
    def __init__(self, settings: Settings) -> None:
        from mathvote.client.connection import Connection

        self._server = settings.server
        self._connection = Connection(settings)
        self.concurrency = settings.concurrency or _REMOTE_CONCURRENCY
        self.executor = open_executor(settings)  # It starts only to compare expressions.

    def identity(self) -> dict[str, Any]:
        options = self._connection.options
        chosen = {name: options[name] for name in options if name not in _ONLY_FOR_SCORING}
        return {"server": self._server, **chosen}

    def facts(self) -> dict[str, Any]:
        return {"profile": "the server's"}

    async def solve(self, problem: Problem, variant: Variant, ledger: Ledger) -> Solution | Check:
        ledger.check()
        result: Solution | Check
        if submission := problem.working and problem.submission():
            result = await _WAITING_OUT_LIMITS.call(
                lambda: self._connection.check(submission, variant.changes), _retry_if_limited
            )
            solution = result.solution
        else:
            result = solution = await self._solve(problem.question, variant.changes)
        ledger.spent += solution.usage.tokens
        for attempt in solution.attempts:
            if attempt.cause is Cause.UNAVAILABLE:
                raise Unavailable(f"on the server, {attempt.error}", reason="SERVER_UNAVAILABLE")
        return result

    async def _solve(self, question: str, changes: Mapping[str, Any]) -> Solution:
        return await _WAITING_OUT_LIMITS.call(
            lambda: verdict(self._connection.stream(question, changes)), _retry_if_limited
        )

    async def still_works(self) -> bool:
        return await _succeeds(self._solve(HARMLESS_QUESTION, {}))

    async def close(self) -> None:
        await asyncio.gather(self._connection.close(), self.executor.close())
