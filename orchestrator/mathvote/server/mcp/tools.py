"""The tools that an agent sees."""

import itertools
from collections.abc import Callable, Mapping
from functools import partial
from importlib import metadata
from typing import Any, Protocol

from mcp.server.mcpserver import MCPServer
from mcp.types import Tool

from mathvote.checking.check import Submission
from mathvote.domain.results import Attempt, Check, Grade, Solution
from mathvote.domain.serialised import adapter
from mathvote.gateway.gateway import OnAttempt
from mathvote.server import schemas
from mathvote.server.mcp.calls import HARMLESS, CallContext, Structured, finished
from mathvote.server.sandbox.mcp import SandboxService, add_sandbox_tools

_RESULTS = {"solve": Solution, "check": Check, "grade": Grade}
_UNCHANGED = schemas.Options()
_INSTRUCTIONS = (
    "Use `solve` for a math word problem whose answer must be right, and `check` to judge an "
    "answer that someone already has. `grade` marks an answer against a known key. "
    "Tell the user when the confidence is low or the decision "
    "is `tie_break` or `single`. `run_python` is an exact calculator."
)


class Service(SandboxService, Protocol):
    """Where the tools' work is done. Each method raises MathvoteError if it cannot be."""

    async def solve(
        self, question: str, options: Mapping[str, Any], on_attempt: OnAttempt
    ) -> Solution: ...

    async def check(
        self, submit: Callable[[], Submission], options: Mapping[str, Any], on_attempt: OnAttempt
    ) -> Check: ...

    async def grade(self, answer: str, key: str, question: str | None) -> Grade: ...


class _Server(MCPServer[Any]):
    async def list_tools(self) -> list[Tool]:
        """The package would describe a result without its computed fields, such as `answer`."""
        tools = await super().list_tools()
        for tool in tools:
            if result := _RESULTS.get(tool.name):
                tool.output_schema = adapter(result).json_schema(mode="serialization")
        return tools


def make_server(service_for: Callable[[CallContext], Service]) -> MCPServer[Any]:
    server = _Server(
        "mathvote", instructions=_INSTRUCTIONS, version=metadata.version("mathvote"), log_level=None
    )

    @server.tool(title="Solve a math word problem", annotations=HARMLESS)
    async def solve(
        question: schemas.Question, context: CallContext, options: schemas.Options = _UNCHANGED
    ) -> Structured[Solution]:
        """Solves a problem by an equation, a program and reasoning, and takes a vote."""
        work = service_for(context).solve(question, options.chosen(), await _progress(context))
        return Structured[Solution](await finished(work))

    @server.tool(title="Check an answer", annotations=HARMLESS)
    async def check(
        question: schemas.Question,
        answer: schemas.Answer,
        context: CallContext,
        working: schemas.Working = None,
        hint: schemas.Hint = False,
        options: schemas.Options = _UNCHANGED,
    ) -> Structured[Check]:
        """Judges an answer to a problem and, given its working, finds the first wrong step."""
        submit = partial(Submission.read, question, answer, working, hint)
        work = service_for(context).check(submit, options.chosen(), await _progress(context))
        return Structured[Check](await finished(work))

    @server.tool(title="Mark an answer against a key", annotations=HARMLESS)
    async def grade(
        answer: schemas.Reply,
        key: schemas.Key,
        context: CallContext,
        question: schemas.Setting = None,
    ) -> Structured[Grade]:
        """Tells whether an answer matches a known right one, as an examiner would. It is quick."""
        work = service_for(context).grade(schemas.as_text(answer), schemas.as_text(key), question)
        return Structured[Grade](await finished(work))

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
