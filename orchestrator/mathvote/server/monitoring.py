"""The HTTP port for Prometheus and for probes. Kubernetes' gRPC probes cannot speak TLS."""

import asyncio
import contextlib
from collections.abc import Callable
from http import HTTPStatus

import prometheus_client

from mathvote.domain.errors import BadInput
from mathvote.system import addresses

_PATIENCE_SECONDS = 5


async def serve_http(address: str, lacking: Callable[[], list[str]]) -> asyncio.Server:
    """Starts the port. It shares the callers' event loop, so that /healthz fails if that hangs."""

    def page(path: bytes) -> tuple[HTTPStatus, bytes]:
        match path.partition(b"?")[0]:
            case b"/metrics":
                return HTTPStatus.OK, prometheus_client.generate_latest()
            case b"/readyz" if parts := lacking():
                return HTTPStatus.SERVICE_UNAVAILABLE, f"not ready: {', '.join(parts)}\n".encode()
            case b"/readyz" | b"/healthz":
                return HTTPStatus.OK, b"ok\n"
        return HTTPStatus.NOT_FOUND, b""

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        faults = (OSError, EOFError, IndexError, asyncio.LimitOverrunError)
        with contextlib.closing(writer), contextlib.suppress(*faults):
            async with asyncio.timeout(_PATIENCE_SECONDS):
                status, body = page((await reader.readuntil(b"\r\n\r\n")).split()[1])
                head = (
                    f"HTTP/1.1 {status.value} {status.phrase}\r\nConnection: close\r\n"
                    "Content-Type: text/plain; version=0.0.4; charset=utf-8\r\n"
                    f"Content-Length: {len(body)}\r\n\r\n"
                )
                writer.write(head.encode() + body)
                await writer.drain()

    try:
        return await asyncio.start_server(answer, *addresses.split(address))
    except OSError as error:
        raise BadInput(f"cannot listen on {address}: {error.strerror}") from None
