"""Clients of a running orchestrator. They return the same types as the local solver."""

from collections.abc import AsyncGenerator
from typing import Unpack

from mathvote.checking.check import Submission
from mathvote.client.asynchronous import Asynchronous
from mathvote.client.blocking import Blocking
from mathvote.client.connection import Connection
from mathvote.client.sandbox import RemoteSandbox
from mathvote.domain.keywords import MethodKeywords, RemoteKeywords
from mathvote.domain.results import Attempt, Check, Grade, Solution
from mathvote.domain.settings import Settings, amend


class AsyncClient(Asynchronous):
    """Has the orchestrator at `server`, a HOST:PORT, solve problems. Keywords override `settings`.

    A refusal under a quota raises MathvoteError, whose `retry_after` says how long to wait.
    """

    def __init__(
        self,
        server: str | None = None,
        settings: Settings | None = None,
        **changes: Unpack[RemoteKeywords],
    ) -> None:
        address = {"server": server} if server else {}
        self._connection = Connection(amend(settings, {**changes, **address}))
        self.sandbox = RemoteSandbox(self._connection)

    def stream(
        self, question: str, **changes: Unpack[MethodKeywords]
    ) -> AsyncGenerator[Attempt | Solution]:
        return self._connection.stream(question, changes)

    async def check(
        self,
        question: str,
        answer: str | float,
        working: str | None = None,
        *,
        hint: bool = False,
        **changes: Unpack[MethodKeywords],
    ) -> Check:
        return await self._connection.check(
            Submission.read(question, answer, working, hint), changes
        )

    async def grade(self, answer: str, key: str, question: str | None = None) -> Grade:
        return await self._connection.grade(answer, key, question)

    async def close(self) -> None:
        await self._connection.close()


class Client(Blocking):
    """The blocking twin of `AsyncClient`."""

    def __init__(
        self,
        server: str | None = None,
        settings: Settings | None = None,
        **changes: Unpack[RemoteKeywords],
    ) -> None:
        super().__init__(AsyncClient(server, settings, **changes))
