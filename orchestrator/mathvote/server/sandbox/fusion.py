"""SandboxFusion's protocol, `POST /run_code`, for Python."""

from typing import Annotated, Any

import pydantic
from fastapi import APIRouter, Request, Response

from mathvote.domain.errors import BadInput, MathvoteError
from mathvote.domain.program import MAX_MEMORY_MIB, MAX_SECONDS, Program, Run
from mathvote.gateway.gateway import Gateway
from mathvote.gateway.sandbox import TenantSandbox
from mathvote.server.http.large_json import LargeJsonRoute
from mathvote.server.http.policy import Policies, Policy
from mathvote.server.http.refusals import Json
from mathvote.server.sandbox.schemas import FetchFiles, decode_files

# For a caller that sets no limit.
_GENEROUS_MIB = 1024


class RunCodeRequest(pydantic.BaseModel, allow_inf_nan=False):
    """A program to run. A limit that is lowered is named in `message`. Other fields are ignored."""

    code: str
    language: str
    stdin: str | None = None
    run_timeout: float = 10
    memory_limit_MB: int = -1
    files: Annotated[dict[str, str | None], pydantic.Field(fail_fast=True)] | None = None
    fetch_files: FetchFiles = None

    def program(self) -> Program:
        if self.language != "python":
            raise BadInput("this sandbox runs only the language 'python'")
        return Program(
            self.code,
            self.stdin or "",
            min(self.run_timeout, MAX_SECONDS),
            min(self.memory_limit_MB, MAX_MEMORY_MIB)
            if self.memory_limit_MB > 0
            else _GENEROUS_MIB,
            files=decode_files(self.files),
            fetch_files=self.fetch_files or (),
            ignores_result=True,
        )


def _shape(error: MathvoteError, status: int, request_id: str) -> tuple[int, dict[str, Any]]:
    """A refusal in this protocol. verl tries again only after a 504."""
    is_passing = error.reason in ("SERVER_BUSY", "EXECUTOR_UNAVAILABLE") and error.retry_after
    body = _response("SandboxError", str(error), None, {}) | {"reason": error.reason}
    return 504 if is_passing else status, body


POLICIES: Policies = {"/run_code": Policy(takes_programs=True, shape=_shape)}


def fusion_routes(gateway: Gateway) -> APIRouter:
    """The route that SandboxFusion's client and verl call."""
    router = APIRouter(route_class=LargeJsonRoute)

    @router.post("/run_code")
    async def run_code(body: RunCodeRequest, request: Request) -> Response:
        """Runs a Python program, in the protocol of SandboxFusion."""
        run = await TenantSandbox(gateway, request.state.record).run(body.program)
        status, files = "Success" if run.succeeded else "Failed", run.to_dict()["files"]
        return Json(_response(status, "; ".join(run.notices), _run_result(run), files))

    return router


def _response(
    status: str, message: str, result: dict[str, Any] | None, files: dict[str, str]
) -> dict[str, Any]:
    return {
        "status": status,
        "message": message,
        "compile_result": None,
        "run_result": result,
        "executor_pod_name": None,
        "files": files,
    }


def _run_result(run: Run) -> dict[str, Any]:
    """The protocol has no field for cut output, so that fails, and standard error says why."""
    status, causes = "Finished", []
    if run.status == "time_limit":
        status = "TimeLimitExceeded"
    elif run.stdout_truncated:
        status, causes = "Error", list(run.notices)
    elif run.error and (run.status == "memory_limit" or not run.exception):
        causes = [run.error]
    return {
        "status": status,
        "execution_time": run.seconds,
        "cpu_time": run.cpu_seconds,
        "return_code": (run.return_code or 1) if status == "Error" else run.return_code,
        "stdout": run.stdout,
        "stderr": run.stderr + "".join(f"mathvote: {cause}\n" for cause in causes),
    }
