"""A program's standard streams."""

import io
import os
import sys
from typing import TYPE_CHECKING

from mathvote_executor.run import wire

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer


def write_all(descriptor: int, data: bytes) -> None:
    while data:
        data = data[os.write(descriptor, data) :]


class _CappedOutput(io.FileIO):
    """Drops what the front would drop, so that a talkative program does not wait on the pipe."""

    room = wire.TEXT_LIMIT + 1  # The extra byte tells the front that there was more.

    def write(self, data: "ReadableBuffer") -> int:
        whole = bytes(memoryview(data))
        kept = whole[: self.room]
        self.room -= len(kept)
        write_all(self.fileno(), kept)
        return len(whole)


def prepare() -> None:
    """Replaces the streams with unbuffered ones, so that output survives a kill."""
    sys.stdin = open(wire.JOB, encoding="utf-8", closefd=False)  # noqa: SIM115
    sys.stdout, sys.stderr = (
        io.TextIOWrapper(
            _CappedOutput(descriptor, "w", closefd=False), "utf-8", errors, write_through=True
        )
        for descriptor, errors in ((wire.STDOUT, "strict"), (wire.STDERR, "backslashreplace"))
    )
