"""The Python API's methods that run a caller's own programs, here or on a server."""

from abc import ABC, abstractmethod
from collections.abc import Coroutine, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from mathvote.domain.program import (
    NEW_SESSION,
    Batch,
    Program,
    Run,
    Sandbox,
    check_session,
)
from mathvote.executors.client import ExecutorClient
from mathvote.executors.messages import Sender
from mathvote.transport import programs
from mathvote.transport.messages import from_message
from mathvote_proto import solver_pb2 as pb

if TYPE_CHECKING:
    from mathvote.client.connection import Connection

_T = TypeVar("_T")


@dataclass(frozen=True)
class GuestSandbox:
    """The sandbox of an executor that this process calls directly."""

    executor: ExecutorClient

    async def run(self, program: Program) -> Run:
        return await self.executor.execute(program, Sender(is_guest=True))

    async def run_many(self, batch: Batch) -> list[Run]:
        runs, _ = await self.executor.execute_many(batch, Sender(is_guest=True))
        return runs

    async def end_session(self, session: str) -> bool:
        return await self.executor.end_session(session)


@dataclass(frozen=True)
class RemoteSandbox:
    """The sandbox of an orchestrator."""

    connection: "Connection"

    async def run(self, program: Program) -> Run:
        request, repeatable = (
            programs.write_program(program),
            program.session in (None, NEW_SESSION),
        )
        response = await self.connection.call("Run", request, repeatable=repeatable)
        return from_message(response, Run)

    async def run_many(self, batch: Batch) -> list[Run]:
        response = await self.connection.call("RunMany", programs.write_batch(batch))
        return [from_message(each, Run) for each in response.runs]

    async def end_session(self, session: str) -> bool:
        check_session(session)
        response = await self.connection.call("EndSession", pb.EndSessionRequest(session=session))
        return bool(response.existed)


class AsyncPrograms:
    """The part of a solver or a client that runs programs."""

    sandbox: Sandbox

    async def run(
        self,
        code: str,
        stdin: str = "",
        *,
        timeout: float | None = None,
        memory: int | None = None,
        files: Mapping[str, bytes] | None = None,
        fetch_files: Sequence[str] = (),
        session: str | None = None,
    ) -> Run:
        """Runs a Python program in the sandbox, within `timeout` seconds and `memory` MiB.

        A program's own failure is a normal result. A limit above the executor's is lowered to it,
        and the run's `notices` say so.

        Args:
            files: What the program's working folder starts with, by relative name.
            fetch_files: The names of the files to bring back from that folder.
            session: "new" starts a session, which keeps variables and files. The `session` of a
                run continues it. If it is gone, MathvoteError has the reason "SESSION_LOST".
        """
        program = Program(
            code,
            stdin,
            timeout,
            memory,
            files=files or {},
            fetch_files=fetch_files,
            session=session,
        )
        return await self.sandbox.run(program)

    async def run_many(
        self,
        code: str,
        inputs: Sequence[str],
        *,
        stop_at_failure: bool = False,
        timeout: float | None = None,
        memory: int | None = None,
        files: Mapping[str, bytes] | None = None,
        fetch_files: Sequence[str] = (),
    ) -> list[Run]:
        """Runs one program on each standard input, in a fresh process with the limits of `run`.

        The runs come in the order of the inputs. With `stop_at_failure`, the first run that has
        not `succeeded` is the last.
        """
        program = Program(code, "", timeout, memory, files=files or {}, fetch_files=fetch_files)
        return await self.sandbox.run_many(Batch(program, inputs, stop_at_failure))

    async def end_session(self, session: str) -> bool:
        """Ends a sandbox session, and says whether it still existed."""
        return await self.sandbox.end_session(session)


class BlockingPrograms(ABC):
    """The blocking twin of `AsyncPrograms`."""

    _twin: AsyncPrograms

    @abstractmethod
    def _wait(self, work: Coroutine[Any, Any, _T]) -> _T:
        """Runs `work` on the twin's event loop, and returns its result."""

    def run(
        self,
        code: str,
        stdin: str = "",
        *,
        timeout: float | None = None,
        memory: int | None = None,
        files: Mapping[str, bytes] | None = None,
        fetch_files: Sequence[str] = (),
        session: str | None = None,
    ) -> Run:
        return self._wait(
            self._twin.run(
                code,
                stdin,
                timeout=timeout,
                memory=memory,
                files=files,
                fetch_files=fetch_files,
                session=session,
            )
        )

    def run_many(
        self,
        code: str,
        inputs: Sequence[str],
        *,
        stop_at_failure: bool = False,
        timeout: float | None = None,
        memory: int | None = None,
        files: Mapping[str, bytes] | None = None,
        fetch_files: Sequence[str] = (),
    ) -> list[Run]:
        return self._wait(
            self._twin.run_many(
                code,
                inputs,
                stop_at_failure=stop_at_failure,
                timeout=timeout,
                memory=memory,
                files=files,
                fetch_files=fetch_files,
            )
        )

    def end_session(self, session: str) -> bool:
        return self._wait(self._twin.end_session(session))

    run.__doc__ = AsyncPrograms.run.__doc__
    run_many.__doc__ = AsyncPrograms.run_many.__doc__
    end_session.__doc__ = AsyncPrograms.end_session.__doc__
