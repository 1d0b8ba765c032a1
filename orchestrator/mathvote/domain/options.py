"""The options of a solve: the settings that one call may change.

An option is declared here and in `SolveOptions` of solver.proto. Its flag, variable, keyword, HTTP
and MCP schemas and row in docs/settings.md derive from this model: see `scripts/generate`.
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import pydantic
from pydantic import BeforeValidator, Field, InstanceOf
from pydantic_settings import NoDecode

from mathvote.domain.errors import BadInput
from mathvote.domain.protocols import Tool

# As a priority, a profile or a stronger model, it turns that off.
NONE = "none"


@dataclass(frozen=True)
class Flag:
    """How a setting is written on the command line, where its name and type do not tell.

    Attributes:
        metavar: Stands for the value in the help.
        name: The flag, if it is not the setting's name with dashes.
        repeatable: Each use of the flag adds an item, or a NAME=VALUE pair to a table.
        offered: False for a setting with no flag. A key has none, to stay out of process lists.
    """

    metavar: str | None = None
    name: str | None = None
    repeatable: bool = False
    offered: bool = True


NO_FLAG = Flag(offered=False)


def _names(value: object) -> object:
    if isinstance(value, str):
        return [name.strip().lower() for name in value.split(",") if name.strip()]
    return value


def _path_as_text(value: object) -> object:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


ProfileName = Annotated[str, BeforeValidator(_path_as_text)]
_Tools = Annotated[tuple[str | InstanceOf[Tool], ...], NoDecode, BeforeValidator(_names)]


class Described(pydantic.BaseModel, frozen=True, extra="forbid", use_attribute_docstrings=True):
    """A group of settings. The docstring under a field is its help, and may hold Markdown links."""


class Sampling(Described, frozen=True):
    """The options that go to the model."""

    model: Annotated[str | None, Flag("NAME")] = None
    """The endpoint's model, or the embedded model's folder or hub name."""
    temperature: float = Field(default=0.0, ge=0, le=2)
    """The sampling temperature."""
    max_tokens: int | None = Field(default=None, ge=1, lt=2**31)
    """The limit on each reply. Default: the endpoint's, or 512 embedded. A server's is 8,192, or
    1,024 embedded."""
    seed: int | None = Field(default=None, gt=-(2**62), lt=2**62)
    """The sampling seed, for models that take one."""


class Options(Sampling, frozen=True):
    """How one problem is to be solved."""

    tools: Annotated[_Tools, Flag("LIST")] = Field(default=("math", "code", "cot"), max_length=64)
    """The [tools](method.md) that vote."""
    priority: Annotated[str, Flag("TOOL|none")] = "code"
    """The tool that breaks a tie, or `none`."""
    shots: int = Field(default=5, ge=0, le=8)
    """Worked examples in each prompt."""
    strategy: Annotated[str, Flag("adaptive|paper")] = "adaptive"
    """How attempts are planned: `adaptive` or `paper`."""
    max_calls: int = Field(default=8, ge=1, le=64)
    """The adaptive strategy's budget of model calls for a problem."""
    min_agreement: int = Field(default=1, ge=1, le=64)
    """Give no answer unless this many different tools support it."""
    profile: Annotated[ProfileName | None, Flag("FILE|none")] = None
    """The file that weighs the vote and gives the [confidence](confidence.md), or `none`.
    Default: the built-in one, for the default model."""
    target_confidence: float = Field(default=0.9, ge=0, le=1)
    """Stop spending calls at this confidence."""
    min_confidence: float = Field(default=0.0, ge=0, le=1)
    """Give no answer below this confidence."""
    escalate_to: Annotated[str | None, Flag("MODEL|none")] = None
    """A stronger model for problems that stay unsure, or `none`. Default: `thinking` with the
    built-in profile."""
    explain: bool = False
    """Add [steps for a pupil](checking.md#the-explanation)."""

    def with_options(self, changes: Mapping[str, Any]) -> "Options":
        """These options with `changes` made. Raises BadInput if one is wrong."""
        values = {name: getattr(self, name) for name in Options.model_fields}
        try:
            return Options(**values | dict(changes))
        except pydantic.ValidationError as error:
            raise BadInput(explain_refusal(error)) from None


def explain_refusal(error: pydantic.ValidationError) -> str:
    """Why a setting was refused. It leaves the value out, which could be a key."""
    first = error.errors()[0]
    message = first["msg"].removeprefix("Value error, ").replace("Input should", "it must")
    if not first["loc"]:
        return message
    if first["loc"][0] == "tools":
        return "the setting tools is wrong: give names, or objects with `name` and `attempt`"
    name = ".".join(map(str, first["loc"]))
    if first["type"] == "extra_forbidden":
        return f"there is no setting {name!r}"
    if first["type"] == "path_not_file":
        message = f"there is no file {first['input']}"
    return f"the setting {name} is wrong: {message}"
