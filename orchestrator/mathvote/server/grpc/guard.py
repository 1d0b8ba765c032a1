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
from google.protobuf import descriptor_pool
from google.protobuf.message import DecodeError

from mathvote.domain.errors import BadInput, MathvoteError, Unavailable
from mathvote.gateway.gateway import Gateway
from mathvote.gateway.keyring import Tenant
from mathvote.gateway.memory import MIB, MOST_VALUES, REQUEST_BYTES, Hold, check_size
from mathvote.gateway.record import Record, headers_of
from mathvote.gateway.refusals import server_busy
from mathvote.server.grpc.refusals import Context, refuse, status_for
from mathvote.server.grpc.wire import has_more_values

# gRPC has one limit on size for all methods, so the guard applies the usual one itself.
LARGEST_MESSAGE, _USUAL_MESSAGE = 20 * MIB, MIB
RECORD: ContextVar[Record] = ContextVar("record")

_SOLVER, _HEALTH = "/mathvote.v1.SolverService/", "/grpc.health.v1.Health/"
_TAKE_PROGRAMS = {f"{_SOLVER}Run", f"{_SOLVER}RunMany"}
_SOLVING = {f"{_SOLVER}{name}" for name in ("Solve", "StreamSolve", "Check", "Grade")}
_BUSY = status_for(server_busy())
_READS_AT_ONCE = 4
_PROMPT_SECONDS, _MESSAGE_SECONDS, _STRANGER_SECONDS = 0.25, 110, 5


class Guard(grpc.aio.ServerInterceptor):
    """The interceptor around all services. It leaves each call's record in `RECORD`."""

    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._guarded: dict[str, Any] = {}
        self._read_turns, self._stream_turns = (
            defaultdict[str, asyncio.Semaphore](lambda: asyncio.Semaphore(_READS_AT_ONCE))
            for _ in range(2)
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
                    request = await self._request(method, handler, context, tenant, hold)
        except MathvoteError as error:
            await context.send_initial_metadata((("x-request-id", record.request_id),))
            await refuse(context, error, record.request_id)
        if handler.request_streaming:
            return await self._reflect(handler, context, record.fields["tenant"])
        reply = await (handler.unary_unary or handler.unary_stream)(request, context)
        if reply is not None:  # It stays in memory, encoded too, until the caller has read it.
            hold.resize(hold.size + 2 * reply.ByteSize(), force=True)
        return reply

    async def _request(
        self, method: str, handler: Any, context: Context, tenant: Tenant | None, hold: Hold
    ) -> Any:
        data = await self._read(context, tenant, hold)
        takes_programs = method in _TAKE_PROGRAMS and tenant and tenant.sandbox
        check_size(len(data), LARGEST_MESSAGE if takes_programs else _USUAL_MESSAGE)
        kind = descriptor_pool.Default().FindMethodByName(method[1:].replace("/", ".")).input_type
        if has_more_values(data, kind, MOST_VALUES):
            raise BadInput(f"a message may have at most {MOST_VALUES:,} values")
        # The message, and the Python text that is made from it, at up to four bytes a character.
        size = len(data) * (2 if _is_narrow(data) else 5)
        hold.resize(hold.size + size, force=tenant is None and size < REQUEST_BYTES)
        with contextlib.suppress(DecodeError):
            return handler.request_deserializer(data)
        raise BadInput(f"the message is no {kind.name}")

    async def _read(self, context: Context, tenant: Tenant | None, hold: Hold) -> bytes:
        """Reads the call's message. gRPC tells its size only once all of it is in memory.

        So a tenant reads only a few at once. One that is slow to come gives up its turn, and
        counts against the budget as the largest that it could be.
        """
        turns, before = self._read_turns[tenant.name if tenant else ""], hold.size
        seconds = _MESSAGE_SECONDS if tenant else _STRANGER_SECONDS
        fault = Unavailable(f"the message took over {seconds} s to arrive", reason="TOO_SLOW")
        has_turn = await turns.acquire()

        def count_as_largest() -> None:
            nonlocal fault, has_turn
            has_turn = False
            turns.release()
            try:
                hold.resize(before + LARGEST_MESSAGE)
            except Unavailable as error:
                fault = error
                deadline.reschedule(0)

        timer = asyncio.get_running_loop().call_later(_PROMPT_SECONDS, count_as_largest)
        try:
            async with asyncio.timeout(seconds) as deadline:
                data = await context.read()
        except TimeoutError:
            raise fault from None
        finally:
            timer.cancel()
            hold.resize(before)
            if has_turn:
                turns.release()
        if not isinstance(data, bytes):
            raise BadInput("the call has no message")
        return data

    async def _reflect(self, handler: Any, context: Context, tenant: str) -> None:
        """Serves reflection, whose streams may idle. Only their number bounds their memory."""

        async def requests() -> AsyncIterator[Any]:
            while isinstance(data := await context.read(), bytes) and len(data) <= _USUAL_MESSAGE:
                yield handler.request_deserializer(data)

        async with self._stream_turns[tenant]:
            async for reply in handler.stream_stream(requests(), context):
                await context.write(reply)


def _when_sent(hold: Hold) -> None:
    """Gives the hold back when this call's task ends, which is after its reply is written."""
    task = asyncio.current_task()
    assert task
    task.add_done_callback(lambda _: hold.resize(0))


def _is_narrow(data: bytes) -> bool:
    """In UTF-8, a character beyond the first 65,536 starts with one of these bytes."""
    return not any(byte in data for byte in range(0xF0, 0xF5))


def _host_of(peer: str) -> str:
    """gRPC names a peer as "ipv4:10.0.0.1:5000" or "ipv6:%5B::1%5D:5000"."""
    return unquote(peer.partition(":")[2].rpartition(":")[0]).strip("[]")
