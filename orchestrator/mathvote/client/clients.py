"""Clients of a running orchestrator. They return the same types as the local solver."""

from collections.abc import AsyncGenerator
from typing import Unpack

from mathvote.client.connection import Connection
from mathvote.domain.keywords import RemoteKeywords
from mathvote.domain.results import Attempt, Solution
from mathvote.domain.settings import Settings, amend
from mathvote.solver.asynchronous import Asynchronous
from mathvote.solver.blocking import Blocking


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

    def stream(self, question: str) -> AsyncGenerator[Attempt | Solution]:
        return self._connection.stream(question, {})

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
