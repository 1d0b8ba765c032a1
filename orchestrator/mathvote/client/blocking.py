"""The blocking twin of the solver. It has an event loop of its own, so it works in a notebook."""

import asyncio
import threading
import weakref
from collections.abc import Coroutine, Iterator
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, Self, TypeVar, Unpack

from mathvote.client.asynchronous import Asynchronous, AsyncSolver
from mathvote.client.sandbox import BlockingPrograms
from mathvote.domain.errors import BadInput
from mathvote.domain.keywords import Keywords, MethodKeywords
from mathvote.domain.results import Attempt, Check, Grade, Solution
from mathvote.domain.settings import Settings

_T = TypeVar("_T")


class Blocking(BlockingPrograms):
    """What the local solver and the client have in common. Threads may share one."""

    def __init__(self, twin: Asynchronous) -> None:
        self._twin: Asynchronous = twin
        self._loop = asyncio.new_event_loop()
        closing = asyncio.Event()
        self._thread = threading.Thread(
            target=_keep, args=(self._loop, twin, closing), name="mathvote", daemon=True
        )
        self._thread.start()
        # Also runs when the solver is collected. At exit, children stop by themselves.
        self._close = weakref.finalize(self, self._loop.call_soon_threadsafe, closing.set)
        self._close.atexit = False

    def solve(self, question: str, **changes: Unpack[MethodKeywords]) -> Solution:
        """Solves one problem. A vote without an answer is a solution whose `answer` is None.

        Keywords change the method for this call alone.

        Raises:
            MathvoteError: The question is unusable, or an outage left no answer.
        """
        return self._wait(self._twin.solve(question, **changes))

    def check(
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
        return self._wait(self._twin.check(question, answer, working, hint=hint, **changes))

    def grade(self, answer: str, key: str, question: str | None = None) -> Grade:
        """Marks a bare answer or a whole reply against a key. No model is called."""
        return self._wait(self._twin.grade(answer, key, question))

    def stream(
        self, question: str, **changes: Unpack[MethodKeywords]
    ) -> Iterator[Attempt | Solution]:
        """Yields each attempt as it ends, then the solution."""
        events: SimpleQueue[Attempt | Solution | None] = SimpleQueue()

        async def forward() -> None:
            async for event in self._twin.stream(question, **changes):
                events.put(event)

        work = self._submit(forward())
        work.add_done_callback(lambda _: events.put(None))
        try:
            while event := events.get():
                yield event
            work.result()
        finally:
            work.cancel()

    def close(self) -> None:
        """Stops and releases all that was started."""
        self._close()
        self._thread.join()

    @property
    def closed(self) -> bool:
        return not (self._close.alive and self._thread.is_alive())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _wait(self, work: Coroutine[Any, Any, _T]) -> _T:
        submitted = self._submit(work)
        try:
            return submitted.result()
        finally:
            submitted.cancel()

    def _submit(self, work: Coroutine[Any, Any, _T]) -> Future[_T]:
        if self.closed:
            work.close()
            name = type(self).__name__
            raise BadInput(f"this {name} was closed, or made before a fork. Make a new one")
        return asyncio.run_coroutine_threadsafe(work, self._loop)


def _keep(loop: asyncio.AbstractEventLoop, twin: Asynchronous, closing: asyncio.Event) -> None:
    async def until_closed() -> None:
        async with twin:
            await closing.wait()

    with asyncio.Runner(loop_factory=lambda: loop) as runner:
        runner.run(until_closed())


class Solver(Blocking):
    """Solves problems in this process. Keywords override `settings`."""

    def __init__(self, settings: Settings | None = None, **changes: Unpack[Keywords]) -> None:
        super().__init__(AsyncSolver(settings, **changes))
