"""Server-sent events."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from typing import Any

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from mathvote.domain.errors import MathvoteError
from mathvote.server.http.refusals import Shape, plain_shape
from mathvote.system.tasks import cancel_all

# Sends one event: its name, which may be empty, and its data, as JSON unless it is text.
Emit = Callable[[str, Any], Awaitable[None]]

_HEADERS = [(b"content-type", b"text/event-stream"), (b"x-accel-buffering", b"no")]
# Proxies drop a connection that is silent for long.
_QUIET_SECONDS = 10


class EventStream(Response):
    """The response begins with its first event, so a refusal before that keeps its own status."""

    def __init__(self, work: Callable[[Emit], Awaitable[None]], shape: Shape = plain_shape) -> None:
        super().__init__()
        self._work, self._shape, self._begun = work, shape, False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def write(text: str) -> None:
            if not self._begun:
                self._begun = True
                await send({"type": "http.response.start", "status": 200, "headers": _HEADERS})
            await send(
                {"type": "http.response.body", "body": text.encode(), "more_body": bool(text)}
            )

        async def emit(name: str, data: Any) -> None:
            heading = f"event: {name}\n" if name else ""
            await write(f"{heading}data: {data if isinstance(data, str) else json.dumps(data)}\n\n")

        async def keep_alive() -> None:
            while True:
                await asyncio.sleep(_QUIET_SECONDS)
                await write(":\n\n")

        keeping = asyncio.create_task(keep_alive())
        try:
            await self._work(emit)
        except MathvoteError as error:
            if not self._begun:
                raise
            _, body = self._shape(error, 500, scope["state"]["record"].request_id)
            await emit("error" if self._shape is plain_shape else "", body)
        finally:
            await cancel_all([keeping])
        await write("")
