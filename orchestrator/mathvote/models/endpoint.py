"""One model on one OpenAI-compatible server. It adapts to the server, and does not retry."""

import asyncio
import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

import httpx2

from mathvote.domain.results import Usage
from mathvote.models.backend import Reply, Request, trial
from mathvote.models.complaints import Complaint, read_complaint
from mathvote.models.completions import BROKEN_OFF, read_completion
from mathvote.models.connection import CONNECT_SECONDS, Connection
from mathvote.models.dialect import Change, Dialect, changes_for, guesses_for
from mathvote.models.faults import Refusal, TransientError, fault_for
from mathvote.models.quirks import Meaning, diagnose

_MOST_ADAPTATIONS = 16
_ENDINGS = {Meaning.FILTERED: "filtered", Meaning.TOO_LONG: "overflow"}


class Endpoint:
    """A model on a server. Each request has `extra_body` added, and `timeout` seconds to end."""

    def __init__(
        self, url: str, key: str | None, model: str, timeout: float, extra_body: Mapping[str, Any]
    ) -> None:
        self._model, self._timeout, self._key = model, timeout, key
        self._connection, self._dialect = Connection(url, key), Dialect(model, extra_body)
        self._host = urlsplit(url).hostname or ""
        self.shown_url = self._connection.shown_url

    async def lets_us_list_models(self) -> bool:
        """Whether the key may list models. Raises TransientError if the server is not serving."""
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                status = (await self._connection.send("/models")).status_code
        except TimeoutError:
            raise self._connection.unreachable(f"no reply in {CONNECT_SECONDS:g} s") from None
        # Any other status is a sign of life: many servers have no list of models.
        if status in (502, 503, 504):
            raise TransientError(f"{self.shown_url} is not serving (HTTP {status})")
        return status not in (401, 403)

    async def close(self) -> None:
        await self._connection.close()

    async def send(self, request: Request) -> Reply:
        """The reply. Raises TransientError, or Unavailable if any question would fail alike."""
        try:
            reply, changes = await self._send_adapted(request)
        except Refusal as refusal:
            return await self._after_refusal(request, refusal)
        self._dialect.keep(changes)
        return reply

    async def _after_refusal(self, request: Request, refusal: Refusal) -> Reply:
        """Finds by experiment whether the prompt was the cause, or else which option."""
        harmless, body = trial(request), self._dialect.body(request)
        if request != harmless and (other := await self._reply_or_none(harmless)):
            return replace(other, text="", ending="refused", tokens=None)
        for guess in guesses_for(body):
            if self._dialect.body(request, [guess]) == body:
                continue
            try:
                reply, changes = await self._send_adapted(request, [guess])
            except Refusal:
                continue
            # The refusals may have ended by chance. The guess is right only if they go on.
            with contextlib.suppress(TransientError):
                if other := await self._reply_or_none(harmless):
                    return replace(reply, usage=reply.usage + replace(other.usage, model_calls=0))
                self._dialect.keep(changes)
            return reply
        raise refusal

    async def _reply_or_none(self, request: Request) -> Reply | None:
        try:
            return (await self._send_adapted(request))[0]
        except Refusal:
            return None

    async def _send_adapted(
        self, request: Request, guessed: Sequence[Change] = ()
    ) -> tuple[Reply, list[Change]]:
        """Sends the request, and again for as long as the server asks for new changes.

        Returns the reply, and the changes that led to a completion.
        """
        changes = list(guessed)
        for _ in range(_MOST_ADAPTATIONS):
            body = self._dialect.body(request, changes)
            response = await self._post(body)
            if response.is_success:
                return self._read(response, request), changes
            complaint = read_complaint(response.status_code, response.content, response.headers)
            diagnosis = diagnose(complaint, self._host)
            more = changes_for(diagnosis, complaint.message, body)
            changes += more
            if not more or self._dialect.body(request, changes) == body:
                break
        if ending := _ENDINGS.get(diagnosis.meaning):
            return Reply("", Usage(), ending), []
        said = self._fit_to_show(complaint)
        raise fault_for(
            diagnosis.meaning, complaint, url=self.shown_url, model=self._model, said=said
        )

    async def _post(self, body: dict[str, Any]) -> httpx2.Response:
        try:
            async with asyncio.timeout(self._timeout):
                return await self._connection.send("/chat/completions", body)
        except TimeoutError:
            raise TransientError(
                f"{self.shown_url} did not reply in {self._timeout:g} s. Raise --request-timeout"
            ) from None

    def _read(self, response: httpx2.Response, request: Request) -> Reply:
        reply = read_completion(response.content, request)
        if reply is None:
            said = self._fit_to_show(read_complaint(response.status_code, response.content, {}))
            message = f"{self.shown_url} sent no chat completion ({said}). Check --base-url"
            raise TransientError(message, quote=said)
        if reply.ending == BROKEN_OFF:
            raise TransientError(f"{self.shown_url} broke off its reply", usage=reply.usage)
        return reply

    def _fit_to_show(self, complaint: Complaint) -> str:
        """The start of the server's message, on one line and without the key."""
        message = complaint.message.replace(self._key, "***") if self._key else complaint.message
        return " ".join(message.split())[:200].encode(errors="replace").decode() or "no message"
