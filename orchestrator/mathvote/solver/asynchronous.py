"""The public asynchronous solver."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Self, Unpack

from mathvote.domain.keywords import Keywords
from mathvote.domain.results import Attempt, Solution
from mathvote.domain.settings import Settings, amend
from mathvote.solver.core import Caller, Core, verdict


class Asynchronous(ABC):
    """What the local solver and the client have in common."""

    @abstractmethod
    def stream(self, question: str) -> AsyncGenerator[Attempt | Solution]:
        """Yields each attempt as it ends, then the solution."""

    @abstractmethod
    async def close(self) -> None:
        """Stops and releases all that was started."""

    async def solve(self, question: str) -> Solution:
        """Solves one problem. A vote without an answer is a solution whose `answer` is None.

        Raises:
            MathvoteError: The question is unusable, or an outage left no answer.
        """
        return await verdict(self.stream(question))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()


class AsyncSolver(Asynchronous):
    """Solves problems in this process, on one event loop. Keywords override `settings`.

    Up to `concurrency` problems run at once, and further calls wait their turn.
    """

    def __init__(self, settings: Settings | None = None, **changes: Unpack[Keywords]) -> None:
        self._core = Core(amend(settings, changes))
        self._turns = asyncio.Semaphore(self._core.concurrency)

    async def stream(self, question: str) -> AsyncGenerator[Attempt | Solution]:
        events = self._core.stream(question, self._core.method, Caller())
        async with self._turns, aclosing(events):
            async for event in events:
                yield event

    async def close(self) -> None:
        await self._core.close()
