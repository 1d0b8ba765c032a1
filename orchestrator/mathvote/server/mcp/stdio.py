"""MCP over standard input and output. It solves here, or on the server that the settings name."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from mathvote.checking.check import Submission
from mathvote.client.asynchronous import Asynchronous
from mathvote.client.shortcut import open_solver
from mathvote.domain.errors import BadInput
from mathvote.domain.options import NONE
from mathvote.domain.program import Sandbox
from mathvote.domain.results import Attempt, Check, Grade, Solution
from mathvote.domain.settings import Settings
from mathvote.gateway.gateway import OnAttempt
from mathvote.server.mcp.tools import make_server


@dataclass(frozen=True)
class _AsUser:
    solver: Asynchronous

    async def solve(
        self, question: str, options: Mapping[str, Any], on_attempt: OnAttempt
    ) -> Solution:
        async for event in self.solver.stream(question, **_within_reach(options)):
            if isinstance(event, Attempt):
                await on_attempt(event)
        assert isinstance(event, Solution)
        return event

    async def check(
        self, submit: Callable[[], Submission], options: Mapping[str, Any], on_attempt: OnAttempt
    ) -> Check:
        given = submit()
        working = "\n".join(given.lines)
        return await self.solver.check(
            given.question, given.written, working, hint=given.hint, **_within_reach(options)
        )

    async def grade(self, answer: str, key: str, question: str | None) -> Grade:
        return await self.solver.grade(answer, key, question)

    @property
    def sandbox(self) -> Sandbox:
        return self.solver.sandbox


def _within_reach(options: Mapping[str, Any]) -> Mapping[str, Any]:
    """Refuses the options through which an agent could name a file or another model."""
    for name in ("model", "profile", "escalate_to"):
        if name in options and (name == "model" or options[name] != NONE):
            raise BadInput(f"{name} is set where `mathvote mcp` is started")
    return options


async def serve(settings: Settings) -> None:
    """Returns when standard input closes."""
    async with open_solver(settings) as solver:
        await make_server(lambda context: _AsUser(solver)).run_stdio_async()
