"""The JSON of a program and of its run."""

from typing import Annotated

import pydantic
from pydantic import Field

from mathvote.server.schemas import RequestBody

Code = Annotated[str, Field(description="Python source. It may print, and set `result`.")]
Stdin = Annotated[str | None, Field(description="The program's standard input.")]


class RunRequest(RequestBody):
    code: Code
    stdin: Stdin = None
    timeout: float | None = Field(default=None, description="In seconds. Default: 5.")
    memory: int | None = Field(default=None, description="In MiB. Default: 256.")


class Run(pydantic.BaseModel):
    """How a program ended in the sandbox."""

    status: str = Field(description="ok, no_result, error, time_limit or memory_limit.")
    value: str | None = Field(description="The variable `result`, as text.")
    kind: str | None
    stdout: str
    stdout_truncated: bool
    stderr: str
    error: str | None
    seconds: float
    cpu_seconds: float
