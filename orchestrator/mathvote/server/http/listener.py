"""The web port: its socket, its TLS, and its limits on slow connections."""

import asyncio
import asyncio.sslproto
import contextlib
import logging
import math
import socket
import ssl
from collections.abc import AsyncIterator, Iterator
from typing import Any, ClassVar

import h11
import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from mathvote.domain.errors import BadInput
from mathvote.gateway.gateway import Gateway
from mathvote.server.http.app import make_app
from mathvote.server.jobs.service import Jobs
from mathvote.server.mcp.http import McpEndpoint
from mathvote.server.settings import ServeSettings
from mathvote.system import addresses
from mathvote.transport.channels import TlsFiles

HEADER_SECONDS = 10
MOST_IDLE_CONNECTIONS = 2_048
_DISCARDED_BYTES_A_SECOND = 100 * 2**20
_IDLE_SECONDS, _UNREAD_SECONDS = 75, 60
_MOST_CONNECTIONS, _LARGEST_HEADERS = 8_192, 32 * 1024


class _Protocol(H11Protocol):
    """One connection. It drops a caller that is slow to send its headers or to read.

    The budget of memory bounds the connections that have a request. Of the others, the oldest is
    dropped when there are too many.
    """

    _without_request: ClassVar[dict["_Protocol", None]] = {}
    _discarding_until: ClassVar[float] = 0.0
    _deadline: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._allow(HEADER_SECONDS)
        self._await_request()

    def on_response_complete(self) -> None:
        self._await_request()
        super().on_response_complete()

    def handle_events(self) -> None:
        super().handle_events()
        if self.cycle is not None and not self.cycle.response_complete:
            self._without_request.pop(self, None)

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self.conn.their_state is h11.SEND_BODY and self.cycle and self.cycle.response_complete:
            self._discard_slowly(len(data))
        if self.cycle is not None and not self.cycle.response_complete:
            self._allow(_UNREAD_SECONDS if self.flow.write_paused else None)
        elif self._deadline is None:
            self._allow(HEADER_SECONDS)

    def pause_writing(self) -> None:
        super().pause_writing()
        self._allow(_UNREAD_SECONDS)

    def resume_writing(self) -> None:
        super().resume_writing()
        self._allow(None)

    def connection_lost(self, exc: Exception | None) -> None:
        self._allow(None)
        self._without_request.pop(self, None)
        super().connection_lost(exc)

    def _discard_slowly(self, size: int) -> None:
        """Paces the rest of a refused body. Many clients read nothing until they have sent it."""
        start = max(_Protocol._discarding_until, self.loop.time())
        _Protocol._discarding_until = start + size / _DISCARDED_BYTES_A_SECOND
        self.flow.pause_reading()
        self.loop.call_at(_Protocol._discarding_until, self._read_on)

    def _read_on(self) -> None:
        if not self.transport.is_closing():
            self.flow.resume_reading()

    def _await_request(self) -> None:
        if not self.transport.is_closing():
            self._without_request[self] = None
        if len(self._without_request) > MOST_IDLE_CONNECTIONS:
            oldest = next(iter(self._without_request))
            del self._without_request[oldest]
            oldest.transport.abort()

    def _allow(self, seconds: float | None) -> None:
        if self._deadline:
            self._deadline.cancel()
        self._deadline = (
            None if seconds is None else self.loop.call_later(seconds, self.transport.abort)
        )


class _Server(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Leaves signals to the process, so that every protocol drains together."""
        yield


class WebListener:
    """The web server. It takes its port when it is made, and `url` has the one that it got."""

    def __init__(self, gateway: Gateway, settings: ServeSettings) -> None:
        self._mcp = McpEndpoint(gateway)
        self._jobs = Jobs(gateway, settings)
        tls = (
            _renewable(TlsFiles(key=settings.tls_key, certificate=settings.tls_cert))
            if settings.tls_cert
            else None
        )
        # Its warnings are about callers' malformed requests, and its errors could quote one.
        for library in ("uvicorn", "mcp"):
            logging.getLogger(library).setLevel(logging.CRITICAL)
        config = uvicorn.Config(
            make_app(gateway, settings, self._mcp, self._jobs),
            interface="asgi3",
            http=_Protocol,
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            limit_concurrency=_MOST_CONNECTIONS,
            timeout_keep_alive=_IDLE_SECONDS,
            h11_max_incomplete_event_size=_LARGEST_HEADERS,
            ssl_context_factory=(lambda *_: tls) if tls else None,
        )
        self._server, self._socket = _Server(config), _bind(settings.web_listen or "")
        host = (settings.web_listen or "").rpartition(":")[0]
        self.url = f"{'https' if tls else 'http'}://{host}:{self._socket.getsockname()[1]}"

    @contextlib.asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        async with self._mcp.running(), self._jobs.running():
            self._serving = asyncio.create_task(self._server.serve([self._socket]))
            try:
                yield
            finally:
                await self.stop(0)

    async def stop(self, seconds: float) -> None:
        """Refuses new requests, and gives those in flight `seconds` to end."""
        self._server.config.timeout_graceful_shutdown = math.ceil(seconds)
        self._server.should_exit = True
        await asyncio.gather(self._serving, self._jobs.stop(seconds))


def _bind(address: str) -> socket.socket:
    host, port = addresses.split(address)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listening = socket.create_server((host, port), family=family, dualstack_ipv6=host == "::")
    except OSError:
        raise BadInput(
            f"cannot listen on {address}: it is in use, or not this machine's. Change --web-listen"
        ) from None
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening


def _renewable(files: TlsFiles) -> ssl.SSLContext:
    def load() -> ssl.SSLContext:
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        context.load_cert_chain(files.certificate or "", files.key)
        return context

    # asyncio would give each connection a buffer of 256 KiB. A TLS record is at most 16.
    asyncio.sslproto.SSLProtocol.max_size = 16 * 1024
    contents = files.read_at_start()
    first = current = load()

    def on_handshake(connection: Any, name: str | None, usual: ssl.SSLContext) -> None:
        nonlocal contents, current
        if renewed := files.renewed(contents):
            with contextlib.suppress(OSError):
                current, contents = load(), renewed
        connection.context = current

    first.sni_callback = on_handshake
    return first
