"""A batch waits out a tenant's limits on rate and concurrency, where one problem would not."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from mathvote.domain.errors import MathvoteError

_Result = TypeVar("_Result")
_LONGEST_WAIT, _MOST_WAITS = 120, 50


async def patiently(call: Callable[[], Awaitable[_Result]]) -> _Result:
    for _ in range(_MOST_WAITS):
        try:
            return await call()
        except MathvoteError as error:
            wait = error.retry_after
            if error.reason.endswith("UNAVAILABLE") or not wait or wait > _LONGEST_WAIT:
                raise
            await asyncio.sleep(wait)
    return await call()
