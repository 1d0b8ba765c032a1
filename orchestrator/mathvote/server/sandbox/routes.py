"""The HTTP routes that run a caller's program, in our own JSON and in other sandboxes'."""

from dataclasses import asdict
from functools import partial

from fastapi import APIRouter, Request, Response

from mathvote.domain.program import Program
from mathvote.gateway.gateway import Gateway
from mathvote.server.http.refusals import Json
from mathvote.server.sandbox import fusion, schemas
from mathvote.server.schemas import Error

SHAPES = fusion.SHAPES


def sandbox_routes(gateway: Gateway) -> APIRouter:
    router = APIRouter()
    router.include_router(fusion.fusion_routes(gateway))
    refusal = {"model": Error}

    @router.post("/v1/run", response_model=schemas.Run, responses={"4XX": refusal, "5XX": refusal})
    async def run(body: schemas.RunRequest, request: Request) -> Response:
        """Runs a Python program in the sandbox, if the operator has granted that."""
        submit = partial(Program, body.code, body.stdin or "", body.timeout, body.memory)
        return Json(asdict(await gateway.run(request.state.record, submit)))

    return router
