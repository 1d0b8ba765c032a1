"""Reads a user's own instructions and worked examples. docs/method.md describes the file."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import pydantic

from mathvote.domain.documents import read_toml, validate
from mathvote.tools.prompts import BUILT_IN, Example, Prompts

_Text = Annotated[str, pydantic.StringConstraints(strip_whitespace=True, min_length=1)]


class _Example(pydantic.BaseModel, extra="forbid"):
    question: _Text
    math: _Text = ""
    code: _Text = ""
    cot: _Text = ""

    @pydantic.model_validator(mode="after")
    def _check_has_reply(self) -> "_Example":
        if not (self.math or self.code or self.cot):
            raise ValueError("give the reply of at least one of math, code and cot")
        return self


class _File(pydantic.BaseModel, extra="forbid"):
    instructions: dict[Literal["math", "code", "cot"], _Text] = {}
    examples: list[_Example] = []


def read_prompts(path: Path) -> Prompts:
    """What the file leaves out stays as it is built in."""
    file = validate(_File, read_toml(path, "prompts file"), path)
    given = file.instructions
    examples = [Example(**each.model_dump()) for each in file.examples]
    replaced = {
        tool: "" for tool in ("math", "code", "cot") if any(getattr(e, tool) for e in examples)
    }
    replaced |= {"math_steps": ""} if "math" in replaced else {}
    return Prompts(
        math=given.get("math", BUILT_IN.math),
        math_steps=given.get("math", BUILT_IN.math if "math" in replaced else BUILT_IN.math_steps),
        code=given.get("code", BUILT_IN.code),
        cot=given.get("cot", BUILT_IN.cot),
        examples=(*examples, *(replace(each, **replaced) for each in BUILT_IN.examples)),
    )
