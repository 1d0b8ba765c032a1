"""The front's end of one zygote: starts it, keeps spare runs ready, and has dead ones reaped."""

import asyncio
import contextlib
import importlib.util
import os
import signal
import socket
import subprocess
import sys
import time
from collections import deque
from pathlib import Path

from mathvote_executor.front import usage
from mathvote_executor.front.outcome import CannotStart, SandboxUnavailable
from mathvote_executor.front.process import Run
from mathvote_executor.front.scratch import ScratchRoot
from mathvote_executor.run import figures, libraries, wire

_SPARES, _MOST_SPARES = 2, 4
_START_SECONDS = 120
_FORK_SECONDS = 10
_CROWDED_SECONDS = 0.02

# All that a program finds in its environment, or on its stack.
_ENVIRONMENT = {
    "LC_ALL": "C.UTF-8",
    "TZ": "UTC",
    "LD_BIND_NOW": "1",  # Or each run would look up the same functions of libc again.
    "MALLOC_ARENA_MAX": "1",  # Each further arena would take 64 MiB of the memory limit.
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "MPLBACKEND": f"module://{figures.BACKEND}",
    "MPLCONFIGDIR": ".matplotlib",
    "MPL_IGNORE_SYSTEM_FONTS": "1",
}
_BOOT = (
    "import sys; sys.path.append(sys.argv[1]); from mathvote_executor import zygote; "
    "sys.path.pop(); zygote.main(*sys.argv[2:])"
)


class Spawner:
    """One zygote. With a `scratch` root, each of its runs gets a folder there."""

    def __init__(
        self, flavour: str, *, landlock: bool, scratch: ScratchRoot | None, packages: Path | None
    ) -> None:
        self.landlock_abi = 0
        self.resident_bytes = 0
        self.died = asyncio.Event()
        self._scratch = scratch
        self._loop = asyncio.get_running_loop()
        self._forking: deque[Run] = deque()
        self._spares: deque[Run] = deque()
        self._takers: deque[asyncio.Future[None]] = deque()
        self._reaping: dict[int, Run] = {}
        self._latest: Run | None = None
        self._latest_time = self._crowded_until = 0.0
        self._control, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._control.setblocking(False)
        # matplotlib wants a folder for its cache while it loads.
        self._folder = scratch.new_folder() if scratch else None
        arguments = [str(Path(__file__).parents[2]), flavour, str(theirs.fileno())]
        arguments += ["yes" if landlock else "no", scratch.path if scratch else ""]
        arguments += [str(packages or ""), *_package_parents()]
        # Runs keep the zygote's stream objects, so its streams must be of the same kinds as theirs.
        with theirs, open(os.memfd_create("input"), "rb") as stdin:
            self._process = subprocess.Popen(
                [sys.executable, "-I", "-S", "-X", "utf8", "-c", _BOOT, *arguments],
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
                cwd=self._folder.path if self._folder else "/",
                env=_ENVIRONMENT,
                process_group=0,
            )

    async def wait_ready(self) -> None:
        """Waits until the zygote has loaded its libraries. Raises CannotStart if it fails to."""
        try:
            async with asyncio.timeout(_START_SECONDS):
                packet = await self._loop.sock_recv(self._control, wire.PACKET.size)
        except TimeoutError:
            raise CannotStart(f"the zygote took over {_START_SECONDS} s to start") from None
        finally:
            if self._folder:
                self._folder.remove()
        if not packet:
            _, stderr = await asyncio.to_thread(self._process.communicate)
            reason = stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise CannotStart(f"the zygote did not start: {reason or 'it was killed'}")
        _, pid, self.landlock_abi = wire.PACKET.unpack(packet)
        self.resident_bytes = usage.measure(pid).resident_bytes
        self._loop.add_reader(self._control.fileno(), self._on_packets)
        self.refill()

    async def take(self) -> Run:
        """A run that has had no program. The caller must `kill` it."""
        while not self._spares:
            if self.died.is_set():
                raise SandboxUnavailable("the sandbox is restarting")
            taker = self._loop.create_future()
            self._takers.append(taker)
            self.refill()
            try:
                async with asyncio.timeout(_FORK_SECONDS):
                    await taker
            except TimeoutError:
                self._give_up()
        now, run = time.monotonic(), self._spares.popleft()
        if (
            self._latest
            and not self._latest.is_slight
            and now < self._latest_time + _CROWDED_SECONDS
        ):
            self._crowded_until = now + _CROWDED_SECONDS
        self._latest, self._latest_time = run, now
        return run

    def refill(self, killed: int = 0) -> None:
        """Has spare runs forked, and the run `killed` reaped on the way."""
        # A rehearsal shortens the wait of a lone caller, but takes processor time from many.
        is_urgent = bool(self._takers) or time.monotonic() < self._crowded_until
        while (
            killed or len(self._spares) + len(self._forking) < _SPARES
        ) and not self.died.is_set():
            try:
                run = Run(self, self._scratch)
            except OSError as error:
                self._wake_takers(f"a run could not be prepared: {error.strerror}")
                break
            self._forking.append(run)
            self._send(wire.PACKET.pack(wire.FORK, killed, is_urgent), run.for_the_zygote())
            run.close_their_ends()
            killed = 0
        if killed:
            self._send(wire.PACKET.pack(wire.REAP, killed, 0), [])

    def kill(self, run: Run) -> None:
        """Kills a run and has it reaped. Doing so again does nothing."""
        if run.is_killed:
            return
        run.is_killed = True
        if self.died.is_set():
            run.clean_up(None)
            return
        os.kill(run.pid, signal.SIGKILL)
        if run.is_slight and len(self._spares) + len(self._forking) < _MOST_SPARES:
            # Its death frees nothing worth waiting for, which saves two messages.
            run.clean_up(None)
            self.refill(run.pid)
        else:
            self._reaping[run.pid] = run
            self._send(wire.PACKET.pack(wire.REAP, run.pid, 0), [])
            self.refill()

    async def close(self) -> None:
        """Kills the zygote and all its runs."""
        self._give_up()
        await asyncio.to_thread(self._reap_group)

    def _send(self, packet: bytes, descriptors: list[int]) -> None:
        try:
            socket.send_fds(self._control, [packet], descriptors)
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
            if run := self._reaping.pop(pid, None):
                run.clean_up(number)
        elif pid:
            self._forking[0].pid = pid
            self._spares.append(self._forking.popleft())
            self._wake_takers()
        else:
            self._forking.popleft().clean_up(None)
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
        self._loop.remove_reader(self._control.fileno())
        self._control.close()
        for run in (*self._forking, *self._spares, *self._reaping.values()):
            run.clean_up(None)
        for runs in (self._forking, self._spares, self._reaping):
            runs.clear()
        self._wake_takers()

    def _reap_group(self) -> None:
        """The front is a subreaper, so a dead zygote's runs have become its children."""
        self._process.wait()
        for stream in filter(None, (self._process.stdout, self._process.stderr)):
            stream.close()
        with contextlib.suppress(ChildProcessError):
            while True:
                os.waitpid(-self._process.pid, 0)


def _package_parents() -> list[str]:
    specs = [importlib.util.find_spec(name) for name in (*libraries.PACKAGES, "pandas")]
    return sorted({str(Path(spec.origin).parents[1]) for spec in specs if spec and spec.origin})
