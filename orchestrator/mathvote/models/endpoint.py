"""One server that speaks OpenAI's chat completions. `failover` retries what fails here."""

import asyncio
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from mathvote.domain.results import Usage
from mathvote.models import faults
from mathvote.models.backend import Reply, Request, trial
from mathvote.models.completions import BROKEN_OFF, read_completion
from mathvote.models.connection import CONNECT_SECONDS, Connection, Response
from mathvote.models.dialect import Dialect

_MOST_ADAPTATIONS = 16


class Endpoint:
    def __init__(
        self, url: str, key: str | None, model: str, timeout: float, extra_body: Mapping[str, Any]
    ) -> None:
        self._model, self._timeout, self._key = model, timeout, key
        self._connection, self._dialect = Connection(url, key), Dialect(model, extra_body)
        self.shown_url = self._connection.shown_url

    async def lets_us_list_models(self) -> bool:
        """A sign of life that costs no tokens. Raises TransientError if there is none."""
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                status = (await self._connection.send("/models")).status
        except TimeoutError:
            raise self._connection.unreachable(f"no reply in {CONNECT_SECONDS:g} s") from None
        # Any other status is a sign of life: many servers have no list of models.
        if status in (502, 503, 504):
            raise faults.TransientError(f"{self.shown_url} is not serving (HTTP {status})")
        return status not in (401, 403)

    async def close(self) -> None:
        await self._connection.close()

    async def send(self, request: Request) -> Reply:
        """Raises TransientError, or Unavailable if the same call would fail for any question."""
        try:
            return await self._send_adapted(request)
        except faults.Refusal:
            if request.messages == trial(request).messages:
                raise
        other = await self._send_adapted(trial(request))
        return replace(other, text="", ending="refused", tokens=None)

    async def _send_adapted(self, request: Request) -> Reply:
        """Sends the request, and again for as long as the server asks for new changes."""
        for left in reversed(range(_MOST_ADAPTATIONS)):
            body = self._dialect.body(request)
            status, headers, content = await self._post(body)
            if status < 300:
                return self._read(content, request)
            text = content[:10_000].decode(errors="replace")
            if faults.is_filtered(status, text):
                return Reply("", Usage(), "filtered")
            may_adapt = left and status in (400, 422, 500)
            if adapted := self._dialect.adapt(text, request, body) if may_adapt else None:
                request = adapted
            elif faults.is_overflow(status, text):
                break
            else:
                said = self._summarize(text)
                raise faults.classify(self.shown_url, self._model, status, text, said, headers)
        return Reply("", Usage(), "overflow")

    async def _post(self, body: dict[str, Any]) -> Response:
        try:
            async with asyncio.timeout(self._timeout):
                return await self._connection.send("/chat/completions", body)
        except TimeoutError:
            raise faults.TransientError(
                f"{self.shown_url} did not reply in {self._timeout:g} s. Raise --request-timeout"
            ) from None

    def _read(self, content: bytes, request: Request) -> Reply:
        reply = read_completion(content, request)
        if reply is None:
            said = self._summarize(content[:10_000].decode(errors="replace"))
            message = f"{self.shown_url} sent no chat completion ({said}). Check --base-url"
            raise faults.TransientError(message, quote=said)
        if reply.ending == BROKEN_OFF:
            raise faults.TransientError(f"{self.shown_url} broke off its reply", usage=reply.usage)
        return reply

    def _summarize(self, body: str) -> str:
        if body.lstrip().startswith("<"):
            return "an HTML page"
        if message := re.search(r'"(?:message|detail|error)": ?"((?:[^"\\]|\\.)*)"', body):
            body = message[1]
        if self._key:
            body = body.replace(self._key, "***")
        return " ".join(body.split())[:200] or "no message"
