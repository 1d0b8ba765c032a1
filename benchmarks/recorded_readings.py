"""Prints what the mathvote that it imports makes of recorded replies. `reading` runs it.

It reads a JSON list of [tool, question, reply] on standard input, and takes an executor's address.
It uses only what the first release has too.
"""

import asyncio
import json
import sys
from collections.abc import Sequence
from typing import Any

from mathvote import AttemptFailed, Context, Message, Run, Settings
from mathvote.executors.choice import open_executor
from mathvote.tools import registry

AT_ONCE = 3
# The first release has the former, and later ones the latter.
find_tool = getattr(registry, "find_tool", None) or registry.Toolbox().find


class SecondCall(Exception):
    pass


class Recording:
    """A model with one reply."""

    def __init__(self, reply: str) -> None:
        self._replies = [reply.strip("\r\n").rstrip()]

    async def ask(self, messages: Sequence[Message]) -> str:
        if not self._replies:
            raise SecondCall
        return self._replies.pop()


async def read_all(address: str, replies: list[list[str]]) -> list[dict[str, Any]]:
    executor, turns = open_executor(Settings(executor=address)), asyncio.Semaphore(AT_ONCE)

    class Sandbox:
        async def run(self, code: str) -> Run:
            return await executor.run(code)

    async def read(tool: str, question: str, reply: str) -> dict[str, Any]:
        context = Context(
            model=Recording(reply),
            executor=Sandbox(),
            shots=0,
            faithful=False,
            show=lambda *_: None,
        )
        try:
            async with turns:
                answer = await find_tool(tool).attempt(question, context)
        except SecondCall:
            return {"outcome": "second call"}
        except AttemptFailed:
            return {"outcome": "failed"}
        return {"outcome": "answered", "text": answer.written, "number": answer.number}

    readings = await asyncio.gather(*(read(*each) for each in replies))
    await executor.close()
    return readings


if __name__ == "__main__":
    print(json.dumps(asyncio.run(read_all(sys.argv[1], json.load(sys.stdin)))))
