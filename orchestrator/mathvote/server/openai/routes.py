"""`POST /v1/chat/completions` and `GET /v1/models`."""

import time
from typing import Any

from fastapi import APIRouter, Request, Response

from mathvote.domain.results import Attempt, Solution
from mathvote.gateway.gateway import Gateway
from mathvote.gateway.record import Record
from mathvote.server.http.events import Emit, EventStream
from mathvote.server.http.refusals import Json, Shape
from mathvote.server.openai.chat import ChatRequest, Wording
from mathvote.server.openai.errors import error_shape

_DEFAULT_MODEL = "mathvote"


SHAPES: dict[str, Shape] = {"/v1/chat/completions": error_shape, "/v1/models": error_shape}


def openai_routes(gateway: Gateway) -> APIRouter:
    router, started = APIRouter(prefix="/v1"), int(time.time())

    @router.get("/models")
    async def models() -> dict[str, Any]:
        """`mathvote` is the server's own choice. Any name that is not listed means the same."""
        about = {"object": "model", "created": started, "owned_by": "mathvote"}
        names = dict.fromkeys([_DEFAULT_MODEL, *gateway.models])
        return {"object": "list", "data": [{"id": name, **about} for name in names]}

    @router.post("/chat/completions")
    async def chat_completions(body: ChatRequest, request: Request) -> Response:
        """Solves the last user message, in the protocol of OpenAI's chat completions."""
        async with gateway.screening(request.state.record, "solve"):
            chat = _Chat(gateway, request.state.record, body)
        return EventStream(chat.stream, error_shape) if body.stream else Json(await chat.complete())

    return router


class _Chat:
    def __init__(self, gateway: Gateway, record: Record, request: ChatRequest) -> None:
        self._gateway, self._record, self._request = gateway, record, request
        self._question, self._wording = request.question(), Wording(request)
        self._choices: dict[str, object] = {} if request.seed is None else {"seed": request.seed}
        self._choices |= {"model": request.model} if request.model in gateway.models else {}
        self._choices |= request.mathvote.chosen()
        self._heading = {
            "id": f"chatcmpl-{record.request_id}",
            "object": "chat.completion.chunk" if request.stream else "chat.completion",
            "created": int(time.time()),
            "model": request.model,
        }

    async def complete(self) -> dict[str, Any]:
        solution = await self._gateway.solve(self._record, self._question, self._choices)
        content = "".join(map(self._wording.work, solution.attempts)) + self._wording.closing(
            solution
        )
        message = {"role": "assistant", "content": content, "refusal": None}
        whole = self._with_choice("stop", message=message)
        return whole | {"usage": _usage(solution), "solution": solution.to_dict()}

    async def stream(self, emit: Emit) -> None:
        role = {"role": "assistant"}

        async def say(content: str) -> None:
            nonlocal role
            await emit("", self._with_choice(None, delta=role | {"content": content}))
            role = {}

        async def on_attempt(attempt: Attempt) -> None:
            # An outage that leaves no answer should end in an error status, if it still can.
            if attempt.value or not role:
                await say(self._wording.work(attempt))

        solution = await self._gateway.solve(
            self._record, self._question, self._choices, on_attempt
        )
        await say(self._wording.closing(solution))
        await emit("", self._with_choice("stop", delta={}) | {"solution": solution.to_dict()})
        if (self._request.stream_options or {}).get("include_usage"):
            await emit("", self._heading | {"choices": [], "usage": _usage(solution)})
        await emit("", "[DONE]")

    def _with_choice(self, finish: str | None, **content: object) -> dict[str, Any]:
        choice = {"index": 0, **content, "logprobs": None, "finish_reason": finish}
        return self._heading | {"choices": [choice]}


def _usage(solution: Solution) -> dict[str, int]:
    """Of every call behind the vote, as it counts against the quota."""
    usage = solution.usage
    return {
        "prompt_tokens": usage.prompt_tokens,
        "completion_tokens": usage.completion_tokens,
        "total_tokens": usage.tokens,
    }
