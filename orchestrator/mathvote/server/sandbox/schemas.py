"""The JSON of the requests that run programs."""

import base64
from collections.abc import Mapping
from typing import Annotated

import pydantic
from pydantic import Field

from mathvote.domain.errors import BadInput
from mathvote.domain.program import Batch, Program, Run
from mathvote.server.schemas import RequestBody

Code = Annotated[str, Field(description="Python source. It may print, and set `result`.")]
Stdin = Annotated[str | None, Field(description="The program's standard input.")]
Timeout = Annotated[float | None, Field(description="In seconds. Default: 5.")]
Files = Annotated[
    Annotated[dict[str, str], pydantic.Field(fail_fast=True)] | None,
    Field(description="Files for its working folder: by relative name, the content in base64."),
]
FetchFiles = Annotated[
    Annotated[list[str], Field(fail_fast=True)] | None,
    Field(description="The names of the files to bring back from that folder."),
]
Session = Annotated[
    str | None,
    Field(
        description='"new" starts a session, which keeps variables and files between programs. '
        "The `session` of a run continues it."
    ),
]


def decode_files(files: Mapping[str, str | None] | None) -> dict[str, bytes]:
    """The content of each file that has any. Raises BadInput if it is not base64."""
    try:
        return {
            name: base64.b64decode(content.replace("\n", ""), validate=True)
            for name, content in (files or {}).items()
            if content is not None
        }
    except ValueError:
        raise BadInput("the content of each of `files` must be in base64") from None


class _ProgramRequest(RequestBody):
    code: Code
    timeout: Timeout = None
    memory: int | None = Field(default=None, description="In MiB. Default: 256.")
    files: Files = None
    fetch_files: FetchFiles = None
    output_limit: int | None = Field(
        default=None, description="The most bytes of standard output. Default: 17 MiB."
    )

    def _program(self, stdin: str | None = None, session: str | None = None) -> Program:
        return Program(
            self.code,
            stdin or "",
            self.timeout,
            self.memory,
            files=decode_files(self.files),
            fetch_files=self.fetch_files or (),
            output_limit=self.output_limit,
            session=session,
        )


class RunRequest(_ProgramRequest):
    """A program to run."""

    stdin: Stdin = None
    session: Session = None

    def program(self) -> Program:
        return self._program(self.stdin, self.session)


class RunManyRequest(_ProgramRequest):
    """One program, and the inputs to run it on. The limits are those of each run."""

    inputs: list[str] = Field(
        fail_fast=True, description="The standard input of each run: at most 1,000."
    )
    stop_at_failure: bool = Field(
        default=False,
        description="Stop at the first run whose exit status is not 0, or whose output was cut.",
    )

    def batch(self) -> Batch:
        return Batch(self._program(), self.inputs, self.stop_at_failure)


class Runs(pydantic.BaseModel):
    """How each run ended, in the order of the inputs."""

    runs: list[Run]


class EndedSession(pydantic.BaseModel):
    """The session is gone."""

    existed: bool
