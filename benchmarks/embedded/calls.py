"""The model calls that solving some problems takes, recorded once so that engines do equal work.

Engines that round differently write different replies, and the vote would then ask each for other
calls. The releases can import this file too.
"""

import asyncio
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from mathvote import Message, Settings
from mathvote.models.backend import Reply, Request
from mathvote.solver.core import Caller, Core, verdict


@dataclass(frozen=True)
class Call:
    """A request, and the tokens for which the model may think before it replies."""

    request: Request
    thinking_tokens: int


# The calls of one problem. Those of a round are made together, when the round before has ended.
Rounds = list[list[Call]]


class _Recorder:
    """Notes the calls of one problem as they pass."""

    def __init__(self) -> None:
        self.rounds: Rounds = []
        self._in_flight = 0

    def wrap(self, backend: Any, role: object) -> Any:
        recorder = self

        class Recorded:
            async def complete(self, request: Request) -> Reply:
                return await recorder._complete(backend, request)

        return Recorded()

    async def _complete(self, backend: Any, request: Request) -> Reply:
        if not self._in_flight:
            self.rounds.append([])
        self.rounds[-1].append(Call(request, backend.thinking_tokens))
        self._in_flight += 1
        try:
            reply: Reply = await backend.complete(request)
            return reply
        finally:
            self._in_flight -= 1


async def record(model: str, questions: list[str], file: Path) -> None:
    """Solves the questions, and saves their calls.

    The target leaves out the check of sure answers, so that thoughts do not fill the whole race.
    """
    core = Core(Settings(model=model, seed=1, target_confidence=0.899))
    turns = asyncio.Semaphore(core.concurrency)

    async def solve(question: str) -> list[list[dict[str, Any]]]:
        recorder = _Recorder()
        async with turns:
            await verdict(core.begin(question, core.method, Caller(wrap=recorder.wrap)).stream())
        return [[asdict(call) for call in calls] for calls in recorder.rounds]

    try:
        file.write_text(json.dumps(await asyncio.gather(*map(solve, questions))), "utf-8")
    finally:
        await core.close()


def load(file: Path) -> list[Rounds]:
    """The calls that `record` saved, for each problem."""

    def call(request: dict[str, Any], thinking_tokens: int) -> Call:
        messages = tuple(Message(**message) for message in request.pop("messages"))
        return Call(Request(messages, **request), thinking_tokens)

    problems = json.loads(file.read_bytes())
    return [[[call(**each) for each in calls] for calls in rounds] for rounds in problems]
