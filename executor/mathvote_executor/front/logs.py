"""Logs as one JSON object a line, on standard error. Programs and their output are never logged."""

import contextlib
import json
import logging
import sys
from datetime import UTC, datetime
from typing import Any

_log = logging.getLogger("mathvote_executor")


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = getattr(record, "fields", {})
        if record.exc_info:
            fields = fields | {"traceback": self.formatException(record.exc_info)}
        return _line(record.levelname.lower(), record.getMessage(), fields)


def configure(level: str) -> None:
    """Sends the log to standard error, from `level` up."""
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines())
    logging.basicConfig(handlers=[handler])
    _log.setLevel(level.upper())


def log_call(fields: dict[str, Any]) -> None:
    """Writes a call's line. It goes around `logging`, which is dear beside a short run."""
    if _log.isEnabledFor(logging.INFO):
        with contextlib.suppress(OSError):
            sys.stderr.write(_line("info", "execute", fields) + "\n")


def _line(level: str, message: str, fields: dict[str, Any]) -> str:
    time = datetime.now(UTC).isoformat(timespec="milliseconds")
    entry = {"time": time, "level": level, "service": "executor", "message": message}
    return json.dumps(entry | fields)
