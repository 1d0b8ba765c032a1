"""MCP over standard input and output. It solves here, or on the server that the settings name."""

from dataclasses import dataclass

from mathvote.client.asynchronous import Asynchronous
from mathvote.client.shortcut import open_solver
from mathvote.domain.program import Run
from mathvote.domain.results import Attempt, Check, Solution
from mathvote.domain.settings import Settings
from mathvote.gateway.gateway import OnAttempt
from mathvote.server.mcp.tools import make_server


@dataclass(frozen=True)
class _AsUser:
    solver: Asynchronous

    async def solve(self, question: str, on_attempt: OnAttempt) -> Solution:
        async for event in self.solver.stream(question):
            if isinstance(event, Attempt):
                await on_attempt(event)
        assert isinstance(event, Solution)
        return event

    async def check(
        self, question: str, answer: str | float, working: str | None, on_attempt: OnAttempt
    ) -> Check:
        return await self.solver.check(question, answer, working)

    async def run(self, code: str, stdin: str) -> Run:
        return await self.solver.run(code, stdin)


async def serve(settings: Settings) -> None:
    """Returns when standard input closes."""
    async with open_solver(settings) as solver:
        await make_server(lambda context: _AsUser(solver)).run_stdio_async()
