"""The sandbox as a whole: admits a job, picks a zygote for it, and replaces zygotes that die."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable
from pathlib import Path

from mathvote_executor.front import metrics
from mathvote_executor.front.admission import Admission
from mathvote_executor.front.outcome import CannotStart, Job, Outcome, SandboxUnavailable
from mathvote_executor.front.proof import prove
from mathvote_executor.front.spawner import Spawner
from mathvote_executor.front.supervisor import Supervisor
from mathvote_executor.run import kernel, libraries
from mathvote_executor.run.landlock import available_abi

_PACKAGE = re.compile(rf"(?:import|from|,) ({'|'.join(libraries.PACKAGES)})\b")
_RESTART_PAUSE = 1.0
_BYTES_IN_A_PLACE = 32 * 1024

log = logging.getLogger(__name__)


class Sandbox:
    """Forking a small process is several times cheaper, so each flavour of zygote has its own set
    of packages loaded. A run can import any other from disk, but that takes Landlock. Without it,
    one zygote has them all.
    """

    def __init__(
        self, admission: Admission, *, landlock: bool, packages: Path | None = None
    ) -> None:
        self.admission = admission
        self.layers: list[str] = []
        self.landlock_abi = available_abi() if landlock else 0
        self._packages = packages
        self._spawners: dict[str, Spawner] = {}
        self._starting: dict[str, asyncio.Task[None]] = {}
        self._keepers: list[asyncio.Task[None]] = []

    @property
    def ready(self) -> bool:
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
        tasks = [*self._keepers, *self._starting.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        for spawner in self._spawners.values():
            await spawner.close()

    async def execute(self, job: Job, tenant: str) -> Outcome:
        flavour, admission = self._flavour_for(job.code), self.admission
        await admission.acquire(tenant, 1 + (len(job.code) + len(job.stdin)) // _BYTES_IN_A_PLACE)
        supervisor = None
        try:
            spawner = self._spawners.get(flavour) or await self._on_first_use(flavour)
            supervisor = Supervisor(spawner, await spawner.take(), job)
            return await supervisor.outcome(lambda: admission.running + admission.queued == 1)
        finally:
            # The slot stands for memory, so it is held until the process is really gone.
            if supervisor:
                supervisor.gone.add_done_callback(lambda _: admission.release(tenant))
            else:
                admission.release(tenant)

    def _flavour_for(self, code: str) -> str:
        """A guess that affects speed alone."""
        named = set(_PACKAGE.findall(code))
        if self.landlock_abi and named <= {"numpy", "scipy"} and named != {"numpy"}:
            return "scipy" if named else "plain"
        return "scientific"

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
        spawner = Spawner(flavour, landlock=self.landlock_abi > 0, packages=self._packages)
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
