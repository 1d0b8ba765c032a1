"""The record of one request: its id, its line in the log and its metrics."""

import asyncio
import logging
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mathvote.domain.errors import MathvoteError
from mathvote.domain.results import Attempt, Solution
from mathvote.gateway.refusals import status_of
from mathvote.telemetry import metrics

log = logging.getLogger(__name__)


class CallerLeft(Exception):
    """A protocol raises this when it cannot deliver a message because the caller has gone."""


class Record:
    """`fields` become the request's line in the log."""

    def __init__(self) -> None:
        self.request_id = uuid.uuid4().hex
        self.fields: dict[str, Any] = {"request_id": self.request_id, "tenant": "", "code": "OK"}

    @contextmanager
    def keeping(self, action: str) -> Iterator[None]:
        """Records how the block ends. Any error leaves it as a MathvoteError, fit for a tenant."""
        started, fields = time.monotonic(), self.fields
        try:
            yield
        except asyncio.CancelledError:
            fields["code"] = "CANCELLED"
            raise
        except CallerLeft:
            fields["code"] = "CANCELLED"
        except Exception as error:
            if not isinstance(error, MathvoteError):
                log.exception("internal error", extra={"fields": {"request_id": self.request_id}})
                error = MathvoteError(f"an internal error is logged under {self.request_id}")
            fields |= {"code": status_of(error), "reason": error.reason}
            raise error from None
        finally:
            fields["seconds"] = round(time.monotonic() - started, 4)
            reason = fields.get("reason", "")
            metrics.REQUESTS.labels(fields["tenant"], fields["code"], reason).inc()
            log.info(action, extra={"fields": fields})

    def count(self, event: Attempt | Solution) -> None:
        if isinstance(event, Attempt):
            metrics.ATTEMPTS.labels(event.tool, event.cause or "answered").inc()
        else:
            metrics.DECISIONS.labels(event.decision).inc()
            metrics.SECONDS.observe(event.seconds)
            self.fields |= {"decision": event.decision, "tokens": event.usage.tokens}
