"""`POST /v1/chat/completions`, `POST /v1/responses` and `GET /v1/models`."""

import time
from functools import partial
from typing import Any

from fastapi import APIRouter, Request, Response

from mathvote.gateway.gateway import Gateway
from mathvote.server.http.events import EventStream
from mathvote.server.http.policy import Policy
from mathvote.server.http.refusals import Json
from mathvote.server.openai.chat import ChatRequest, complete_chat, stream_chat
from mathvote.server.openai.errors import error_shape
from mathvote.server.openai.replying import DEFAULT_MODEL
from mathvote.server.openai.responses import ResponsesRequest, ResponseStream, create_response

POLICIES = {
    "/v1/chat/completions": Policy(shape=error_shape, solves=True),
    "/v1/responses": Policy(shape=error_shape, solves=True),
    "/v1/responses/*": Policy(shape=error_shape),
    "/v1/models": Policy(shape=error_shape),
}


def openai_routes(gateway: Gateway) -> APIRouter:
    """The routes by which OpenAI's clients use the vote as a model."""
    router, started = APIRouter(prefix="/v1"), int(time.time())

    @router.get("/models")
    async def models() -> dict[str, Any]:
        """`mathvote` is the server's own choice. Any name that is not listed means the same."""
        about = {"object": "model", "created": started, "owned_by": "mathvote"}
        names = dict.fromkeys([DEFAULT_MODEL, *gateway.models])
        return {"object": "list", "data": [{"id": name, **about} for name in names]}

    @router.post("/chat/completions")
    async def chat_completions(body: ChatRequest, request: Request) -> Response:
        """Solves the last user message, in the protocol of OpenAI's chat completions."""
        record = request.state.record
        if body.stream:
            return EventStream(partial(stream_chat, gateway, record, body), error_shape)
        return Json(await complete_chat(gateway, record, body))

    @router.post("/responses")
    async def responses(body: ResponsesRequest, request: Request) -> Response:
        """Solves the last user message, in the protocol of OpenAI's Responses."""
        record = request.state.record
        if body.stream:
            stream = ResponseStream(gateway, record, body)
            return EventStream(stream.emit_all, on_error=stream.failure)
        return Json(await create_response(gateway, record, body))

    return router
