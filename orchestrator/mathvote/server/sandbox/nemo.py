"""The protocol of NeMo-Skills' sandbox: `POST /execute`, with state by `X-Session-ID`.

Its client keeps the programs that it has sent. When a reply has `new_session_created`, it sends
them again, so a lost session is started anew and flagged, and not refused.
"""

import hashlib
from functools import partial
from typing import Annotated, Any

import pydantic
from fastapi import APIRouter, Header, Request, Response

from mathvote.domain.errors import BadInput, MathvoteError
from mathvote.domain.program import MAX_INPUT, MAX_SECONDS, Program, Run
from mathvote.gateway.gateway import Gateway
from mathvote.gateway.sandbox import TenantSandbox
from mathvote.server.http.large_json import LargeJsonRoute
from mathvote.server.http.policy import Policies, Policy
from mathvote.server.http.refusals import Json

_CUT = "<output cut>"
_BYTES_IN_A_CHARACTER = 4
# Output that passes the caller's limit by less than this is cut here, with the mark alone.
_SPARE = 2**20


class ExecuteRequest(pydantic.BaseModel, allow_inf_nan=False):
    """A program to run. With `ipython` its last expression is shown. Other fields are ignored."""

    generated_code: str
    std_input: str | None = None
    timeout: float = 10
    language: str = "ipython"
    max_output_characters: int = pydantic.Field(default=1000, ge=0)

    def program(self, session: str | None) -> Program:
        if self.language not in ("ipython", "python", "python3"):
            raise BadInput("this sandbox runs only the languages 'ipython', 'python' and 'python3'")
        is_notebook = self.language == "ipython"
        return Program(
            self.generated_code,
            self.std_input or "",
            min(self.timeout, MAX_SECONDS),
            output_limit=min(
                _BYTES_IN_A_CHARACTER * self.max_output_characters + _SPARE, MAX_INPUT
            ),
            session=_session_name(session) if session and is_notebook else None,
            creates_session=True,
            ignores_result=True,
            shows_last_expression=is_notebook,
        )


def _shape(error: MathvoteError, status: int, request_id: str) -> tuple[int, dict[str, Any]]:
    """A refusal in this protocol. The client reads the body whatever the status is."""
    return status, {"process_status": "error", "stdout": "", "stderr": f"{error}\n"}


POLICIES: Policies = {
    "/execute": Policy(takes_programs=True, shape=_shape),
    "/health": Policy(is_public=True),
}


def nemo_routes(gateway: Gateway) -> APIRouter:
    """The routes that NeMo-Skills' sandbox client calls."""
    router = APIRouter(route_class=LargeJsonRoute)

    @router.post("/execute")
    async def execute(
        body: ExecuteRequest,
        request: Request,
        x_session_id: Annotated[str | None, Header()] = None,
    ) -> Response:
        """Runs a Python program, in the protocol of NeMo-Skills."""
        sandbox = TenantSandbox(gateway, request.state.record)
        return Json(_reply(await sandbox.run(partial(body.program, x_session_id)), body))

    @router.delete("/sessions/{session}")
    async def delete_session(session: str, request: Request) -> Response:
        """Ends the session that had this `X-Session-ID`."""
        if await TenantSandbox(gateway, request.state.record).end_session(_session_name(session)):
            return Json({"message": "the session has ended"})
        return Json({"error": "there is no such session"}, 404)

    @router.get("/health")
    async def health() -> Response:
        """Answers once the server is up. NeMo-Skills' client waits for that."""
        return Json({"status": "healthy"})

    return router


def _session_name(session_id: str) -> str:
    """A caller may choose any text, even "new"."""
    return hashlib.sha256(session_id.encode(errors="replace")).hexdigest()


def _reply(run: Run, request: ExecuteRequest) -> dict[str, Any]:
    most, is_notebook = request.max_output_characters, request.language == "ipython"
    # The mark is this protocol's way to tell of a cut, but only of one at the caller's own limit.
    is_cut_short = run.stdout_truncated and len(run.stdout) <= most
    has_passed_a_limit = run.status == "memory_limit" or (run.return_code or 0) < 0 or is_cut_short
    remarks = list(run.notices)
    if run.status == "time_limit":
        status, remarks = "timeout", [*remarks, f"Execution timed out: {run.error}"]
    elif has_passed_a_limit or (is_notebook and run.return_code):
        status = "error"
        remarks += [run.error] if run.error and has_passed_a_limit else []
    else:  # As on NeMo-Skills' own server, a script that fails by itself has still completed.
        status = "completed"
    reply: dict[str, Any] = {
        "process_status": status,
        "stdout": run.stdout[:most] + _CUT * (run.stdout_truncated or len(run.stdout) > most),
        "stderr": run.stderr[:most] + _CUT * (len(run.stderr) > most),
    }
    reply["stderr"] += "".join(f"{remark}\n" for remark in remarks)
    return reply | {"new_session_created": run.new_session} if is_notebook else reply
