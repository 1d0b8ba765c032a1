"""What every request to the web port passes first, whichever route it is for.

In order: the site that it comes from, its key, and its body within the limits on size, time and
memory. Then the route runs, until it ends or the caller hangs up.
"""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Collection, Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mathvote.domain.errors import MathvoteError, Unavailable
from mathvote.gateway.gateway import Gateway
from mathvote.gateway.keyring import Tenant
from mathvote.gateway.memory import REQUEST_BYTES, Hold, check_size
from mathvote.gateway.record import CallerLeft, Record, headers_of
from mathvote.gateway.refusals import server_busy
from mathvote.server.http import bodies
from mathvote.server.http.policy import Policies, Policy, policy_for
from mathvote.server.http.refusals import refusal
from mathvote.system.addresses import is_loopback_host
from mathvote.system.tasks import cancel_all

_LARGEST_WRITE = 64 * 1024

_CONTENT_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; "
    "font-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
_ALWAYS = [
    (b"content-security-policy", _CONTENT_POLICY.encode()),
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
        is_loopback: The port listens only on this machine.
        mcp_path: Its specification wants `Origin` checked whether or not there are keys.
    """

    origins: Collection[str]
    has_keys: bool
    is_loopback: bool
    mcp_path: str
    policies: Policies


class Guard:
    """The ASGI application around all routes. It gives each its record, as `state.record`."""

    def __init__(self, app: ASGIApp, gateway: Gateway, rules: Rules) -> None:
        self._app, self._gateway, self._rules = app, gateway, rules
        self._large_body_turn = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = headers_of(
            (name.decode(), value.decode("latin-1")) for name, value in scope["headers"]
        )
        peer, _ = scope.get("client") or ("", 0)
        record = self._gateway.open_record(headers, time.monotonic(), peer)
        policy = policy_for(scope["path"], self._rules.policies)
        scope["state"] = {"record": record}
        if policy.body == "json":  # Although curl calls it a form.
            others = [each for each in scope["headers"] if each[0] != b"content-type"]
            scope["headers"] = [*others, (b"content-type", b"application/json")]

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = [*message.get("headers", ()), (b"x-request-id", record.request_id.encode())]
                message = {**message, "headers": [*own, *_ALWAYS]}
            await send(message)

        try:
            if policy.solves and await self._gateway.sheds(headers, peer):
                raise server_busy()
            await self._serve(scope, record, policy, receive, send_with_headers)
        except CallerLeft:
            return
        except MathvoteError as error:
            await refusal(error, record.request_id, policy.shape)(scope, receive, send_with_headers)
        except Exception:
            with record.keeping("request"):  # It logs the fault, and the server then sends a 500.
                raise

    async def _serve(
        self, scope: Scope, record: Record, policy: Policy, receive: Receive, send: Send
    ) -> None:
        gateway = self._gateway
        with contextlib.ExitStack() as held:
            async with gateway.screening(record, "request"):
                self._check_site(scope["path"], record.headers)
                tenant = None if policy.is_public else gateway.identify(record)
                hold = held.enter_context(
                    gateway.memory.hold(record.fields["tenant"], REQUEST_BYTES)
                )
                declared = int(record.headers.get("content-length", 0))
                body = await _body(receive, declared, policy, tenant, hold, self._large_body_turn)
            exchange = _Exchange(body, receive, send, hold)
            await exchange.run(self._app, scope)
            if exchange.fault:
                async with gateway.screening(record, "request"):
                    raise exchange.fault

    def _check_site(self, path: str, headers: Mapping[str, str]) -> None:
        rules, host, origin = self._rules, headers.get("host", ""), headers.get("origin")
        is_own_page = origin is not None and origin.partition("://")[2] == host
        if rules.has_keys:
            # We have no page that calls MCP, and a rebound name makes any page look like our own.
            is_allowed = path != rules.mcp_path or (is_own_page and _names_this_machine(host))
        elif rules.is_loopback and not _names_this_machine(host):
            cause = "this server has no keys, so it answers only to localhost. Give it --tenants"
            raise Unavailable(cause, reason="FOREIGN_SITE", permanent=True)
        else:
            is_allowed = is_own_page
        if not (is_allowed or origin is None or origin in rules.origins):
            cause = (
                "pages of another site may not call this server. Its operator can --allow-origin"
            )
            raise Unavailable(cause, reason="FOREIGN_SITE", permanent=True)


async def _body(
    receive: Receive,
    declared: int,
    policy: Policy,
    tenant: Tenant | None,
    hold: Hold,
    turn: asyncio.Lock,
) -> bytes | AsyncIterator[bytes]:
    largest, before = policy.largest_body_from(tenant), hold.size
    check_size(declared, largest)
    if policy.body == "stream":
        return bodies.pieces(receive, largest)
    try:
        body = await bodies.read_whole(receive, declared, largest, hold)
        if policy.body == "json":
            await bodies.screen_json(body, hold, turn)
    except MathvoteError:
        hold.resize(before)  # The refusal may wait, and the body does not.
        raise
    return body


class _Exchange:
    """Stands between one route and its caller. The route never sees the caller leave.

    It is cancelled instead, and so it is when a body that it streams breaks a limit. `fault` then
    says which.
    """

    def __init__(
        self, body: bytes | AsyncIterator[bytes], receive: Receive, send: Send, hold: Hold
    ) -> None:
        self._body, self._receive, self._send, self._hold = body, receive, send, hold
        self._body_ended = asyncio.Event()
        self._gave_all = self._is_answered = False
        self.fault: Exception | None = None

    async def run(self, app: ASGIApp, scope: Scope) -> None:
        if isinstance(self._body, bytes):
            self._body_ended.set()
        self._route = route = asyncio.ensure_future(app(scope, self._give_body, self._answer))
        watch = asyncio.create_task(self._cancel_on_leaving())
        try:
            await asyncio.wait([route])
        finally:
            await cancel_all([watch, route])
        if not route.cancelled():
            route.result()

    async def _give_body(self) -> Message:
        if not self._gave_all:
            if isinstance(self._body, bytes):
                self._gave_all = True
                return {"type": "http.request", "body": self._body}
            try:
                if (piece := await anext(self._body, None)) is None:
                    self._gave_all = True
                    self._body_ended.set()
                return {
                    "type": "http.request",
                    "body": piece or b"",
                    "more_body": piece is not None,
                }
            except (MathvoteError, CallerLeft) as fault:
                self.fault = fault
                self._route.cancel()
        return await asyncio.Future[Message]()

    async def _answer(self, message: Message) -> None:
        if message["type"] != "http.response.body":
            return await self._send(message)
        content, before = message.get("body", b""), self._hold.size
        if len(content) > _LARGEST_WRITE:
            # In pieces, so that what a slow reader has not taken stays here, where it is counted.
            self._hold.resize(before + len(content), force=True)
            for start in range(0, len(content), _LARGEST_WRITE):
                piece = content[start : start + _LARGEST_WRITE]
                await self._send({**message, "body": piece, "more_body": True})
            self._hold.resize(before)
            message = {**message, "body": b""}
        self._is_answered = not message.get("more_body")
        return await self._send(message)

    async def _cancel_on_leaving(self) -> None:
        await self._body_ended.wait()
        await self._receive()  # After the body, this is the end of the exchange.
        if not self._is_answered:
            self._route.cancel()


def _names_this_machine(host: str) -> bool:
    try:
        return is_loopback_host(urlsplit(f"//{host}").hostname or "")
    except ValueError:
        return False
