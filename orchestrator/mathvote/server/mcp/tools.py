"""The three tools that an agent sees."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable
from dataclasses import asdict
from importlib import metadata
from typing import Any, Protocol, TypeVar

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from mathvote.domain.errors import MathvoteError
from mathvote.domain.protocols import Run
from mathvote.domain.results import Attempt, Check, Solution
from mathvote.gateway.gateway import OnAttempt
from mathvote.server import schemas

_Result = TypeVar("_Result")
_Context = Context[Any, Any]

_HARMLESS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
_INSTRUCTIONS = (
    "Use `solve` for a math word problem whose answer must be right, and `check` to judge an "
    "answer that someone already has. Tell the user when the confidence is low or the decision "
    "is `tie_break` or `single`. `run_python` is an exact calculator."
)


class Service(Protocol):
    """Where the tools' work is done. Each method raises MathvoteError if it cannot be."""

    async def solve(self, question: str, on_attempt: OnAttempt) -> Solution: ...

    async def check(
        self, question: str, answer: str | float, working: str | None, on_attempt: OnAttempt
    ) -> Check: ...

    async def run(self, code: str, stdin: str) -> Run: ...


def make_server(service_for: Callable[[_Context], Service]) -> MCPServer[Any]:
    server: MCPServer[Any] = MCPServer(
        "mathvote", instructions=_INSTRUCTIONS, version=metadata.version("mathvote"), log_level=None
    )

    @server.tool(title="Solve a math word problem", annotations=_HARMLESS)
    async def solve(question: schemas.Question, context: _Context) -> schemas.Solution:
        """Solves a problem by an equation, a program and reasoning, and takes a vote."""
        work = service_for(context).solve(question, await _progress(context))
        return schemas.Solution(**(await _finished(work)).to_dict())

    @server.tool(title="Check an answer", annotations=_HARMLESS)
    async def check(
        question: schemas.Question,
        answer: schemas.Answer,
        context: _Context,
        working: schemas.Working = None,
    ) -> schemas.Check:
        """Judges an answer to a problem and, given its working, finds the first wrong step."""
        work = service_for(context).check(question, answer, working, await _progress(context))
        return schemas.Check(**(await _finished(work)).to_dict())

    @server.tool(title="Run Python", annotations=_HARMLESS)
    async def run_python(
        code: schemas.Code, context: _Context, stdin: schemas.Stdin = None
    ) -> schemas.Run:
        """Runs a program for up to 5 s, with numpy, scipy and sympy, and no network or files."""
        await context.report_progress(0, message="Running")
        return schemas.Run(**asdict(await _finished(service_for(context).run(code, stdin or ""))))

    return server


async def _progress(context: _Context) -> OnAttempt:
    """Reports the start, and returns what reports each attempt. Their number is not known ahead."""
    count = itertools.count(1)

    async def report(attempt: Attempt) -> None:
        outcome = attempt.answer or f"no answer ({attempt.cause})"
        await context.report_progress(next(count), message=f"{attempt.tool}: {outcome}")

    await context.report_progress(0, message="Solving")
    return report


async def _finished(work: Awaitable[_Result]) -> _Result:
    """The package cancels a tool at every wait, so the work has a task that is cancelled once."""
    task = asyncio.ensure_future(work)
    try:
        return await asyncio.shield(task)
    except MathvoteError as error:
        raise ToolError(f"{error} ({error.reason})") from None
    finally:
        task.cancel()
