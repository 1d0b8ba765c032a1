"""One server that speaks OpenAI's chat completions. `failover` retries what fails here."""

import asyncio
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import openai

from mathvote.domain.results import Usage
from mathvote.models import faults
from mathvote.models.backend import Reply, Request, trial
from mathvote.models.completions import BROKEN_OFF, read_completion
from mathvote.models.dialect import Dialect
from mathvote.system.addresses import is_loopback_host, without_credentials
from mathvote.telemetry import traces

_CONNECT_SECONDS = 10.0
_MOST_ADAPTATIONS = 16


class Endpoint:
    def __init__(
        self, url: str, key: str | None, model: str, timeout: float, extra_body: Mapping[str, Any]
    ) -> None:
        self._model, self._timeout, self._key = model, timeout, key
        self.shown_url = without_credentials(url)
        self._dialect = Dialect(model, extra_body)
        parts = urlsplit(url)
        query = dict(parse_qsl(parts.query))
        path = parts.path.rstrip("/").removesuffix("/chat/completions")
        self._client = openai.AsyncOpenAI(
            base_url=parts._replace(path=path, query="").geturl(),
            api_key=key or "none",
            default_query=query,
            # Azure's versioned API takes a key only in this header.
            default_headers={"api-key": key} if key and "api-version" in query else None,
            timeout=openai.Timeout(None, connect=_CONNECT_SECONDS),
            # The default transport looks at every open connection for each request.
            http_client=openai.DefaultAioHttpClient(
                trust_env=not is_loopback_host(parts.hostname or "")
            ),
            max_retries=0,  # Retries happen in one layer: two would multiply.
        )

    async def lets_us_list_models(self) -> bool:
        """A sign of life that costs no tokens. Raises TransientError if there is none."""
        try:
            await self._client.get("/models", cast_to=bytes, options={"timeout": _CONNECT_SECONDS})
        except openai.APIConnectionError as error:
            raise self._unreachable(error) from None
        except openai.APIStatusError as error:
            # Any other status is a sign of life: many servers have no list of models.
            if error.status_code in (502, 503, 504):
                message = f"{self.shown_url} is not serving (HTTP {error.status_code})"
                raise faults.TransientError(message) from None
            return error.status_code not in (401, 403)
        return True

    async def close(self) -> None:
        await self._client.close()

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
            try:
                return self._read(await self._post(body), request)
            except openai.APIStatusError as error:
                status, text = error.status_code, error.response.text[:10_000]
                if faults.is_filtered(status, text):
                    return Reply("", Usage(), "filtered")
                may_adapt = left and status in (400, 422, 500)
                if adapted := self._dialect.adapt(text, request, body) if may_adapt else None:
                    request = adapted
                elif faults.is_overflow(status, text):
                    break
                else:
                    said, headers = self._summarize(text), error.response.headers
                    raise faults.classify(
                        self.shown_url, self._model, status, text, said, headers
                    ) from None
        return Reply("", Usage(), "overflow")

    async def _post(self, body: dict[str, Any]) -> bytes:
        try:
            # The raw call skips the client's typed models, which are slow, and which many
            # compatible servers do not quite fit.
            async with asyncio.timeout(self._timeout):
                return await self._client.post(
                    "/chat/completions",
                    body=body,
                    cast_to=bytes,
                    options={"headers": traces.headers()},
                )
        except TimeoutError:
            raise faults.TransientError(
                f"{self.shown_url} did not reply in {self._timeout:g} s. Raise --request-timeout"
            ) from None
        except openai.APIConnectionError as error:
            raise self._unreachable(error) from None

    def _unreachable(self, error: openai.APIConnectionError) -> faults.TransientError:
        cause = without_credentials(str(error.__cause__ or "")) or type(error.__cause__).__name__
        return faults.TransientError(
            f"cannot reach {self.shown_url} ({cause}). Start the server, or check --base-url"
        )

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
