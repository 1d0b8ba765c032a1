"""MCP over HTTP, without sessions, so that any replica can take any request."""

import sys
from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Any

from mcp.server.mcpserver import Context
from mcp.server.transport_security import TransportSecuritySettings
from starlette.types import Receive, Scope, Send

from mathvote.checking.check import Submission
from mathvote.domain.program import Sandbox
from mathvote.domain.results import Check, Grade, Solution
from mathvote.gateway.gateway import Gateway, OnAttempt
from mathvote.gateway.record import Record
from mathvote.gateway.sandbox import TenantSandbox
from mathvote.server.mcp.tools import make_server


@dataclass(frozen=True)
class _AsTenant:
    gateway: Gateway
    record: Record

    async def solve(
        self, question: str, options: Mapping[str, Any], on_attempt: OnAttempt
    ) -> Solution:
        return await self.gateway.solve(self.record, question, options, on_attempt)

    async def check(
        self, submit: Callable[[], Submission], options: Mapping[str, Any], on_attempt: OnAttempt
    ) -> Check:
        return await self.gateway.check(self.record, submit, options, on_attempt)

    async def grade(self, answer: str, key: str, question: str | None) -> Grade:
        return await self.gateway.grade(self.record, answer, key, question)

    @property
    def sandbox(self) -> Sandbox:
        return TenantSandbox(self.gateway, self.record)


class McpEndpoint:
    def __init__(self, gateway: Gateway) -> None:
        def service_for(context: Context[Any, Any]) -> _AsTenant:
            request: Any = context.request_context.request
            return _AsTenant(gateway, request.state.record)

        server = make_server(service_for)
        # Our guard has checked the Host, the Origin and the size, as it does on every route.
        unchecked = TransportSecuritySettings(enable_dns_rebinding_protection=False)
        server.streamable_http_app(
            stateless_http=True, transport_security=unchecked, max_request_body_size=sys.maxsize
        )
        self._sessions = server.session_manager

    def running(self) -> AbstractAsyncContextManager[None]:
        return self._sessions.run()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._sessions.handle_request(scope, receive, send)
