"""Responses that are streams of server-sent events, which FastAPI encodes."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from typing import Any

from fastapi.sse import KEEPALIVE_COMMENT, EventSourceResponse, format_sse_event
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from mathvote.domain.errors import MathvoteError
from mathvote.server.http.refusals import Shape, plain_shape
from mathvote.system.tasks import cancel_all

# Sends one event: its name, which may be empty, and its data, as JSON unless it is text.
Emit = Callable[[str, Any], Awaitable[None]]

_HEADERS = [
    (b"content-type", EventSourceResponse.media_type.encode()),
    (b"x-accel-buffering", b"no"),
]
# Proxies drop a connection that is silent for long.
_QUIET_SECONDS = 10


class EventStream(Response):
    """A response with the events that `work` emits, and then any error that it raises.

    It begins with its first event, so a refusal before that keeps its own status. `on_error` gives
    the name and data of the event for a later one. By default, its data has the route's `shape`.
    """

    def __init__(
        self,
        work: Callable[[Emit], Awaitable[None]],
        shape: Shape = plain_shape,
        *,
        on_error: Callable[[MathvoteError], tuple[str, Any]] | None = None,
    ) -> None:
        super().__init__()
        self._work, self._shape, self._on_error = work, shape, on_error

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        has_begun = False

        async def write(content: bytes) -> None:
            nonlocal has_begun
            if not has_begun:
                has_begun = True
                await send({"type": "http.response.start", "status": 200, "headers": _HEADERS})
            await send({"type": "http.response.body", "body": content, "more_body": bool(content)})

        async def emit(name: str, data: Any) -> None:
            text = data if isinstance(data, str) else json.dumps(data)
            async with one_writer:
                await write(format_sse_event(data_str=text, event=name or None))

        async def keep_alive() -> None:
            while True:
                await asyncio.sleep(_QUIET_SECONDS)
                async with one_writer:
                    await write(KEEPALIVE_COMMENT)

        one_writer = asyncio.Lock()  # A large event is sent in pieces.
        keeping = asyncio.create_task(keep_alive())
        try:
            await self._work(emit)
        except MathvoteError as error:
            if not has_begun:
                raise
            await emit(*self._error_event(error, scope["state"]["record"].request_id))
        finally:
            await cancel_all([keeping])
        await write(b"")

    def _error_event(self, error: MathvoteError, request_id: str) -> tuple[str, Any]:
        if self._on_error:
            return self._on_error(error)
        _, body = self._shape(error, 500, request_id)
        return "error" if self._shape is plain_shape else "", body
