"""Solve, check and grade, as plain JSON."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from fastapi import APIRouter, Request, Response

from mathvote.checking.check import Submission
from mathvote.domain.results import Attempt, Check, Grade, Solution
from mathvote.gateway.gateway import Gateway, OnAttempt
from mathvote.server import schemas
from mathvote.server.http.events import Emit, EventStream
from mathvote.server.http.refusals import Json

_STREAMS: dict[int | str, dict[str, Any]] = {
    200: {
        "description": "With `Accept: text/event-stream`, an `attempt` event as each ends, and "
        "then one `solution`, `check` or `error` event.",
        "content": {"text/event-stream": {"schema": {"type": "string"}}},
    }
}


def json_routes(gateway: Gateway) -> APIRouter:
    refusal = {"model": schemas.Error}
    router = APIRouter(prefix="/v1", responses={"4XX": refusal, "5XX": refusal})

    @router.post("/solve", response_model=Solution, responses=_STREAMS)
    async def solve(body: schemas.SolveRequest, request: Request) -> Response:
        """Solves one problem. A vote without an answer is a normal response."""
        work = partial(gateway.solve, request.state.record, body.question, body.options.chosen())
        return await _respond(request, "solution", work)

    @router.post("/check", response_model=Check, responses=_STREAMS)
    async def check(body: schemas.CheckRequest, request: Request) -> Response:
        """Judges an answer. The problem is solved without sight of the answer or the working."""
        submit = partial(Submission.read, body.question, body.answer, body.working, body.hint)
        work = partial(gateway.check, request.state.record, submit, body.options.chosen())
        return await _respond(request, "check", work)

    @router.post("/grade", response_model=Grade)
    async def grade(body: schemas.GradeRequest, request: Request) -> Response:
        """Marks an answer against a key. No model is called."""
        return Json((await gateway.grade(request.state.record, *body.texts())).to_dict())

    @router.get("/quota")
    async def quota(request: Request) -> dict[str, Any]:
        """What is left of the caller's limits. It uses up none of them."""
        return await gateway.quota(request.state.record)

    return router


async def _respond(
    request: Request, name: str, work: Callable[[OnAttempt | None], Awaitable[Solution | Check]]
) -> Response:
    async def stream(emit: Emit) -> None:
        async def on_attempt(attempt: Attempt) -> None:
            await emit("attempt", attempt.to_dict())

        await emit(name, (await work(on_attempt)).to_dict())

    if "text/event-stream" in request.headers.get("accept", ""):
        return EventStream(stream)
    return Json((await work(None)).to_dict())
