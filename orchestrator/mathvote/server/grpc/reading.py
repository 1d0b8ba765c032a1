"""Reads a gRPC call's message within the limits on its size, its time and its memory.

gRPC tells a message's size only once all of it is in memory. So a tenant reads only a few at once.
One that is slow to come gives up its turn, and counts against the budget as the largest that it
could be.
"""

import asyncio
import contextlib
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from google.protobuf import descriptor_pool
from google.protobuf.message import DecodeError

from mathvote.domain.errors import BadInput, Unavailable
from mathvote.gateway import memory
from mathvote.gateway.keyring import Tenant
from mathvote.gateway.memory import MIB, Hold
from mathvote.gateway.refusals import RETRY_SECONDS
from mathvote.server.grpc.refusals import Context
from mathvote.server.grpc.wire import has_more_values

# gRPC has one limit on size for all methods, so the usual one is applied here.
LARGEST_MESSAGE, USUAL_MESSAGE = 20 * MIB, MIB
_TAKE_PROGRAMS = {"/mathvote.v1.SolverService/Run", "/mathvote.v1.SolverService/RunMany"}
_READS_AT_ONCE = 2
_PROMPT_SECONDS, _MESSAGE_SECONDS, _STRANGER_SECONDS = 0.25, 110, 5


class Reader:
    """Reads the messages of one server's calls. A caller of the health service has no tenant."""

    def __init__(self) -> None:
        self._turns = defaultdict[str, asyncio.Semaphore](lambda: asyncio.Semaphore(_READS_AT_ONCE))
        # By tenant and method. After one large message that found no room, the next are not read.
        self._full_until: dict[tuple[str, str], float] = {}

    async def request(
        self,
        context: Context,
        method: str,
        parse: Callable[[bytes], Any],
        tenant: Tenant | None,
        hold: Hold,
    ) -> Any:
        """The parsed message, whose memory is added to the hold. Raises MathvoteError."""
        name = tenant.name if tenant else ""
        data = await self._read(context, name, method, hold)
        takes_programs = method in _TAKE_PROGRAMS and tenant and tenant.sandbox
        memory.check_size(len(data), LARGEST_MESSAGE if takes_programs else USUAL_MESSAGE)
        size = memory.COPIES * len(data) + memory.widening(data)
        try:
            hold.resize(hold.size + size, force=not tenant and size < memory.REQUEST_BYTES)
        except Unavailable as error:
            if error.retry_after and len(data) > USUAL_MESSAGE:
                self._full_until[name, method] = time.monotonic() + RETRY_SECONDS
            raise
        kind = descriptor_pool.Default().FindMethodByName(method[1:].replace("/", ".")).input_type
        if has_more_values(data, kind, memory.MOST_VALUES):
            raise BadInput(f"a message may have at most {memory.MOST_VALUES:,} values")
        with contextlib.suppress(DecodeError):
            return parse(data)
        raise BadInput(f"the message is no {kind.name}")

    async def _read(self, context: Context, tenant: str, method: str, hold: Hold) -> bytes:
        turns, before = self._turns[tenant], hold.size
        seconds = _MESSAGE_SECONDS if tenant else _STRANGER_SECONDS
        no_room: Unavailable | None = None
        await turns.acquire()
        has_turn = True

        def count_as_largest() -> None:
            nonlocal no_room, has_turn
            has_turn = False
            turns.release()
            try:
                hold.resize(before + LARGEST_MESSAGE)
            except Unavailable:
                no_room = memory.no_room()
                deadline.reschedule(0)

        timer = asyncio.get_running_loop().call_later(_PROMPT_SECONDS, count_as_largest)
        try:
            if time.monotonic() < self._full_until.get((tenant, method), 0):
                raise memory.no_room()
            async with asyncio.timeout(seconds) as deadline:
                data = await context.read()
        except TimeoutError:
            message = f"the message took over {seconds} s to arrive"
            raise no_room or Unavailable(message, reason="TOO_SLOW") from None
        finally:
            timer.cancel()
            hold.resize(before)
            if has_turn:
                turns.release()
        if not isinstance(data, bytes):
            raise BadInput("the call has no message")
        return data
