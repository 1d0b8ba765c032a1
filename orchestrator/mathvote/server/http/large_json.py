"""Parses a large JSON body without stalling the event loop.

`json.loads` holds the interpreter's lock from start to end, even on another thread: over 100 ms for
a program's input. Such a body is a few long strings, and those are decoded here a slice at a time.
"""

import asyncio
import json
import json.scanner
from collections.abc import Callable, Coroutine
from json.decoder import scanstring  # type: ignore[attr-defined]
from typing import Any

from fastapi import Request, Response
from fastapi.routing import APIRoute

from mathvote.gateway.memory import MIB

_FIRST_SLICE, _LONGEST_SLICE = 64, 256 * 1024
_LONGEST_ESCAPE = len(r"\ud83d\ude00")


class LargeJsonRoute(APIRoute):
    """The `route_class` of a router whose bodies may be over a megabyte."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_large(request: Request) -> Response:
            return await handle(_Request(request.scope, request.receive))

        return handle_large


class _Request(Request):
    async def json(self) -> Any:
        body = await self.body()
        return await asyncio.to_thread(loads, body) if len(body) > MIB else json.loads(body)


def loads(body: bytes) -> Any:
    """As `json.loads`, for UTF-8, but other threads can run meanwhile."""
    decoder: Any = json.JSONDecoder()
    decoder.parse_string = _read_string
    decoder.scan_once = json.scanner.py_make_scanner(decoder)  # type: ignore[attr-defined]
    return decoder.decode(body.decode("utf-8-sig", "surrogatepass"))


def _read_string(text: str, start: int, strict: bool) -> tuple[str, int]:
    """The string that begins at `start`, and the place after its closing quote."""
    parts: list[str] = []
    size = _FIRST_SLICE
    while start + size < len(text):
        for length in range(size, size - _LONGEST_ESCAPE, -1):  # No escape may be cut in two.
            try:
                part, used = scanstring(text[start : start + length] + '"', 0, strict)
            except json.JSONDecodeError:
                continue
            if used <= length:
                return "".join([*parts, part]), start + used
            if not "\ud800" <= part[-1] <= "\udbff":
                break
        else:  # The text is faulty here, and the plain decoder will say how.
            break
        parts.append(part)
        start, size = start + length, min(4 * size, _LONGEST_SLICE)
    part, end = scanstring(text, start, strict)
    return "".join([*parts, part]), end
