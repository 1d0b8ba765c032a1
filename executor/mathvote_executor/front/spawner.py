"""The front's end of one zygote: starts it, keeps spare runs ready, and has dead ones reaped."""

import asyncio
import contextlib
import importlib.util
import os
import signal
import socket
import subprocess
import sys
from collections import deque
from dataclasses import dataclass
from pathlib import Path

from mathvote_executor.front import usage
from mathvote_executor.front.outcome import CannotStart, SandboxUnavailable
from mathvote_executor.run import libraries, wire

_SPARES = 2
_START_SECONDS = 120
_FORK_SECONDS = 10

# All that a program finds in its environment, or on its stack.
_ENVIRONMENT = {
    "LC_ALL": "C.UTF-8",
    "TZ": "UTC",
    "LD_BIND_NOW": "1",  # Or each run would look up the same functions of libc again.
    "MALLOC_ARENA_MAX": "1",  # Each further arena would take 64 MiB of the memory limit.
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
}
_BOOT = (
    "import sys; sys.path.append(sys.argv[1]); from mathvote_executor import zygote; "
    "sys.path.pop(); zygote.main(*sys.argv[2:])"
)


@dataclass(frozen=True)
class Run:
    """A forked process that has had no program yet, and the front's ends of its pipes."""

    pid: int
    pipes: list[int]


class Spawner:
    def __init__(self, flavour: str, *, landlock: bool, packages: Path | None = None) -> None:
        self.flavour = flavour
        self.landlock_abi = 0
        self.resident_bytes = 0
        self.died = asyncio.Event()
        self._loop = asyncio.get_running_loop()
        self._forking: deque[list[int]] = deque()
        self._spares: deque[Run] = deque()
        self._takers: deque[asyncio.Future[None]] = deque()
        self._reaping: dict[int, asyncio.Future[int | None]] = {}
        self._control, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._control.setblocking(False)
        root = str(Path(__file__).parents[2])
        arguments = [root, flavour, "yes" if landlock else "no", str(packages or "")]
        arguments += _package_parents()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-I", "-S", "-X", "utf8", "-c", _BOOT, *arguments],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                env=_ENVIRONMENT,
                start_new_session=True,
            )

    async def wait_ready(self) -> None:
        try:
            async with asyncio.timeout(_START_SECONDS):
                packet = await self._loop.sock_recv(self._control, wire.PACKET.size)
        except TimeoutError:
            raise CannotStart(f"the zygote took over {_START_SECONDS} s to start") from None
        if not packet:
            _, stderr = await asyncio.to_thread(self._process.communicate)
            reason = stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise CannotStart(f"the zygote did not start: {reason or 'it was killed'}")
        _, pid, self.landlock_abi = wire.PACKET.unpack(packet)
        self.resident_bytes = usage.measure(pid).resident_bytes
        self._loop.add_reader(self._control, self._on_packets)
        self.refill()

    async def take(self) -> Run:
        while not self._spares:
            if self.died.is_set():
                raise SandboxUnavailable("the sandbox is restarting")
            taker = self._loop.create_future()
            self._takers.append(taker)
            self.refill()
            try:
                await asyncio.wait_for(taker, _FORK_SECONDS)
            except TimeoutError:
                self._give_up()
        return self._spares.popleft()

    def refill(self) -> None:
        while len(self._spares) + len(self._forking) < _SPARES and not self.died.is_set():
            self._request_fork()

    def kill(self, run: Run, gone: "asyncio.Future[int | None]") -> None:
        """Kills `run`. Once it is reaped, `gone` gets its wait status, or None if that is lost."""
        if self.died.is_set():
            gone.set_result(None)
            return
        os.kill(run.pid, signal.SIGKILL)
        self._reaping[run.pid] = gone
        self._send(wire.PACKET.pack(wire.REAP, run.pid, 0), [])

    async def close(self) -> None:
        self._give_up()
        await asyncio.to_thread(self._reap_group)

    def _request_fork(self) -> None:
        pairs = [os.pipe() for _ in range(wire.DESCRIPTORS)]
        pairs[wire.JOB] = pairs[wire.JOB][::-1]
        ours, theirs = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
        for pipe in ours:
            os.set_blocking(pipe, False)
        self._forking.append(ours)
        self._send(wire.PACKET.pack(wire.FORK, 0, 0), theirs)
        close_all(theirs)

    def _send(self, packet: bytes, pipes: list[int]) -> None:
        try:
            socket.send_fds(self._control, [packet], pipes)
        except OSError:
            self._give_up()

    def _on_packets(self) -> None:
        try:
            packet = self._control.recv(wire.PACKET.size)
        except BlockingIOError:
            return
        except OSError:
            packet = b""
        if not packet:
            self._give_up()
            return
        verb, pid, number = wire.PACKET.unpack(packet)
        if verb == wire.REAP:
            self._reaping.pop(pid).set_result(number)
        elif pid:
            self._spares.append(Run(pid, self._forking.popleft()))
            self._wake_takers()
        else:
            close_all(self._forking.popleft())
            self._wake_takers(f"a run could not be forked: {os.strerror(number)}")

    def _wake_takers(self, failure: str | None = None) -> None:
        while self._takers:
            taker = self._takers.popleft()
            if taker.done():
                continue
            if failure:
                taker.set_exception(SandboxUnavailable(failure))
            else:
                taker.set_result(None)

    def _give_up(self) -> None:
        if self.died.is_set():
            return
        self.died.set()
        if self._process.returncode is None:
            os.killpg(self._process.pid, signal.SIGKILL)
        self._loop.remove_reader(self._control)
        self._control.close()
        for pipes in [*self._forking, *(run.pipes for run in self._spares)]:
            close_all(pipes)
        self._forking.clear()
        self._spares.clear()
        while self._reaping:
            self._reaping.popitem()[1].set_result(None)
        self._wake_takers()

    def _reap_group(self) -> None:
        """The front is a subreaper, so a dead zygote's runs have become its children."""
        self._process.wait()
        if self._process.stderr:
            self._process.stderr.close()
        with contextlib.suppress(ChildProcessError):
            while True:
                os.waitpid(-self._process.pid, 0)


def close_all(pipes: list[int]) -> None:
    for pipe in pipes:
        os.close(pipe)


def _package_parents() -> list[str]:
    specs = [importlib.util.find_spec(name) for name in libraries.PACKAGES]
    return sorted({str(Path(spec.origin).parents[1]) for spec in specs if spec and spec.origin})
