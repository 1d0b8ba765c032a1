"""Reads a request's body within the limits on its size, its time and its number of values."""

import asyncio
from collections.abc import AsyncIterator

from starlette.types import Receive

from mathvote.domain.errors import BadInput, Unavailable
from mathvote.gateway.memory import COPIES, MOST_VALUES, Hold, check_size, widening
from mathvote.gateway.record import CallerLeft

BODY_SECONDS = 30
# A large body gets more time: a second for each so many bytes that have come.
_SLOWEST_BYTES_A_SECOND = 256 * 1024
# About what one parsed value takes as Python objects.
_VALUE_BYTES = 200
_SMALL_BYTES = 32 * 1024


async def pieces(receive: Receive, largest: int) -> AsyncIterator[bytes]:
    """The body as it arrives. Raises Unavailable if it is too large or too slow."""
    started, size, has_more = asyncio.get_running_loop().time(), 0, True
    while has_more:
        try:
            async with asyncio.timeout_at(started + BODY_SECONDS + size / _SLOWEST_BYTES_A_SECOND):
                message = await receive()
        except TimeoutError:
            raise Unavailable(
                f"the body took over {BODY_SECONDS} s to arrive", reason="TOO_SLOW"
            ) from None
        if message["type"] == "http.disconnect":
            raise CallerLeft
        piece, has_more = message.get("body", b""), message.get("more_body", False)
        check_size(size := size + len(piece), largest)
        yield piece


async def read_whole(receive: Receive, declared: int, largest: int, hold: Hold) -> bytes:
    """Reads the body, and adds to the hold what it and its copies will take."""
    before, size, found = hold.size, 0, []
    hold.resize(before + COPIES * declared)
    async for piece in pieces(receive, largest):
        found.append(piece)
        if (size := size + len(piece)) > declared:
            hold.resize(before + COPIES * size)
    return b"".join(found)


async def screen_json(body: bytes, hold: Hold, turn: asyncio.Lock) -> None:
    """Refuses JSON with too many values, and adds to the hold what parsing the rest will take.

    Bounding their number bounds the work of parsing and validating, whatever the route's schema.
    """
    if len(body) <= _SMALL_BYTES:
        values, wider = _measure(body)
    else:  # One at a time, so that no two are parsed in the same turn of the loop either.
        async with turn:
            values, wider = await asyncio.to_thread(_measure, body)
    if values > MOST_VALUES:
        raise BadInput(f"the body must be a JSON object with at most {MOST_VALUES:,} values")
    hold.resize(hold.size + values * _VALUE_BYTES + wider)


def _measure(body: bytes) -> tuple[int, int]:
    """About how many values it has, and the further bytes that wide characters make it take."""
    values = _count_openings(body)
    if values > MOST_VALUES and b"\0" not in body:  # Only UTF-16 and UTF-32 have a zero byte.
        unescaped = body.replace(b"\\\\", b"").replace(b'\\"', b"") if b'\\"' in body else body
        most_quotes = 4 * MOST_VALUES + 4  # A value may be a string, and have a name.
        parts = unescaped.split(b'"', most_quotes)
        if len(parts) <= most_quotes:
            values = _count_openings(b"".join(parts[::2]))
    return values, widening(body, is_json=True)


def _count_openings(text: bytes) -> int:
    """Each value but the outermost follows one of these marks."""
    return text.count(b",") + text.count(b"[") + text.count(b"{")
