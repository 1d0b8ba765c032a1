"""The record of one request: its id, its line in the log and its metrics."""

import asyncio
import logging
import re
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from mathvote.domain.errors import MathvoteError
from mathvote.domain.results import Attempt, Solution
from mathvote.gateway.refusals import status_of
from mathvote.telemetry import metrics, traces

_LONGEST_ID = 64
_TRACED = ("request_id", "tenant", "decision", "tokens")

log = logging.getLogger(__name__)


class CallerLeft(Exception):
    """A protocol raises this when it cannot deliver a message because the caller has gone."""


class Record:
    """`fields` become the request's line in the log.

    Args:
        headers: The request's, by lower-case name. They may have its id, and a parent span.
        arrived: When this process first saw it, by `time.monotonic`.
    """

    def __init__(self, headers: Mapping[str, str], arrived: float) -> None:
        given = re.sub(r"[^!-~]", "_", headers.get("x-request-id", "")[:_LONGEST_ID])
        self.request_id, self.headers, self._arrived = given or uuid.uuid4().hex, headers, arrived
        self.fields: dict[str, Any] = {"request_id": self.request_id, "tenant": "", "code": "OK"}

    @contextmanager
    def keeping(self, action: str) -> Iterator[None]:
        """Records how the block ends. Any error leaves it as a MathvoteError, fit for a tenant."""
        fields = self.fields
        try:
            with traces.span(action, caller=self.headers) as span:
                try:
                    yield
                finally:
                    span |= {f"mathvote.{name}": fields[name] for name in _TRACED if name in fields}
        except (asyncio.CancelledError, CallerLeft):
            fields["code"] = "CANCELLED"
            raise
        except Exception as error:
            if not isinstance(error, MathvoteError):
                log.exception("internal error", extra={"fields": {"request_id": self.request_id}})
                error = MathvoteError(f"an internal error is logged under {self.request_id}")
            fields |= {"code": status_of(error), "reason": error.reason}
            raise error from None
        finally:
            fields["seconds"] = round(time.monotonic() - self._arrived, 4)
            reason = fields.get("reason", "")
            metrics.REQUESTS.labels(fields["tenant"], fields["code"], reason).inc()
            log.info(action, extra={"fields": fields})

    def count(self, event: Attempt | Solution) -> None:
        if isinstance(event, Attempt):
            metrics.ATTEMPTS.labels(event.tool, event.cause or "answered").inc()
        else:
            metrics.DECISIONS.labels(event.decision).inc()
            metrics.SECONDS.observe(time.monotonic() - self._arrived)
            self.fields["decision"] = event.decision.value

    def charge(self, tokens: int, estimated: int) -> None:
        """Notes tokens that count against the quota, of which `estimated` were not counted."""
        for name, count in (("tokens", tokens), ("estimated_tokens", estimated)):
            self.fields[name] = self.fields.get(name, 0) + count
