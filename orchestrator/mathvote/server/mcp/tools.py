"""The three tools that an agent sees."""

import itertools
from collections.abc import Callable
from importlib import metadata
from typing import Any, Protocol

from mcp.server.mcpserver import MCPServer

from mathvote.domain.results import Attempt, Check, Solution
from mathvote.gateway.gateway import OnAttempt
from mathvote.server import schemas
from mathvote.server.mcp.calls import HARMLESS, CallContext, finished
from mathvote.server.sandbox.mcp import SandboxService, add_sandbox_tools

_INSTRUCTIONS = (
    "Use `solve` for a math word problem whose answer must be right, and `check` to judge an "
    "answer that someone already has. Tell the user when the confidence is low or the decision "
    "is `tie_break` or `single`. `run_python` is an exact calculator."
)


class Service(SandboxService, Protocol):
    """Where the tools' work is done. Each method raises MathvoteError if it cannot be."""

    async def solve(self, question: str, on_attempt: OnAttempt) -> Solution: ...

    async def check(
        self, question: str, answer: str | float, working: str | None, on_attempt: OnAttempt
    ) -> Check: ...


def make_server(service_for: Callable[[CallContext], Service]) -> MCPServer[Any]:
    server: MCPServer[Any] = MCPServer(
        "mathvote", instructions=_INSTRUCTIONS, version=metadata.version("mathvote"), log_level=None
    )

    @server.tool(title="Solve a math word problem", annotations=HARMLESS)
    async def solve(question: schemas.Question, context: CallContext) -> schemas.Solution:
        """Solves a problem by an equation, a program and reasoning, and takes a vote."""
        work = service_for(context).solve(question, await _progress(context))
        return schemas.Solution(**(await finished(work)).to_dict())

    @server.tool(title="Check an answer", annotations=HARMLESS)
    async def check(
        question: schemas.Question,
        answer: schemas.Answer,
        context: CallContext,
        working: schemas.Working = None,
    ) -> schemas.Check:
        """Judges an answer to a problem and, given its working, finds the first wrong step."""
        work = service_for(context).check(question, answer, working, await _progress(context))
        return schemas.Check(**(await finished(work)).to_dict())

    add_sandbox_tools(server, service_for)
    return server


async def _progress(context: CallContext) -> OnAttempt:
    """Reports the start, and returns what reports each attempt. Their number is not known ahead."""
    count = itertools.count(1)

    async def report(attempt: Attempt) -> None:
        outcome = attempt.answer or f"no answer ({attempt.cause})"
        await context.report_progress(next(count), message=f"{attempt.tool}: {outcome}")

    await context.report_progress(0, message="Solving")
    return report
