"""The valid API keys, and their tenants. Nothing else in a request says who is calling."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from mathvote.domain.errors import BadInput, Unavailable
from mathvote.gateway import audit, tenants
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


class KeyRefused(Unavailable):
    """A key is not valid.

    Attributes:
        cause: "missing", "unknown", "expired" or "revoked".
        key_id: The key's id if the server knows of it, and never anything else that was sent.
    """

    def __init__(self, message: str, cause: str, key_id: str = "") -> None:
        super().__init__(message, reason="API_KEY_INVALID", permanent=True)
        self.cause, self.key_id = cause, key_id


class Keyring:
    """The keys of a tenants' file. Without one, everyone is "anonymous", who has no limits.

    `anyone_may_run` says whether that tenant may run programs.
    """

    def __init__(self, path: Path | None, *, anyone_may_run: bool = False) -> None:
        self._path = path
        self._content: bytes | None = None
        self._entries: audit.Entries | None = None
        self._by_digest: dict[str, Tenant] = {}
        self._by_id: dict[tuple[str, str], Tenant] = {}
        self._revoked_ids: dict[str, str] = {}
        self._working: dict[asyncio.Timeout, Tenant] = {}
        self._anonymous = Tenant(
            "anonymous",
            tenants.Limits(),
            sandbox=tenants.SandboxLimits() if anyone_may_run else None,
        )
        self.tenant_count = 1
        self._adopt(self._read_if_changed())
        metrics.TENANTS_FILE_OK.set(1)

    def tenant(self, authorization: str) -> Tenant:
        """Takes the request's header, "Bearer KEY". Raises KeyRefused if the key is not valid."""
        if self._path is None:
            return self._anonymous
        scheme, _, key = authorization.partition(" ")
        # The lookup's timing depends on the hash alone, which tells nothing about a key.
        found = self._by_digest.get(digest := tenants.digest(key.strip()))
        if found is None or scheme.lower() != "bearer":
            message = "send a valid API key as the header or metadata 'authorization: Bearer KEY'"
            if digest in self._revoked_ids:
                raise KeyRefused(message, "revoked", self._revoked_ids[digest])
            raise KeyRefused(message, "unknown" if authorization else "missing")
        return _unexpired(found)

    def holder(self, name: str, key_id: str) -> Tenant:
        """The tenant as it is now, by a key that passed earlier. Raises KeyRefused if revoked."""
        if self._path is None and name == self._anonymous.name:
            return self._anonymous
        if (found := self._by_id.get((name, key_id))) is None:
            raise KeyRefused("this API key was revoked", "revoked", key_id)
        return _unexpired(found)

    @asynccontextmanager
    async def while_valid(self, tenant: Tenant) -> AsyncIterator[None]:
        """Cancels the block, and raises KeyRefused, if the tenant's key is revoked or expires."""
        stop = asyncio.timeout(None)
        try:
            async with stop:
                self._working[stop] = tenant
                try:
                    yield
                finally:
                    self._working.pop(stop, None)
        except TimeoutError:
            if not stop.expired():
                raise
            message = "this API key was revoked or has expired, so its work was stopped"
            raise KeyRefused(message, "revoked", tenant.key_id) from None

    async def watch(self) -> None:
        """Follows changes to the file, and stops the work of keys that are no longer valid."""
        complaint = None
        while self._path:
            await asyncio.sleep(_RELOAD_SECONDS)
            try:
                self._adopt(await asyncio.to_thread(self._read_if_changed))
                complaint = None
            except BadInput as error:
                if str(error) != complaint:
                    log.error("keeping the last good tenants' file: %s", error)
                complaint = str(error)
            metrics.TENANTS_FILE_OK.set(complaint is None)
            for stop, tenant in list(self._working.items()):
                try:
                    self.holder(tenant.name, tenant.key_id)
                except KeyRefused:
                    del self._working[stop]
                    stop.reschedule(0)

    def _read_if_changed(self) -> dict[str, Tenant] | None:
        """The tenants by their keys' hashes. Each change leaves an audit record."""
        if self._path is None or (content := tenants.read(self._path)) == self._content:
            return None
        file = tenants.parse(content, self._path)
        entries = file.entries()
        if self._entries is not None:
            for event in audit.changes(self._entries, entries):
                audit.report(event)
        self._content, self._entries, self.tenant_count = content, entries, len(entries)
        return {
            key.sha256: Tenant(
                name, entry.limits, key.id, key.expires, entry.sandbox, entry.storage_mb
            )
            for name, entry in file.tenants.items()
            for key in entry.keys
        }

    def _adopt(self, by_digest: dict[str, Tenant] | None) -> None:
        if by_digest is None:
            return
        gone = self._by_digest.keys() - by_digest.keys()
        self._revoked_ids |= {digest: self._by_digest[digest].key_id for digest in gone}
        self._by_digest = by_digest
        self._by_id = {(each.name, each.key_id): each for each in by_digest.values()}
        log.info("tenants loaded", extra={"fields": {"tenants": self.tenant_count}})


def _unexpired(tenant: Tenant) -> Tenant:
    if tenant.key_expires and tenant.key_expires <= datetime.now(UTC):
        message = f"this API key expired at {tenant.key_expires:%Y-%m-%d %H:%M %Z}"
        raise KeyRefused(message, "expired", tenant.key_id)
    return tenant
