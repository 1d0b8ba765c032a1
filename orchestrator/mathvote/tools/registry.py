"""Finds a tool by name: the caller's own, a built-in one, or one that a package offers."""

import functools
from dataclasses import dataclass
from importlib import metadata

from mathvote.domain.errors import BadInput
from mathvote.domain.protocols import Tool
from mathvote.tools.code import CodeTool
from mathvote.tools.cot import CotTool
from mathvote.tools.math import MathTool
from mathvote.tools.prompts import BUILT_IN, Prompts

_GROUP = "mathvote.tools"
_BUILT_IN = {kind.name: kind for kind in (MathTool, CodeTool, CotTool)}


@dataclass(frozen=True)
class Toolbox:
    """`own` are the tools that the caller passed as objects."""

    prompts: Prompts = BUILT_IN
    own: tuple[Tool, ...] = ()

    def find(self, name: str) -> Tool:
        """Another package's code is loaded only once its tool is asked for."""
        for tool in self.own:
            if tool.name == name:
                return tool
        return _BUILT_IN[name](self.prompts) if name in _BUILT_IN else _load(name)


@functools.cache
def _load(name: str) -> Tool:
    offered = metadata.entry_points(group=_GROUP)
    if name not in offered.names:
        choices = ", ".join([*_BUILT_IN, *sorted(offered.names)])
        raise BadInput(f"there is no tool {name[:40]!r}. Choose from {choices}")
    try:
        tool: Tool = offered[name].load()()
    except Exception as error:
        raise BadInput(f"the tool {name} ({offered[name].value}) did not load: {error!r}") from None
    return tool
