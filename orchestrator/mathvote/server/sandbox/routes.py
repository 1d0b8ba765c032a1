"""The HTTP routes that run a caller's program, in our own JSON and in other sandboxes'."""

from typing import Any

from fastapi import APIRouter, Request, Response

from mathvote.domain.program import Run
from mathvote.gateway.gateway import Gateway
from mathvote.gateway.sandbox import TenantSandbox
from mathvote.server.http.large_json import LargeJsonRoute
from mathvote.server.http.policy import Policies, Policy
from mathvote.server.http.refusals import Json
from mathvote.server.sandbox import fusion, nemo, schemas
from mathvote.server.schemas import Error

POLICIES: Policies = {
    "/v1/run": Policy(takes_programs=True),
    "/v1/run_many": Policy(takes_programs=True),
    **fusion.POLICIES,
    **nemo.POLICIES,
}
_REFUSALS: dict[int | str, dict[str, Any]] = {"4XX": {"model": Error}, "5XX": {"model": Error}}


def sandbox_routes(gateway: Gateway) -> APIRouter:
    """The routes of all three protocols."""
    router = APIRouter(route_class=LargeJsonRoute)
    router.include_router(fusion.fusion_routes(gateway))
    router.include_router(nemo.nemo_routes(gateway))

    @router.post("/v1/run", response_model=Run, responses=_REFUSALS)
    async def run(body: schemas.RunRequest, request: Request) -> Response:
        """Runs a Python program in the sandbox, if the operator has granted that."""
        ended = await TenantSandbox(gateway, request.state.record).run(body.program)
        return Json(ended.to_dict())

    @router.post("/v1/run_many", response_model=schemas.Runs, responses=_REFUSALS)
    async def run_many(body: schemas.RunManyRequest, request: Request) -> Response:
        """Runs one program on each of many inputs, each time in a fresh process."""
        runs = await TenantSandbox(gateway, request.state.record).run_many(body.batch)
        return Json({"runs": [each.to_dict() for each in runs]})

    @router.delete(
        "/v1/sessions/{session}", response_model=schemas.EndedSession, responses=_REFUSALS
    )
    async def end_session(session: str, request: Request) -> Response:
        """Ends a sandbox session, and frees what it holds."""
        existed = await TenantSandbox(gateway, request.state.record).end_session(session)
        return Json({"existed": existed})

    return router
