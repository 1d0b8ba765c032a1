"""Runs a function in a process of its own, which can be stopped where a thread cannot."""

import asyncio
import multiprocessing
from collections.abc import Callable
from typing import Any, TypeVar

_Result = TypeVar("_Result")


async def in_a_process(work: Callable[[], _Result], seconds: float) -> _Result:
    """Returns or raises what `work` does. Raises TimeoutError if it takes too long, or dies."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs,), daemon=True)
    process.start()
    theirs.close()

    def exchange() -> Any:
        with ours:
            ours.send(work)
            return ours.recv()

    try:
        result, error = await asyncio.wait_for(asyncio.to_thread(exchange), seconds)
    except (EOFError, ConnectionError):
        raise TimeoutError from None
    finally:
        process.kill()
        await asyncio.to_thread(process.join)
    if error:
        raise error
    return result  # type: ignore[no-any-return]


def _serve(connection: Any) -> None:
    try:
        connection.send((connection.recv()(), None))
    except Exception as error:
        connection.send((None, error))
