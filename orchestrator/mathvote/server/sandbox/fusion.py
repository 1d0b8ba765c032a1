"""`POST /run_code`, for Python."""

import re
from typing import Any

import pydantic
from fastapi import APIRouter, Request, Response

from mathvote.domain.errors import BadInput, MathvoteError
from mathvote.domain.program import Program, Run
from mathvote.gateway.gateway import Gateway
from mathvote.server.http.refusals import Json, Shape

_MOST_SECONDS, _MOST_MIB = 86_400, 2**20
_EXIT_STATUS = re.compile(r"SystemExit: (-?\d{1,9})\b")


class RunCodeRequest(pydantic.BaseModel, allow_inf_nan=False):
    """Limits above the operator's are lowered to them. Other fields are ignored."""

    code: str
    language: str
    stdin: str | None = None
    run_timeout: float = 10
    memory_limit_MB: int = -1
    files: dict[str, str | None] | None = None
    fetch_files: list[str] | None = None

    def program(self) -> Program:
        if self.language != "python":
            raise BadInput("this sandbox runs only the language 'python'")
        if self.files or self.fetch_files:
            raise BadInput("this sandbox has no files, so leave out `files` and `fetch_files`")
        memory = self.memory_limit_MB if 0 < self.memory_limit_MB < _MOST_MIB else _MOST_MIB
        return Program(self.code, self.stdin or "", min(self.run_timeout, _MOST_SECONDS), memory)


def _shape(error: MathvoteError, status: int, request_id: str) -> tuple[int, dict[str, Any]]:
    """verl tries again only after a 504."""
    is_passing = error.reason in ("SERVER_BUSY", "EXECUTOR_UNAVAILABLE") and error.retry_after
    body = _response("SandboxError", str(error), None) | {"reason": error.reason}
    return 504 if is_passing else status, body


SHAPES: dict[str, Shape] = {"/run_code": _shape}


def fusion_routes(gateway: Gateway) -> APIRouter:
    router = APIRouter()

    @router.post("/run_code")
    async def run_code(body: RunCodeRequest, request: Request) -> Response:
        """Runs a Python program, in the protocol of SandboxFusion."""
        run = await gateway.run(request.state.record, body.program)
        result = _run_result(run)
        message = "the output was cut at 64 KiB" if run.stdout_truncated else ""
        return Json(
            _response("Success" if result["return_code"] == 0 else "Failed", message, result)
        )

    return router


def _response(status: str, message: str, result: dict[str, Any] | None) -> dict[str, Any]:
    return {
        "status": status,
        "message": message,
        "compile_result": None,
        "run_result": result,
        "executor_pod_name": None,
        "files": {},
    }


def _run_result(run: Run) -> dict[str, Any]:
    """As a process would have ended: an exception is a last line of errors, and the status 1."""
    exited = _EXIT_STATUS.match(run.error or "")
    is_late = run.status == "time_limit"
    return {
        "status": "TimeLimitExceeded" if is_late else "Finished",
        "execution_time": run.seconds,
        "cpu_time": run.cpu_seconds,
        "return_code": None
        if is_late
        else int(exited[1]) % 256
        if exited
        else int(bool(run.error)),
        "stdout": run.stdout,
        "stderr": run.stderr + (f"{run.error}\n" if run.error and not (exited or is_late) else ""),
    }
