"""Any server that speaks OpenAI's chat completions."""

import asyncio
import json
import logging
import re
from collections.abc import Mapping
from typing import Any

import openai
import tenacity

from mathvote.domain.errors import model_unavailable
from mathvote.domain.protocols import Message
from mathvote.domain.results import Usage
from mathvote.models import dialect, faults
from mathvote.models.backend import Reply, Request, estimate_prompt, estimate_tokens
from mathvote.system.addresses import without_credentials

_TRIES = 4
_BACKOFF = tenacity.wait_exponential(multiplier=0.5, max=8) + tenacity.wait_random(0, 0.25)
_LONGEST_WAIT = 60.0
_CONNECT_SECONDS = 10.0

log = logging.getLogger(__name__)


class Endpoint:
    def __init__(
        self, url: str, key: str | None, model: str, timeout: float, extra_body: Mapping[str, Any]
    ) -> None:
        self._model, self._timeout, self._extra_body, self._key = model, timeout, extra_body, key
        self._shown_url = without_credentials(url)
        self._key_works = False
        self._quirks: frozenset[dialect.Quirk] = frozenset()
        self._client = openai.AsyncOpenAI(
            base_url=url,
            api_key=key or "none",
            timeout=openai.Timeout(None, connect=_CONNECT_SECONDS),
            # The default transport looks at every open connection for each request.
            http_client=openai.DefaultAioHttpClient(),
            max_retries=0,  # Retries happen in `complete` alone: two layers would multiply.
        )

    async def check(self) -> None:
        try:
            await self._client.get("/models", cast_to=bytes, options={"timeout": _CONNECT_SECONDS})
        except openai.APIConnectionError:
            raise model_unavailable(f"cannot reach {self._shown_url}") from None
        except openai.APIStatusError as error:
            # Any other status is a sign of life: many servers have no list of models.
            if error.status_code in (502, 503, 504):
                raise model_unavailable(f"{self._shown_url} is not serving") from None
            if error.status_code in (401, 403) and not self._key_works:
                # Some keys may chat, but not list.
                await self.complete(Request((Message("user", "Hello"),), max_tokens=16))
                self._key_works = True

    async def close(self) -> None:
        await self._client.close()

    async def complete(self, request: Request) -> Reply:
        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception(_worth_waiting_for),
            stop=tenacity.stop_after_attempt(_TRIES),
            wait=_wait,
            reraise=True,
        )
        try:
            reply: Reply = await retrying(self._adapt, request)
        except faults.TransientError as fault:
            error = model_unavailable(str(fault))
            error.retry_after, error.quote = fault.retry_after, fault.quote
            raise error from None
        return reply

    async def _adapt(self, request: Request) -> Reply:
        """Sends the request, and again for as long as the server asks for new changes."""
        while True:
            quirks = self._quirks
            body = dialect.build_body(self._model, request, quirks, self._extra_body)
            try:
                return self._read(await self._post(body), request)
            except openai.APIStatusError as error:
                status, text = error.status_code, error.response.text[:10_000]
                if faults.is_overflow(status, text):
                    return Reply("", Usage(), "overflow")
                if faults.is_filtered(status, text):
                    return Reply("", Usage(), "filtered")
                quirk = dialect.diagnose(text, body) if status in (400, 422, 500) else None
                if quirk is None or quirk in quirks:
                    said, headers = self._summarize(text), error.response.headers
                    url = self._shown_url
                    fault = faults.classify(url, self._model, status, text, said, headers)
                    fault.quote = said
                    raise fault from None
                if quirk not in self._quirks:
                    log.warning("%s refused a request, so mathvote is %s", self._model, quirk.value)
                    self._quirks |= {quirk}

    async def _post(self, body: dict[str, Any]) -> bytes:
        try:
            # The raw call skips the client's typed models, which are slow, and which many
            # compatible servers do not quite fit.
            async with asyncio.timeout(self._timeout):
                return await self._client.post("/chat/completions", body=body, cast_to=bytes)
        except TimeoutError:
            raise faults.TransientError(
                f"{self._shown_url} did not reply in {self._timeout:g} s. Raise --request-timeout"
            ) from None
        except openai.APIConnectionError as error:
            cause = str(error.__cause__ or "") or "the connection failed"
            raise faults.TransientError(
                f"cannot reach {self._shown_url} ({cause}). Start the server, or check --base-url"
            ) from None

    def _read(self, content: bytes, request: Request) -> Reply:
        try:
            response = json.loads(content)
            choice = response["choices"][0]
            text = choice["message"].get("content") or ""
            if isinstance(text, list):
                text = "".join(part["text"] for part in text if part.get("type") == "text")
            # A server that splits off reasoning sometimes files the whole reply under it.
            hidden = choice["message"].get("reasoning_content") or choice["message"].get(
                "reasoning"
            )
            text = (text.strip() or hidden or "").encode(errors="replace").decode()
            counted = response.get("usage") or {}
            usage = Usage(
                1,
                int(counted.get("prompt_tokens") or estimate_prompt(request.messages)),
                int(counted.get("completion_tokens") or estimate_tokens(text)),
            )
            endings = {"length": "cut_off", "content_filter": "filtered"}
            return Reply(text, usage, endings.get(choice.get("finish_reason"), "complete"))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            said = self._summarize(content[:10_000].decode(errors="replace"))
            fault = faults.TransientError(
                f"{self._shown_url} sent no chat completion ({said}). Check --base-url"
            )
            fault.quote = said
            raise fault from None

    def _summarize(self, body: str) -> str:
        if body.lstrip().startswith("<"):
            return "an HTML page"
        if message := re.search(r'"(?:message|detail|error)": ?"((?:[^"\\]|\\.)*)"', body):
            body = message[1]
        if self._key:
            body = body.replace(self._key, "***")
        return " ".join(body.split())[:200] or "no message"


def _worth_waiting_for(error: BaseException) -> bool:
    return isinstance(error, faults.TransientError) and (error.retry_after or 0) <= _LONGEST_WAIT


def _wait(state: tenacity.RetryCallState) -> float:
    fault = state.outcome and state.outcome.exception()
    return max(getattr(fault, "retry_after", None) or 0.0, _BACKOFF(state))
