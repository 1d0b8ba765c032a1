"""What every gRPC call passes first, whichever method it is for.

In order: whether the server has a place for it, its key, and its message within the limits on size,
time and memory. A call that is refused before the last step has not had its message read.
"""

import asyncio
import contextlib
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from contextvars import ContextVar
from functools import partial
from typing import Any
from urllib.parse import unquote

import grpc

from mathvote.domain.errors import MathvoteError
from mathvote.gateway.gateway import Gateway
from mathvote.gateway.memory import REQUEST_BYTES, Hold
from mathvote.gateway.record import Record, headers_of
from mathvote.gateway.refusals import server_busy
from mathvote.server.grpc.reading import USUAL_MESSAGE, Reader
from mathvote.server.grpc.refusals import Context, refuse, status_for

RECORD: ContextVar[Record] = ContextVar("record")

_SOLVER, _HEALTH = "/mathvote.v1.SolverService/", "/grpc.health.v1.Health/"
_SOLVING = {f"{_SOLVER}{name}" for name in ("Solve", "StreamSolve", "Check", "Grade")}
_BUSY = status_for(server_busy())
_STREAMS_AT_ONCE = 4


class Guard(grpc.aio.ServerInterceptor):
    """The interceptor around all services. It leaves each call's record in `RECORD`."""

    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._guarded: dict[str, Any] = {}
        self._reader = Reader()
        self._stream_turns = defaultdict[str, asyncio.Semaphore](
            lambda: asyncio.Semaphore(_STREAMS_AT_ONCE)
        )

    async def intercept_service(
        self,
        continuation: Callable[[grpc.HandlerCallDetails], Awaitable[Any]],
        handler_call_details: grpc.HandlerCallDetails,
    ) -> Any:
        method = handler_call_details.method
        if method not in self._guarded:
            if (handler := await continuation(handler_call_details)) is None:
                return None
            # As a stream of requests, so that gRPC reads the message only when the guard asks.
            make = (
                grpc.stream_stream_rpc_method_handler
                if handler.response_streaming
                else grpc.stream_unary_rpc_method_handler
            )
            self._guarded[method] = make(
                partial(self._serve, method, handler),
                response_serializer=handler.response_serializer,
            )
        return self._guarded[method]

    async def _serve(self, method: str, handler: Any, _: object, context: Context) -> Any:
        gateway, headers = self._gateway, headers_of(context.invocation_metadata() or ())
        peer = _host_of(context.peer())
        if method in _SOLVING and await gateway.sheds(headers, peer):
            # Raised through this frame, the error would leave a cycle for the garbage collector.
            with contextlib.suppress(grpc.aio.AbortError):
                await context.abort(*_BUSY)
            return None
        record = gateway.open_record(headers, time.monotonic(), peer)
        RECORD.set(record)
        try:
            async with gateway.screening(record, "request"):
                tenant = None if method.startswith(_HEALTH) else gateway.identify(record)
                if not handler.request_streaming:
                    # A replica whose budget is full is still alive, and must be able to say so.
                    hold = gateway.memory.hold(record.fields["tenant"])
                    hold.resize(REQUEST_BYTES, force=tenant is None)
                    _when_sent(hold)
                    parse = handler.request_deserializer
                    request = await self._reader.request(context, method, parse, tenant, hold)
        except MathvoteError as error:
            await context.send_initial_metadata((("x-request-id", record.request_id),))
            await refuse(context, error, record.request_id)
        if handler.request_streaming:
            return await self._reflect(handler, context, record.fields["tenant"])
        reply = await (handler.unary_unary or handler.unary_stream)(request, context)
        if reply is not None:  # It stays in memory, encoded too, until the caller has read it.
            hold.resize(hold.size + 2 * reply.ByteSize(), force=True)
        return reply

    async def _reflect(self, handler: Any, context: Context, tenant: str) -> None:
        """Serves reflection, whose streams may idle. Only their number bounds their memory."""

        async def requests() -> AsyncIterator[Any]:
            while isinstance(data := await context.read(), bytes) and len(data) <= USUAL_MESSAGE:
                yield handler.request_deserializer(data)

        async with self._stream_turns[tenant]:
            async for reply in handler.stream_stream(requests(), context):
                await context.write(reply)


def _when_sent(hold: Hold) -> None:
    """Gives the hold back when this call's task ends, which is after its reply is written."""
    task = asyncio.current_task()
    assert task
    task.add_done_callback(lambda _: hold.resize(0))


def _host_of(peer: str) -> str:
    """gRPC names a peer as "ipv4:10.0.0.1:5000" or "ipv6:%5B::1%5D:5000"."""
    return unquote(peer.partition(":")[2].rpartition(":")[0]).strip("[]")
