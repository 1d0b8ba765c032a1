"""MCP, over standard input and over HTTP."""

import asyncio
import sys

import mcp
import pytest

from tests.server.protocols import Mcp


@pytest.mark.parametrize("over", ["stdio", "http"])
def test_mcp_tools_are_typed_and_report_progress(server, flags, over):
    command = mcp.StdioServerParameters(
        command=sys.executable, args=["-m", "mathvote", "mcp", *flags]
    )
    progress = []

    async def note(done, total, message):
        progress.append(message)

    async def scenario():
        async with mcp.Client(command) if over == "stdio" else Mcp(server).client() as client:
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            assert list(tools["check"].input_schema["properties"]) == [
                "question",
                "answer",
                "working",
                "hint",
                "options",
            ]
            assert "confidence" in tools["solve"].output_schema["properties"]
            return (
                await client.call_tool("solve", {"question": "20 and 22"}, progress_callback=note),
                await client.call_tool("check", {"question": "20 and 22", "answer": 41}),
                await client.call_tool("run_python", {"code": "result = input()", "stdin": "hi"}),
            )

    solved, checked, ran = (each.structured_content for each in asyncio.run(scenario()))
    assert (solved["answer"], checked["verdict"], ran["value"]) == ("42", "disputed", "hi")
    assert sorted(progress) == ["Solving", "code: 42", "cot: 42"]
