"""The zygotes: picks one for a program, starts it on first use, and replaces one that dies."""

import asyncio
import contextlib
import logging
import re
import shutil
from collections.abc import Awaitable, Callable
from pathlib import Path

from mathvote_executor.front import metrics
from mathvote_executor.front.outcome import CannotStart, SandboxUnavailable
from mathvote_executor.front.process import Run
from mathvote_executor.front.proof import prove
from mathvote_executor.front.scratch import ScratchRoot
from mathvote_executor.front.spawner import Spawner
from mathvote_executor.run import kernel, libraries
from mathvote_executor.run.landlock import available_abi

_DATA_PACKAGES = {"pandas", "matplotlib", "pylab"}
_PACKAGE = re.compile(
    rf"(?:import|from|,) ({'|'.join((*libraries.PACKAGES, *_DATA_PACKAGES))})\b".encode()
)
_RESTART_PAUSE = 1.0
_IN_MEMORY, _ROOMY_BYTES = Path("/dev/shm"), 4 * 2**30

log = logging.getLogger(__name__)


class Zygotes:
    """One zygote of each flavour.

    Forking a small process is several times cheaper, so each flavour has its own set of packages
    loaded. A run can import any other from disk, but that takes Landlock. Without it, one zygote
    has them all.
    """

    def __init__(self, *, landlock: bool, scratch: Path | None, packages: Path | None) -> None:
        self.layers: list[str] = []
        self.landlock_abi = available_abi() if landlock else 0
        self.scratch = _open_scratch(scratch) if self.landlock_abi else None
        self._packages = packages
        self._spawners: dict[str, Spawner] = {}
        self._starting: dict[str, asyncio.Task[None]] = {}
        self._keepers: list[asyncio.Task[None]] = []

    @property
    def ready(self) -> bool:
        """False while a dead zygote is being replaced."""
        return not any(spawner.died.is_set() for spawner in self._spawners.values())

    async def start(self, on_change: Callable[[], Awaitable[None]], *, in_a_hurry: bool) -> None:
        """Starts the usual zygotes, or `in_a_hurry` only one. The others start on first use.

        From then on dead ones are replaced, and `on_change` is called as `ready` changes.
        """
        kernel.prctl(kernel.PR_SET_DUMPABLE, 0)
        kernel.prctl(kernel.PR_SET_CHILD_SUBREAPER, 1)
        self._on_change = on_change
        if not (self.landlock_abi and in_a_hurry):
            await self._add("scientific")
        if self.landlock_abi:
            await self._add("plain")

    async def close(self) -> None:
        """Kills the zygotes with their runs, and removes the scratch folders."""
        tasks = [*self._keepers, *self._starting.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        for spawner in self._spawners.values():
            await spawner.close()
        if self.scratch:
            self.scratch.close()

    async def take(self, code: bytes, *, for_session: bool = False) -> Run:
        """A fresh run for a program. The choice of zygote is a guess that affects speed alone."""
        named = {name.decode() for name in _PACKAGE.findall(code)}
        if not self.landlock_abi:
            flavour = "scientific"
        elif named & _DATA_PACKAGES:
            flavour = "data"
        elif not named <= {"numpy", "scipy"} or named == {"numpy"}:
            flavour = "scientific"
        elif named:
            flavour = "scipy"
        else:  # A session's later programs are likely to want sympy.
            flavour = "scientific" if for_session else "plain"
        return await (self._spawners.get(flavour) or await self._on_first_use(flavour)).take()

    async def _on_first_use(self, flavour: str) -> Spawner:
        if flavour not in self._starting or self._starting[flavour].done():
            self._starting[flavour] = asyncio.create_task(self._add(flavour))
        try:
            await asyncio.shield(self._starting[flavour])
        except (CannotStart, OSError) as error:
            raise SandboxUnavailable(str(error)) from None
        return self._spawners[flavour]

    async def _add(self, flavour: str) -> None:
        await self._spawn(flavour)
        self._keepers.append(asyncio.create_task(self._keep(flavour)))

    async def _spawn(self, flavour: str) -> None:
        spawner = Spawner(
            flavour, landlock=self.landlock_abi > 0, scratch=self.scratch, packages=self._packages
        )
        try:
            await spawner.wait_ready()
            self.layers = await prove(spawner)
        except BaseException:
            await spawner.close()
            raise
        self._spawners[flavour] = spawner

    async def _keep(self, flavour: str) -> None:
        while True:
            await self._spawners[flavour].died.wait()
            log.warning("zygote died", extra={"fields": {"flavour": flavour}})
            metrics.ZYGOTE_DEATHS.inc()
            await self._on_change()
            await self._spawners[flavour].close()
            while self._spawners[flavour].died.is_set():
                try:
                    await self._spawn(flavour)
                except (CannotStart, SandboxUnavailable, OSError) as error:
                    log.error("zygote not replaced", extra={"fields": {"error": str(error)}})
                    await asyncio.sleep(_RESTART_PAUSE)
            await self._on_change()


def _open_scratch(parent: Path | None) -> ScratchRoot | None:
    """Without a writable temporary folder there is none. A folder that was named must work."""
    with contextlib.suppress(OSError):
        # A folder in memory is made and removed at next to no cost, and leaves nothing on a disk.
        if not parent and shutil.disk_usage(_IN_MEMORY).free >= _ROOMY_BYTES:
            return ScratchRoot(_IN_MEMORY)
    try:
        return ScratchRoot(parent)
    except OSError as error:
        if parent:
            raise CannotStart(f"cannot use --scratch {parent}: {error.strerror}") from None
        return None
