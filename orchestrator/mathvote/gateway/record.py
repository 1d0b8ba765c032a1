"""The record of one request: its id, its line in the log and its metrics."""

import asyncio
import logging
import re
import secrets
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Protocol

from mathvote.domain.errors import MathvoteError
from mathvote.domain.results import Attempt, Solution
from mathvote.gateway import audit
from mathvote.gateway.keyring import KeyRefused
from mathvote.gateway.refusals import status_of
from mathvote.models.backend import Backend
from mathvote.telemetry import metrics, traces

_LONGEST_ID = 64
_INVISIBLE = re.compile(r"[^!-~]")
_TRACED = ("request_id", "tenant", "key_id", "decision", "tokens")

log = logging.getLogger(__name__)


class CallerLeft(Exception):
    """A protocol raises this when it cannot deliver a message because the caller has gone."""


class JobRow(Protocol):
    """A row of a job, which acts for the key that created the job."""

    @property
    def tenant(self) -> str: ...

    @property
    def key_id(self) -> str: ...

    def wrap(self, backend: Backend, role: str, meter: Callable[[Backend], Backend]) -> Backend:
        """Answers from the row's saved replies, and saves a new one before `meter` charges it."""


def headers_of(pairs: Iterable[tuple[str, str | bytes]]) -> dict[str, str]:
    """The first text under each name, but every hop of `X-Forwarded-For`."""
    headers: dict[str, str] = {}
    for name, value in pairs:
        if isinstance(value, str):
            if name not in headers:
                headers[name] = value
            elif name == "x-forwarded-for":
                headers[name] += f",{value}"
    return headers


class Record:
    """One request, from its arrival to its end. `fields` become its line in the log.

    Args:
        headers: The request's, by lower-case name. They may have its id, and a parent span.
        arrived: When this process first saw it, by `time.monotonic`.
        client: The caller's address.
        job: The row of a job that this request works on. The headers then need no key.
    """

    def __init__(
        self,
        headers: Mapping[str, str],
        arrived: float,
        client: str = "",
        job: JobRow | None = None,
    ) -> None:
        given = _INVISIBLE.sub("_", headers.get("x-request-id", "")[:_LONGEST_ID])
        self.request_id = given or secrets.token_hex(16)
        self.headers, self._arrived, self.job = headers, arrived, job
        self.fields: dict[str, Any] = {
            "request_id": self.request_id,
            "tenant": "",
            "key_id": "",
            "client": client,
            "code": "OK",
        }

    @contextmanager
    def keeping(self, action: str) -> Iterator[None]:
        """Records how the block ends. Any error leaves it as a MathvoteError, fit for a tenant."""
        fields = self.fields
        try:
            with traces.span(action, {"client.address": fields["client"]}, self.headers) as span:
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
            if isinstance(error, KeyRefused) and not self.job:
                fields["key_id"] = error.key_id
                about = {name: fields[name] for name in ("request_id", "key_id", "client")}
                audit.report({"audit": "key_refused", "cause": error.cause, **about})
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
            if not self.job:
                metrics.SECONDS.observe(time.monotonic() - self._arrived)
            self.fields["decision"] = event.decision.value

    def charge(self, tokens: int, estimated: int) -> None:
        """Notes tokens that count against the quota, of which `estimated` were not counted."""
        for name, count in (("tokens", tokens), ("estimated_tokens", estimated)):
            self.fields[name] = self.fields.get(name, 0) + count
