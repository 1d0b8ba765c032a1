"""The sandbox as a whole: admits a job, picks a zygote for it, and replaces zygotes that die."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from mathvote_executor.front import metrics
from mathvote_executor.front.admission import Admission
from mathvote_executor.front.outcome import CannotStart, Job, Outcome, SandboxUnavailable
from mathvote_executor.front.proof import prove
from mathvote_executor.front.spawner import Spawner
from mathvote_executor.front.supervisor import Supervisor
from mathvote_executor.run import kernel, libraries

_RESTART_PAUSE = 1.0

log = logging.getLogger(__name__)


class Sandbox:
    def __init__(self, admission: Admission, *, landlock: bool) -> None:
        self.admission = admission
        self.layers: list[str] = []
        self.landlock_abi = 0
        self._landlock = landlock
        self._spawners: dict[str, Spawner] = {}

    @property
    def ready(self) -> bool:
        return not any(spawner.died.is_set() for spawner in self._spawners.values())

    async def start(self) -> None:
        kernel.prctl(kernel.PR_SET_DUMPABLE, 0)
        kernel.prctl(kernel.PR_SET_CHILD_SUBREAPER, 1)
        await self._spawn("scientific")
        # Forking without numpy and sympy is several times cheaper. Such a run can still import
        # them, but only from disk, which takes Landlock.
        if self.landlock_abi:
            await self._spawn("plain")

    async def close(self) -> None:
        for spawner in self._spawners.values():
            await spawner.close()

    async def keep_alive(self, on_change: Callable[[], Awaitable[None]]) -> None:
        """Replaces dead zygotes until cancelled, calling `on_change` as `ready` changes."""
        await asyncio.gather(*(self._keep(flavour, on_change) for flavour in self._spawners))

    async def execute(self, job: Job, tenant: str) -> Outcome:
        await self.admission.acquire(tenant)
        supervisor = None
        try:
            spawner = self._spawners[self._flavour_for(job.code)]
            supervisor = Supervisor(spawner, await spawner.take(), job)
            return await supervisor.outcome()
        finally:
            # The slot stands for memory, so it is held until the process is really gone.
            if supervisor and supervisor.gone:
                supervisor.gone.add_done_callback(lambda _: self.admission.release(tenant))
            else:
                self.admission.release(tenant)

    def _flavour_for(self, code: str) -> str:
        """A guess that affects speed alone."""
        if "plain" in self._spawners and not any(name in code for name in libraries.PACKAGES):
            return "plain"
        return "scientific"

    async def _spawn(self, flavour: str) -> None:
        spawner = Spawner(flavour, landlock=self._landlock)
        try:
            await spawner.wait_ready()
            self.layers = await prove(spawner)
        except BaseException:
            await spawner.close()
            raise
        self.landlock_abi = spawner.landlock_abi
        self._spawners[flavour] = spawner

    async def _keep(self, flavour: str, on_change: Callable[[], Awaitable[None]]) -> None:
        while True:
            await self._spawners[flavour].died.wait()
            log.warning("zygote died", extra={"fields": {"flavour": flavour}})
            metrics.ZYGOTE_DEATHS.inc()
            await on_change()
            await self._spawners[flavour].close()
            while self._spawners[flavour].died.is_set():
                try:
                    await self._spawn(flavour)
                except (CannotStart, SandboxUnavailable, OSError) as error:
                    log.error("zygote not replaced", extra={"fields": {"error": str(error)}})
                    await asyncio.sleep(_RESTART_PAUSE)
            await on_change()
