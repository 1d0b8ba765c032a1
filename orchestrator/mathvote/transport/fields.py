"""Reads and writes the kinds of field that several messages have."""

from typing import Any

from google.protobuf.duration_pb2 import Duration


def duration(seconds: float) -> Duration:
    whole, microseconds = divmod(round(seconds * 1e6), 10**6)
    return Duration(seconds=whole, nanos=1_000 * microseconds)


def optional(message: Any, name: str) -> Any:
    return getattr(message, name) if message.HasField(name) else None
