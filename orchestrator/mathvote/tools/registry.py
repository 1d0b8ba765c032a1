"""Finds a tool by name: a built-in one, or one that a package offers as an entry point."""

import functools
from importlib import metadata

from mathvote.domain.errors import BadInput
from mathvote.domain.protocols import Tool
from mathvote.tools.code import CodeTool
from mathvote.tools.cot import CotTool
from mathvote.tools.math import MathTool

_GROUP = "mathvote.tools"
_BUILT_IN: dict[str, Tool] = {tool.name: tool for tool in (MathTool(), CodeTool(), CotTool())}


@functools.cache
def find_tool(name: str) -> Tool:
    """Another package's code is loaded only once its tool is asked for."""
    if name in _BUILT_IN:
        return _BUILT_IN[name]
    offered = metadata.entry_points(group=_GROUP)
    if name not in offered.names:
        choices = ", ".join([*_BUILT_IN, *sorted(offered.names)])
        raise BadInput(f"there is no tool {name[:40]!r}. Choose from {choices}")
    try:
        tool: Tool = offered[name].load()()
    except Exception as error:
        raise BadInput(f"the tool {name} ({offered[name].value}) did not load: {error!r}") from None
    return tool
