"""Who is calling. The tenant comes from the key, and from nothing else in the request."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import grpc

from mathvote.errors import BadInput, Unavailable
from mathvote.service import metrics, tenants
from mathvote.service.refusals import Context, refuse

_RELOAD_SECONDS = 0.5
# SolverService finds the tenant for itself.
_OWN_RULES = ("/grpc.health.v1.Health/", "/mathvote.v1.SolverService/")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Tenant:
    name: str
    limits: tenants.Limits


class Keyring:
    """Without a file, everyone is the tenant "anonymous", who has no limits."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._content: bytes | None = None
        self._by_digest: dict[str, Tenant] = {}
        self._anonymous = Tenant("anonymous", tenants.Limits())
        self._load()
        metrics.TENANTS_FILE_OK.set(1)

    def tenant(self, metadata: Iterable[tuple[str, str | bytes]] | None) -> Tenant:
        if self._path is None:
            return self._anonymous
        header = next((value for name, value in metadata or () if name == "authorization"), "")
        scheme, _, key = str(header).partition(" ")
        # The lookup's timing depends on the hash alone, which tells nothing about a key.
        found = self._by_digest.get(tenants.digest(key.strip()))
        if found is None or scheme.lower() != "bearer":
            message = "send a valid API key as the metadata 'authorization: Bearer KEY'"
            raise Unavailable(message, reason="API_KEY_INVALID", lasting=True)
        return found

    async def watch(self) -> None:
        complaint = None
        while True:
            await asyncio.sleep(_RELOAD_SECONDS)
            try:
                self._load()
                complaint = None
            except BadInput as error:
                if str(error) != complaint:
                    log.error("keeping the last good tenants' file: %s", error)
                complaint = str(error)
            metrics.TENANTS_FILE_OK.set(complaint is None)

    def _load(self) -> None:
        if self._path is None or (content := tenants.read(self._path)) == self._content:
            return
        entries = tenants.parse(content, self._path).tenants
        self._content = content
        self._by_digest = {
            key.sha256: Tenant(name, entry.limits)
            for name, entry in entries.items()
            for key in entry.keys
        }
        log.info("tenants loaded", extra={"fields": {"tenants": len(entries)}})


class RequireKey(grpc.aio.ServerInterceptor):
    """Closes every other service, such as reflection, to callers without a key."""

    def __init__(self, keyring: Keyring) -> None:
        self._keyring = keyring

    async def intercept_service(
        self,
        continuation: Callable[[grpc.HandlerCallDetails], Awaitable[Any]],
        handler_call_details: grpc.HandlerCallDetails,
    ) -> Any:
        try:
            if not handler_call_details.method.startswith(_OWN_RULES):
                self._keyring.tenant(handler_call_details.invocation_metadata)
        except Unavailable as error:

            async def turn_away(
                requests: object, context: Context, why: Unavailable = error
            ) -> None:
                await refuse(context, why)

            return grpc.stream_stream_rpc_method_handler(turn_away)
        return await continuation(handler_call_details)
