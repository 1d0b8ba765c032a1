"""The one policy by which a failed call is tried again."""

import random
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeVar

import tenacity

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Retry:
    """A caller's verdict that an error is worth another try.

    Attributes:
        after: The seconds that the other side asked us to wait, if it did.
        patience: Go on for this many seconds from the first try, even when the tries are used up.
        counts: False if the caller paces the next try itself. That uses up no try, and no pause.
    """

    after: float | None = None
    patience: float = 0.0
    counts: bool = True


@dataclass(frozen=True)
class RetryPolicy:
    """How often to try, and how long to pause in between.

    Pauses double from `first_pause` up to `longest_pause`, and each is shortened at random by up
    to a half, so that callers who failed together do not come back together. A wait that the other
    side asks for is honoured up to `longest_wait`. If it asks for more, the call fails at once.
    """

    tries: int = 4
    first_pause: float = 0.5
    longest_pause: float = 4.0
    longest_wait: float = 60.0

    async def call(
        self,
        attempt: Callable[[], Awaitable[_Result]],
        judge: Callable[[Exception], Retry | None],
    ) -> _Result:
        """Awaits `attempt()` until it succeeds, or raises its last error.

        `judge` is given each error, and returns None for one that another try cannot mend.
        """
        failures, verdict = 0, Retry()

        def is_worth_a_retry(error: BaseException) -> bool:
            nonlocal failures, verdict
            if not isinstance(error, Exception) or (judged := judge(error)) is None:
                return False
            failures, verdict = failures + judged.counts, judged
            return (verdict.after or 0) <= self.longest_wait

        def is_spent(state: tenacity.RetryCallState) -> bool:
            return failures >= self.tries and (state.seconds_since_start or 0) >= verdict.patience

        def pause(state: tenacity.RetryCallState) -> float:
            return max(verdict.after or 0, self._backoff(failures)) if verdict.counts else 0

        async def once() -> _Result:  # tenacity awaits only what is declared with `async def`.
            return await attempt()

        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception(is_worth_a_retry),
            stop=is_spent,
            wait=pause,
            reraise=True,
        )
        try:
            return await retrying(once)
        finally:  # It refers to itself, and would keep the call's objects until a collection.
            retrying.iter_state.reset()

    def _backoff(self, failures: int) -> float:
        doubled = self.first_pause * 2.0 ** min(failures - 1, 30)
        return min(doubled, self.longest_pause) * random.uniform(0.5, 1)
