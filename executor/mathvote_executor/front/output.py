"""Reads a run's output stream, within a limit, at little cost to the front."""

import asyncio
import os

from mathvote_executor.run.wire import MIB

_PIPE_BYTES, _TRICKLE_BYTES = 64 * 1024, 4096
# Past its limit and this much more, a stream is read only on ticks. So an endless flood blocks
# the run instead of occupying the front.
_DROPPED_AT_SPEED = 64 * MIB


class Output:
    """The first `head` and the last `tail` bytes of one stream.

    Most programs print little, so the pipe is read only on the supervisor's ticks and at the end.
    While it is found well filled, it is read as fast as it is written.
    """

    def __init__(self, pipe: int, head: int, tail: int = 0) -> None:
        self._pipe, self._head_limit, self._tail_limit = pipe, head, tail
        self._head, self._tail = bytearray(), b""
        self._seen, self._is_following = 0, False

    @property
    def is_cut(self) -> bool:
        """Whether the program wrote more than is kept."""
        return self._seen > self._head_limit + self._tail_limit

    def read(self) -> None:
        """Takes what is in the pipe."""
        try:
            chunk = os.read(self._pipe, _PIPE_BYTES)
        except BlockingIOError:
            chunk = b""
        room = self._head_limit - len(self._head)
        self._head += chunk[:room]
        if self._tail_limit and len(chunk) > room:
            self._tail = (self._tail + chunk[room:])[-self._tail_limit :]
        self._seen += len(chunk)
        is_busy = len(chunk) >= _TRICKLE_BYTES
        self._follow(is_busy and self._seen < self._head_limit + _DROPPED_AT_SPEED)

    def stop(self) -> None:
        """Stops reading. The pipe stays open."""
        self._follow(False)

    def content(self) -> bytes:
        """What was kept, as valid UTF-8, with a mark where a middle is missing."""
        gap = b"\n[... cut ...]\n" if self.is_cut and self._tail else b""
        kept = b"".join((self._head, gap, self._tail))
        if kept.isascii():
            return kept
        # The mark for a byte that is not UTF-8 takes three.
        valid, most = kept.decode(errors="replace").encode(), len(kept) + self._head_limit // 16
        if len(valid) > max(most, self._head_limit):
            self._seen = self._head_limit + self._tail_limit + 1
            return valid[: self._head_limit].decode(errors="ignore").encode()
        return valid

    def _follow(self, wanted: bool) -> None:
        if wanted and not self._is_following:
            asyncio.get_running_loop().add_reader(self._pipe, self.read)
        elif self._is_following and not wanted:
            asyncio.get_running_loop().remove_reader(self._pipe)
        self._is_following = wanted
