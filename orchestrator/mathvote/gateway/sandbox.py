"""The sandbox as one request's caller sees it, whichever protocol the request came by."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from mathvote.domain.program import Batch, Program, Run
from mathvote.gateway.gateway import Gateway
from mathvote.gateway.record import Record

_Work = TypeVar("_Work", Program, Batch)


@dataclass(frozen=True)
class TenantSandbox:
    """Acts for the tenant whose key is in the record, and records the request.

    In place of a program or a batch, a method takes a function that reads it from the request.
    Its refusal is then recorded too, and comes only after the key has passed.
    """

    gateway: Gateway
    record: Record

    async def run(self, program: Program | Callable[[], Program]) -> Run:
        """Runs one program."""
        async with self.gateway.as_tenant(self.record, "run") as tenant:
            return await self.gateway.runs.run(tenant, _read(program), self.record)

    async def run_many(self, batch: Batch | Callable[[], Batch]) -> list[Run]:
        """Runs one program on many inputs."""
        async with self.gateway.as_tenant(self.record, "run_many") as tenant:
            return await self.gateway.runs.run_many(tenant, _read(batch), self.record)

    async def end_session(self, session: str) -> bool:
        """Ends a session, and says whether it still existed."""
        async with self.gateway.as_tenant(self.record, "end_session") as tenant:
            return await self.gateway.runs.end_session(tenant, session, self.record)


def _read(work: _Work | Callable[[], _Work]) -> _Work:
    return work() if callable(work) else work
