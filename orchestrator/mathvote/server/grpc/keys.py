"""Where a gRPC call carries its key, and which services need one."""

import time
from collections.abc import Awaitable, Callable, Iterable
from contextvars import ContextVar
from typing import Any

import grpc

from mathvote.domain.errors import Unavailable
from mathvote.gateway.keyring import Keyring
from mathvote.server.grpc.refusals import Context, refuse

# When gRPC handed the call over, which is before it read the message.
ARRIVED: ContextVar[float] = ContextVar("arrived")

# Health is open to all, and the gateway checks the keys of SolverService.
_OWN_RULES = ("/grpc.health.v1.Health/", "/mathvote.v1.SolverService/")


def headers_of(metadata: Iterable[tuple[str, str | bytes]] | None) -> dict[str, str]:
    return {name: value for name, value in reversed(list(metadata or ())) if isinstance(value, str)}


class RequireKey(grpc.aio.ServerInterceptor):
    """Closes every other service, such as reflection, to callers without a key."""

    def __init__(self, keyring: Keyring) -> None:
        self._keyring = keyring

    async def intercept_service(
        self,
        continuation: Callable[[grpc.HandlerCallDetails], Awaitable[Any]],
        handler_call_details: grpc.HandlerCallDetails,
    ) -> Any:
        ARRIVED.set(time.monotonic())
        try:
            if not handler_call_details.method.startswith(_OWN_RULES):
                headers = headers_of(handler_call_details.invocation_metadata)
                self._keyring.tenant(headers.get("authorization", ""))
        except Unavailable as error:

            async def turn_away(
                requests: object, context: Context, why: Unavailable = error
            ) -> None:
                await refuse(context, why)

            return grpc.stream_stream_rpc_method_handler(turn_away)
        return await continuation(handler_call_details)
