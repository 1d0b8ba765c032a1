"""What every request to the web port passes first, whichever route it is for.

In order: the site that it comes from, its key, and its body within the limits on size and time.
Then the route runs, until it ends or the caller hangs up.
"""

import asyncio
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mathvote.domain.errors import MathvoteError, Unavailable
from mathvote.gateway.gateway import Gateway
from mathvote.gateway.record import CallerLeft, Record
from mathvote.server.http.refusals import Shape, plain_shape, refusal
from mathvote.system.addresses import is_loopback_host
from mathvote.system.tasks import cancel_all

MAX_BODY, MAX_UPLOAD = 2**20, 5 * 2**20
BODY_SECONDS = 30

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
_ALWAYS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


@dataclass(frozen=True, kw_only=True)
class Rules:
    """How the guard treats each request.

    Attributes:
        origins: The other sites whose pages may call.
        has_keys: If not, a request from another site's page could spend the user's tokens.
        public, uploads: The paths that need no key, and those that take a larger body.
        shapes: By path, how a refusal looks if it is not plain.
    """

    origins: Collection[str]
    has_keys: bool
    is_loopback: bool
    public: Collection[str]
    uploads: Collection[str]
    shapes: Mapping[str, Shape]


class Guard:
    def __init__(self, app: ASGIApp, gateway: Gateway, rules: Rules) -> None:
        self._app, self._gateway, self._rules = app, gateway, rules

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = {
            name.decode(): value.decode("latin-1") for name, value in reversed(scope["headers"])
        }
        record, path = Record(headers, time.monotonic()), scope["path"]
        scope["state"] = {"record": record}
        # Every body but an upload is JSON, although curl calls it a form.
        others = [each for each in scope["headers"] if each[0] != b"content-type"]
        scope["headers"] = [*others, (b"content-type", b"application/json")]

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = [*message.get("headers", ()), (b"x-request-id", record.request_id.encode())]
                message = {**message, "headers": [*own, *_ALWAYS]}
            await send(message)

        try:
            async with self._gateway.screening(record, "request"):
                self._check_site(headers)
                if path not in self._rules.public:
                    self._gateway.identify(record)
                most = MAX_UPLOAD if path in self._rules.uploads else MAX_BODY
                body = await _read_body(receive, headers, most)
            await self._serve(scope, body, receive, send_with_headers)
        except CallerLeft:
            return
        except MathvoteError as error:
            response = refusal(error, record.request_id, self._rules.shapes.get(path, plain_shape))
            await response(scope, receive, send_with_headers)
        except Exception:
            with record.keeping("request"):  # It logs the fault, and the server then sends a 500.
                raise

    def _check_site(self, headers: Mapping[str, str]) -> None:
        rules, host, origin = self._rules, headers.get("host", ""), headers.get("origin")
        if rules.has_keys:
            return
        if rules.is_loopback and not _names_this_machine(host):
            cause = "this server has no keys, so it answers only to localhost. Give it --tenants"
        elif origin is None or origin in rules.origins or origin.partition("://")[2] == host:
            return
        else:
            cause = (
                "pages of another site may not call this server. Its operator can --allow-origin"
            )
        raise Unavailable(cause, reason="FOREIGN_SITE", permanent=True)

    async def _serve(self, scope: Scope, body: bytes, receive: Receive, send: Send) -> None:
        """A route never sees the caller leave. It is cancelled instead."""
        unread: asyncio.Queue[Message] = asyncio.Queue()
        unread.put_nowait({"type": "http.request", "body": body})
        is_answered = False

        async def send_and_note(message: Message) -> None:
            nonlocal is_answered
            is_answered = message["type"] == "http.response.body" and not message.get("more_body")
            await send(message)

        async def cancel_on_leaving() -> None:
            await receive()  # The body has been read, so this is the end of the exchange.
            if not is_answered:
                route.cancel()

        route = asyncio.ensure_future(self._app(scope, unread.get, send_and_note))
        watch = asyncio.create_task(cancel_on_leaving())
        try:
            await asyncio.wait([route])
        finally:
            await cancel_all([watch, route])
        if not route.cancelled():
            route.result()


def _names_this_machine(host: str) -> bool:
    try:
        return is_loopback_host(urlsplit(f"//{host}").hostname or "")
    except ValueError:
        return False


async def _read_body(receive: Receive, headers: Mapping[str, str], most: int) -> bytes:
    body, declared, has_more = bytearray(), int(headers.get("content-length", 0)), True
    try:
        async with asyncio.timeout(BODY_SECONDS):
            while has_more and max(len(body), declared) <= most:
                if (message := await receive())["type"] == "http.disconnect":
                    raise CallerLeft
                body += message.get("body", b"")
                has_more = message.get("more_body", False)
    except TimeoutError:
        raise Unavailable(
            f"the body took over {BODY_SECONDS} s to arrive", reason="TOO_SLOW"
        ) from None
    if max(len(body), declared) > most:
        raise Unavailable(f"the body is larger than {most >> 20} MiB", reason="TOO_LARGE")
    return bytes(body)
