"""The connection to Valkey: one server, a primary with replicas, or a cluster."""

import asyncio
import contextlib
import hashlib
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from pathlib import Path
from typing import Any

import valkey.asyncio
from pydantic import SecretStr
from valkey.exceptions import NoScriptError, ValkeyClusterException

from mathvote.domain.errors import BadInput
from mathvote.telemetry import metrics

FAULTS = (valkey.ValkeyError, ValkeyClusterException, OSError)

_PATIENCE_SECONDS = 2.0
_CHORES_EVERY = 2.0
_CONNECTIONS = 16

log = logging.getLogger(__name__)


class Down(Exception):
    """Valkey cannot be used now."""


class ValkeyLink:
    """Connects on first use, and knows whether Valkey is up. `maintain` must run meanwhile."""

    def __init__(self, url: SecretStr, password: SecretStr | None, ca: Path | None) -> None:
        try:
            pool = valkey.asyncio.ConnectionPool.from_url(url.get_secret_value())
        except ValueError:
            raise BadInput("the setting valkey_url is wrong: check its host and port") from None
        self._options: dict[str, Any] = dict(pool.connection_kwargs)
        self._options["connection_class"] = pool.connection_class
        # The client's own time limit uses `wait_for`, which in Python 3.11 can swallow a cancel.
        self._options["socket_timeout"] = None
        self._is_tls = url.get_secret_value().startswith(("valkeys:", "rediss:"))
        if password:
            self._options.setdefault("password", password.get_secret_value())
        if self._is_tls:  # By default, the client takes a certificate for any name.
            self._options.setdefault("ssl_check_hostname", True)
            self._options.setdefault("ssl_ca_certs", ca and str(ca))
        elif ca:
            raise BadInput("--valkey-ca needs a URL that starts with valkeys://")
        self._client: Any = None
        self._connecting = asyncio.Lock()
        # A cluster's client opens a connection for each call in flight.
        self._turns = asyncio.Semaphore(_CONNECTIONS)
        self.is_up = True

    async def client(self) -> Any:
        async with self._connecting:
            self._client = self._client or await self._connect()
        return self._client

    async def run(self, script: str, keys: Sequence[str], arguments: Sequence[object]) -> Any:
        """Runs a Lua script. Raises one of FAULTS, after which it may have run, or may yet."""
        async with asyncio.timeout(_PATIENCE_SECONDS), self._turns:
            client, values = await self.client(), [len(keys), *keys, *arguments]
            try:
                return await client.evalsha(hashlib.sha1(script.encode()).hexdigest(), *values)
            except NoScriptError:
                return await client.eval(script, *values)

    @contextlib.asynccontextmanager
    async def using(self) -> AsyncIterator[None]:
        """Raises Down at once while Valkey is down, and if the block finds it so."""
        if not self.is_up:
            raise Down
        try:
            yield
        except FAULTS as error:
            self._set_state(error)
            raise Down from None

    async def maintain(self, *chores: Callable[[], Awaitable[None]]) -> None:
        """Does the chores again and again, and so notices Valkey going and coming."""
        failures = 0
        while True:
            try:
                for chore in chores:
                    await chore()
                failures = 0
                self._set_state(None)
            except FAULTS as error:
                # One time-out may be this process's own doing, as when it is starting.
                if (failures := failures + 1) > 1:
                    self._set_state(error)
                # The name may lead elsewhere by now. A cluster's client finds its own way.
                if not isinstance(self._client, valkey.asyncio.ValkeyCluster):
                    await self.close()
            await asyncio.sleep(0 if failures == 1 else _CHORES_EVERY)

    async def close(self) -> None:
        client, self._client = self._client, None
        if client:
            with contextlib.suppress(*FAULTS):
                async with asyncio.timeout(_PATIENCE_SECONDS):
                    await client.aclose()

    async def _connect(self) -> Any:
        """Asks the server what it is. A replica's primary is used in its place."""
        options = self._options
        async with _single(options) as first:
            try:
                about = await first.info()
            except valkey.ResponseError:  # This user may not ask.
                about = {}
        if about.get("cluster_enabled"):
            known = {k: v for k, v in options.items() if k not in ("connection_class", "db")}
            return valkey.asyncio.ValkeyCluster(
                **known, ssl=self._is_tls, require_full_coverage=False
            )
        if about.get("master_link_status") == "up" and "path" not in options:
            options = options | {"host": about["master_host"], "port": about["master_port"]}
        return _single(options)

    def _set_state(self, fault: Exception | None) -> None:
        if fault and self.is_up:
            why = str(fault) or "no answer"
            log.error("Valkey is down, so this replica enforces the limits by itself: %s", why)
        elif not fault and not self.is_up:
            log.warning("Valkey is back, and the limits are shared again")
        self.is_up = fault is None
        metrics.QUOTAS_LOCAL.set(not self.is_up)


def _single(options: dict[str, Any]) -> Any:
    return valkey.asyncio.Valkey.from_pool(valkey.asyncio.ConnectionPool(**options))
