"""HTTP to one OpenAI-compatible server: its address, credentials, proxy and certificates.

OpenAI's own client is not used: it doubles a command's start, and is dear for each call.
"""

import functools
import os
import urllib.request
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import SplitResult, parse_qs, urlsplit

import aiohttp

from mathvote.models.faults import TransientError
from mathvote.system.addresses import is_loopback_host, without_credentials
from mathvote.telemetry import traces

CONNECT_SECONDS = 10.0
_MOST_CONNECTIONS = 1_000
# Many servers close an idle connection after 5 s.
_IDLE_SECONDS = 4.5
_HEADER_VARIABLES = {"openai-organization": "OPENAI_ORG_ID", "openai-project": "OPENAI_PROJECT_ID"}


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    content: bytes


class Connection:
    def __init__(self, url: str, key: str | None) -> None:
        self.shown_url = without_credentials(url)
        parts = urlsplit(url)
        self._base = parts._replace(path=parts.path.rstrip("/").removesuffix("/chat/completions"))
        self._headers, self._proxy = _headers_for(parts, key), _proxy_for(parts)

    async def send(self, path: str, body: Mapping[str, Any] | None = None) -> Response:
        """Posts the body, or with none gets the path. Raises TransientError if nothing answers."""
        try:
            async with self._session.request(
                "GET" if body is None else "POST",
                self._base._replace(path=self._base.path + path).geturl(),
                json=body,
                headers=self._headers | traces.headers(),
                proxy=self._proxy,
            ) as response:
                return Response(response.status, response.headers, await response.read())
        except aiohttp.ClientResponseError as error:  # Its own text would show the headers.
            raise self.unreachable(error.message or type(error).__name__) from None
        except (aiohttp.ClientError, OSError, ValueError) as error:
            raise self.unreachable(str(error) or type(error).__name__) from None

    def unreachable(self, cause: str) -> TransientError:
        return TransientError(
            f"cannot reach {self.shown_url} ({without_credentials(cause)}). "
            "Start the server, or check --base-url"
        )

    async def close(self) -> None:
        if session := vars(self).pop("_session", None):
            await session.close()

    @functools.cached_property
    def _session(self) -> aiohttp.ClientSession:
        tls: Any = True
        if self._base.scheme == "https":
            import httpx2

            tls = httpx2.create_ssl_context()  # It finds the system's authorities on any platform.
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                limit=_MOST_CONNECTIONS, keepalive_timeout=_IDLE_SECONDS, ssl=tls
            ),
            timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS),
        )


def _headers_for(url: SplitResult, key: str | None) -> dict[str, str]:
    """With those that OpenAI's client takes from the environment."""
    headers = {"accept": "application/json", "authorization": f"Bearer {key or 'none'}"}
    if key and "api-version" in parse_qs(url.query):
        headers["api-key"] = key  # Azure's versioned API takes a key only here.
    for name, variable in _HEADER_VARIABLES.items():
        if value := os.environ.get(variable):
            headers[name] = value
    for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines():
        name, colon, value = line.partition(":")
        if colon:
            headers[name.strip().lower()] = value.strip()
    if url.username or url.password:
        del headers["authorization"]  # The URL's own are sent instead.
    return headers


def _proxy_for(url: SplitResult) -> str | None:
    proxies, host = urllib.request.getproxies(), url.netloc.rpartition("@")[2]
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or is_loopback_host(url.hostname or "") or urllib.request.proxy_bypass(host):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"
