"""Who is calling. The tenant comes from the key, and from nothing else in the request."""

import asyncio
import logging
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from mathvote.domain.errors import BadInput, Unavailable
from mathvote.gateway import tenants
from mathvote.telemetry import metrics

_RELOAD_SECONDS = 0.5

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Tenant:
    """A tenant, as one of its keys identifies it."""

    name: str
    limits: tenants.Limits
    key_id: str = ""
    key_expires: datetime | None = None
    sandbox: tenants.SandboxLimits | None = None
    storage_mb: int | None = None


class Keyring:
    """Without a file, everyone is the tenant "anonymous", who has no limits.

    `anyone_may_run` says whether that tenant may run programs.
    """

    def __init__(self, path: Path | None, *, anyone_may_run: bool = False) -> None:
        self._path = path
        self._content: bytes | None = None
        self._by_digest: dict[str, Tenant] = {}
        self._by_id: dict[tuple[str, str], Tenant] = {}
        self._anonymous = Tenant(
            "anonymous",
            tenants.Limits(),
            sandbox=tenants.SandboxLimits() if anyone_may_run else None,
        )
        self.tenant_count = 1
        self._load()
        metrics.TENANTS_FILE_OK.set(1)

    def tenant(self, authorization: str) -> Tenant:
        """Takes the request's header, "Bearer KEY". Raises Unavailable if the key is not valid."""
        if self._path is None:
            return self._anonymous
        scheme, _, key = authorization.partition(" ")
        # The lookup's timing depends on the hash alone, which tells nothing about a key.
        found = self._by_digest.get(tenants.digest(key.strip()))
        if found is None or scheme.lower() != "bearer":
            message = "send a valid API key as the header or metadata 'authorization: Bearer KEY'"
            raise Unavailable(message, reason="API_KEY_INVALID", permanent=True)
        return _unexpired(found)

    def holder(self, name: str, key_id: str) -> Tenant:
        """The tenant as it is now, by a key that passed earlier. Raises Unavailable if revoked."""
        if self._path is None and name == self._anonymous.name:
            return self._anonymous
        if (found := self._by_id.get((name, key_id))) is None:
            raise Unavailable("this API key was revoked", reason="API_KEY_INVALID", permanent=True)
        return _unexpired(found)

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
        self._content, self.tenant_count = content, len(entries)
        self._by_digest = {
            key.sha256: Tenant(
                name, entry.limits, key.id, key.expires, entry.sandbox, entry.storage_mb
            )
            for name, entry in entries.items()
            for key in entry.keys
        }
        self._by_id = {(each.name, each.key_id): each for each in self._by_digest.values()}
        log.info("tenants loaded", extra={"fields": {"tenants": len(entries)}})


def _unexpired(tenant: Tenant) -> Tenant:
    if tenant.key_expires and tenant.key_expires <= datetime.now(UTC):
        message = f"this API key expired at {tenant.key_expires:%Y-%m-%d %H:%M %Z}"
        raise Unavailable(message, reason="API_KEY_INVALID", permanent=True)
    return tenant
