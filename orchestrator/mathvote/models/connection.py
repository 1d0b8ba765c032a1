"""HTTP to one OpenAI-compatible server, through OpenAI's own client.

The client brings its settings from the environment. Its retries and its time-out are off, since
mathvote has its own, and bodies pass through it raw, since compatible servers bend its types.
"""

import functools
import urllib.request
from collections.abc import Mapping
from typing import Any
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

import httpx2
import openai

from mathvote.models.faults import TransientError
from mathvote.system.addresses import is_loopback_host, without_credentials
from mathvote.telemetry import traces

CONNECT_SECONDS = 10.0
# Many servers close an idle connection after 5 s.
_LIMITS = httpx2.Limits(max_connections=1_000, keepalive_expiry=4.5)


class Connection:
    """A pool of connections to the server at `url`, which opens on first use."""

    def __init__(self, url: str, key: str | None) -> None:
        self.shown_url = without_credentials(url)
        self._url, self._key = urlsplit(url), key

    async def send(self, path: str, body: Mapping[str, Any] | None = None) -> httpx2.Response:
        """Posts the body, or with none gets the path. Raises TransientError if nothing answers."""
        options: openai.RequestOptions = {"headers": traces.headers()}
        try:
            if body is None:
                return await self._client.get(path, cast_to=httpx2.Response, options=options)
            return await self._client.post(
                path, body=body, cast_to=httpx2.Response, options=options
            )
        except openai.APIStatusError as error:
            return error.response
        except Exception as error:  # Each transport, and a proxy's settings, fail in their own way.
            cause = error.__cause__ or error
            raise self.unreachable(str(cause) or type(cause).__name__) from None

    def unreachable(self, cause: str) -> TransientError:
        """The error for a server that gave no response."""
        cause = without_credentials(cause.replace(self._key, "***") if self._key else cause)
        return TransientError(
            f"cannot reach {self.shown_url} ({cause}). Start the server, or check --base-url"
        )

    async def close(self) -> None:
        if client := vars(self).pop("_client", None):
            await client.close()

    @functools.cached_property
    def _client(self) -> openai.AsyncOpenAI:
        url, query = self._url, dict(parse_qsl(self._url.query))
        path = url.path.rstrip("/").removesuffix("/chat/completions")
        is_azure = self._key and "api-version" in query  # That API takes a key only in its header.
        return openai.AsyncOpenAI(
            base_url=f"{url.scheme}://{_host_and_port(url)}{path}",
            api_key=self._key or "none",
            default_query=query,
            default_headers={"api-key": str(self._key)} if is_azure else None,
            max_retries=0,
            timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
            http_client=_http_client(url),
        )


def _http_client(url: SplitResult) -> httpx2.AsyncClient:
    """aiohttp's transport, which takes the least CPU, unless the proxy speaks SOCKS."""
    proxy = _proxy_for(url)
    is_socks = proxy is not None and proxy.startswith("socks")
    kind = openai.DefaultAsyncHttpxClient if is_socks else openai.DefaultAioHttpClient
    login = unquote(url.username or ""), unquote(url.password or "")
    return kind(
        proxy=proxy,
        trust_env=False,  # It would send even loopback through a proxy.
        verify=httpx2.create_ssl_context(),
        auth=login if any(login) else None,
        limits=_LIMITS,
    )


def _proxy_for(url: SplitResult) -> str | None:
    proxies = urllib.request.getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    is_direct = is_loopback_host(url.hostname or "") or urllib.request.proxy_bypass(
        _host_and_port(url)
    )
    if not proxy or is_direct:
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _host_and_port(url: SplitResult) -> str:
    return url.netloc.rpartition("@")[2]
