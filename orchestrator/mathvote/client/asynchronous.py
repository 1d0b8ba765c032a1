"""The public asynchronous solver."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Self, Unpack

from mathvote.answers.question import Question, check_question
from mathvote.checking.check import Submission, solve_and_check
from mathvote.checking.explanation import explained
from mathvote.checking.grading import grade
from mathvote.client.sandbox import AsyncPrograms, GuestSandbox
from mathvote.domain.keywords import Keywords, MethodKeywords
from mathvote.domain.results import Attempt, Check, Grade, Solution
from mathvote.domain.settings import Settings, amend
from mathvote.solver.core import Caller, Core, verdict


class Asynchronous(AsyncPrograms, ABC):
    """What the local solver and the client have in common."""

    @abstractmethod
    def stream(
        self, question: str, **changes: Unpack[MethodKeywords]
    ) -> AsyncGenerator[Attempt | Solution]:
        """Yields each attempt as it ends, then the solution."""

    @abstractmethod
    async def check(
        self,
        question: str,
        answer: str | float,
        working: str | None = None,
        *,
        hint: bool = False,
        **changes: Unpack[MethodKeywords],
    ) -> Check:
        """Judges someone's answer and, given their working, a step a line, finds the first fault.

        The problem is solved without sight of either. With `hint`, the result helps a pupil on,
        and holds nothing that gives the answer away.
        """

    @abstractmethod
    async def grade(self, answer: str, key: str, question: str | None = None) -> Grade:
        """Marks a bare answer or a whole reply against a key. No model is called."""

    @abstractmethod
    async def close(self) -> None:
        """Stops and releases all that was started."""

    async def solve(self, question: str, **changes: Unpack[MethodKeywords]) -> Solution:
        """Solves one problem. A vote without an answer is a solution whose `answer` is None.

        Keywords change the method for this call alone.

        Raises:
            MathvoteError: The question is unusable, or an outage left no answer.
        """
        return await verdict(self.stream(question, **changes))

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
        self.sandbox = GuestSandbox(self._core.executor)
        self._turns = asyncio.Semaphore(self._core.concurrency)

    async def stream(
        self, question: str, **changes: Unpack[MethodKeywords]
    ) -> AsyncGenerator[Attempt | Solution]:
        settings, method = self._core.for_one_call(changes)
        async with self._turns:
            solving = self._core.begin(question, method, Caller(), settings)
            async with aclosing(explained(solving)) as events:
                async for event in events:
                    yield event

    async def check(
        self,
        question: str,
        answer: str | float,
        working: str | None = None,
        *,
        hint: bool = False,
        **changes: Unpack[MethodKeywords],
    ) -> Check:
        submission = Submission.read(question, answer, working, hint)
        settings, method = self._core.for_one_call(changes)
        async with self._turns:
            solving = self._core.begin(submission.question, method, Caller(), settings)
            return await solve_and_check(submission, solving)

    async def grade(self, answer: str, key: str, question: str | None = None) -> Grade:
        asked = check_question(question) if question else Question()
        return await grade(answer, key, asked, self._core.executor.run)

    async def close(self) -> None:
        await self._core.close()
