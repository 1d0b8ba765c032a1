"""What every MCP tool shares."""

import asyncio
from collections.abc import Awaitable
from typing import Any, Generic, TypeVar

from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import RootModel

from mathvote.domain.errors import MathvoteError

_Result = TypeVar("_Result")

CallContext = Context[Any, Any]
HARMLESS = ToolAnnotations(read_only_hint=True, open_world_hint=False)


async def finished(work: Awaitable[_Result]) -> _Result:
    """The package cancels a tool at every wait, so the work has a task that is cancelled once."""
    task = asyncio.ensure_future(work)
    try:
        return await asyncio.shield(task)
    except MathvoteError as error:
        raise ToolError(f"{error} ({error.reason})") from None
    finally:
        task.cancel()


class Structured(RootModel[_Result], Generic[_Result]):
    """A result as a tool returns it, so that its JSON is the result's own."""
