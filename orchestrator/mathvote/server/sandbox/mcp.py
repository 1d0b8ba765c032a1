"""The MCP tool that runs an agent's program."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any, Protocol

from mcp.server.mcpserver import MCPServer

from mathvote.domain.program import Run
from mathvote.server.mcp.calls import HARMLESS, CallContext, finished
from mathvote.server.sandbox import schemas


class SandboxService(Protocol):
    """Where programs run."""

    async def run(self, code: str, stdin: str) -> Run: ...


def add_sandbox_tools(
    server: MCPServer[Any], service_for: Callable[[CallContext], SandboxService]
) -> None:
    @server.tool(title="Run Python", annotations=HARMLESS)
    async def run_python(
        code: schemas.Code, context: CallContext, stdin: schemas.Stdin = None
    ) -> schemas.Run:
        """Runs a program for up to 5 s, with numpy, scipy and sympy, and no network or files."""
        await context.report_progress(0, message="Running")
        return schemas.Run(**asdict(await finished(service_for(context).run(code, stdin or ""))))
