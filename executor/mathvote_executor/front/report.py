"""Reads a run's report. It is untrusted: it is bounded, and only fills that run's own outcome."""

import struct

from mathvote_executor.front.outcome import Outcome
from mathvote_executor.run import wire

_KINDS = ("integer", "fraction", "float", "boolean", "string", "other")
_MOST_PARTS = wire.REPORT_TEXTS + wire.FIGURE_LIMIT + 1
_PNG = b"\x89PNG\r\n\x1a\n"
_RESULT_OMITTED = "`result` is left out: its text passes 64 KiB, or could not be made"
_FIGURE_OMITTED = (
    f"a figure is left out: it could not be drawn, or passes the limit of {wire.FIGURE_LIMIT} "
    f"figures and {wire.DATA_LIMIT // wire.MIB} MiB"
)


class MalformedReport(Exception):
    """What the run sent is no report."""


def read_report(received: bytearray) -> Outcome | None:
    """Returns None while the report is incomplete."""
    if len(received) < wire.LENGTH.size:
        return None
    (length,) = wire.LENGTH.unpack_from(received)
    if length > wire.REPORT_LIMIT:
        raise MalformedReport
    if len(received) < wire.LENGTH.size + length:
        return None
    try:
        return _outcome(_parts(bytes(received[wire.LENGTH.size :])))
    except (ValueError, struct.error):
        raise MalformedReport from None


def _parts(body: bytes) -> list[bytes]:
    parts: list[bytes] = []
    end = 0
    while end < len(body) and len(parts) < _MOST_PARTS:
        start = end + wire.LENGTH.size
        end = start + wire.LENGTH.unpack_from(body, end)[0]
        parts.append(body[start:end])
    if end != len(body):
        raise MalformedReport
    return parts


def _outcome(parts: list[bytes]) -> Outcome:
    texts, figures = parts[: wire.REPORT_TEXTS], parts[wire.REPORT_TEXTS :]
    status, code, kind, value, exception, message, error = (
        each[: wire.VALUE_LIMIT].decode(errors="replace") for each in texts
    )
    has_failed = status in ("error", "memory_limit")
    is_known = kind in _KINDS if status == "ok" else has_failed or status == "no_result"
    if not is_known or not -64 <= int(code) < 256 or has_failed != (int(code) != 0):
        raise MalformedReport
    outcome = Outcome(status, int(code), kind, value, exception, message, error)
    outcome.figures = [figure for figure in figures if figure.startswith(_PNG)]
    outcome.notices += [_RESULT_OMITTED] * (kind == wire.OMITTED)
    outcome.notices += [_FIGURE_OMITTED] * (len(outcome.figures) < len(figures))
    return outcome
