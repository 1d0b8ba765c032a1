"""The MCP tool that runs an agent's program."""

import json
from collections.abc import Callable
from typing import Annotated, Any, Protocol

from mcp.server.mcpserver import MCPServer
from mcp.types import CallToolResult, ContentBlock, ImageContent, TextContent

from mathvote.domain.program import SHORT_OUTPUT, Program, Run, Sandbox
from mathvote.server.mcp.calls import HARMLESS, CallContext, Structured, finished
from mathvote.server.sandbox import schemas


class SandboxService(Protocol):
    """What the tool needs of the service behind the MCP server."""

    @property
    def sandbox(self) -> Sandbox:
        """Where the caller's programs run."""


def add_sandbox_tools(
    server: MCPServer[Any], service_for: Callable[[CallContext], SandboxService]
) -> None:
    """Adds the tool `run_python`."""

    @server.tool(title="Run Python", annotations=HARMLESS)
    async def run_python(
        code: schemas.Code,
        context: CallContext,
        stdin: schemas.Stdin = None,
        session: schemas.Session = None,
        timeout: schemas.Timeout = None,
        files: schemas.Files = None,
        fetch_files: schemas.FetchFiles = None,
    ) -> Annotated[CallToolResult, Structured[Run]]:
        """Runs a Python script, with numpy, scipy, sympy, a working folder and no network.

        Print what you want to see. matplotlib figures come back as pictures. To keep variables for
        later calls, pass session="new", and then the `session` that the result gives.
        """

        async def run() -> Run:
            program = Program(
                code,
                stdin or "",
                timeout,
                files=schemas.decode_files(files),
                fetch_files=fetch_files or (),
                output_limit=SHORT_OUTPUT,
                session=session,
            )
            return await service_for(context).sandbox.run(program)

        await context.report_progress(0, message="Running")
        fields = (await finished(run())).to_dict()
        # A figure's bytes are of no use to a model as text.
        figures, fields["figures"] = fields["figures"], []
        content: list[ContentBlock] = [
            TextContent(type="text", text=json.dumps(fields, ensure_ascii=False))
        ]
        content += [ImageContent(type="image", data=png, mime_type="image/png") for png in figures]
        return CallToolResult(content=content, structured_content=fields)
