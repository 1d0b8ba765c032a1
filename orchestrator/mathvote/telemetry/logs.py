"""Logs as one JSON object a line, on standard error."""

import json
import logging
import time
import traceback


class _Formatter(logging.Formatter):
    converter = staticmethod(time.gmtime)
    default_time_format, default_msec_format = "%Y-%m-%dT%H:%M:%S", "%s.%03d+00:00"

    def format(self, record: logging.LogRecord) -> str:
        entry = {"time": self.formatTime(record), "level": record.levelname.lower()}
        entry |= {"service": "orchestrator", "message": record.getMessage()}
        if record.exc_info and (error := record.exc_info[1]):
            # An exception's message can quote a question, so only its type and place are kept.
            entry["exception"] = type(error).__name__
            entry["traceback"] = "".join(traceback.format_tb(error.__traceback__))
        return json.dumps(entry | getattr(record, "fields", {}))


def configure(level: str) -> None:
    """Sends every logger's lines through the formatter, and ours from `level` up."""
    logging.logThreads = logging.logProcesses = logging.logMultiprocessing = False  # Unused.
    logging.basicConfig(force=True)
    logging.captureWarnings(True)
    logging.root.handlers[0].setFormatter(_Formatter())
    logging.getLogger("mathvote").setLevel(level.upper())
