"""The sandbox as a whole: admits a job, and runs it alone, on many inputs, or in a session."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from mathvote_executor.front.admission import Admission
from mathvote_executor.front.batch import Batch
from mathvote_executor.front.capacity import RUN_OVERHEAD_MIB, Capacity
from mathvote_executor.front.outcome import Job, Meter, Outcome
from mathvote_executor.front.sessions import SessionKey, Sessions
from mathvote_executor.front.supervisor import Supervisor
from mathvote_executor.front.zygotes import Zygotes

_BYTES_IN_A_PLACE = 32 * 1024
_MOMENT = 0.001


class Sandbox:
    """Each method raises QueueFull, InvalidJob or SandboxUnavailable if the job did not run."""

    def __init__(
        self, zygotes: Zygotes, capacity: Capacity, queue_size: int, session_idle_seconds: float
    ) -> None:
        self.zygotes, self.capacity = zygotes, capacity
        self.admission = Admission(capacity.slots, capacity.memory_mib, queue_size)
        self.sessions = Sessions(
            zygotes, self.admission, capacity.sessions_mib, session_idle_seconds
        )

    async def execute(self, job: Job, tenant: str, meter: Meter) -> Outcome:
        """Runs a job in a fresh process."""
        admission, memory = self.admission, await self._admit(job, tenant)
        try:
            run = await self.zygotes.take(job.code)
        except BaseException:
            admission.release(tenant, memory)
            raise
        # The memory is held until the process is really gone.
        run.gone.add_done_callback(lambda _: admission.release(tenant, memory))
        supervisor = Supervisor(run, job, meter)
        try:
            return await supervisor.outcome()
        finally:
            if supervisor.is_reusable and admission.running + admission.queued == 1:
                # Killing and forking take a CPU each, so the response goes first.
                asyncio.get_running_loop().call_later(_MOMENT, run.kill)
            else:
                run.kill()

    async def execute_many(
        self, batch: Batch, inputs: Sequence[bytes], tenant: str
    ) -> list[Outcome]:
        """Runs a batch in one slot, and in as many more as are free while no one else waits."""
        admission = self.admission
        memory = await self._admit(batch.job, tenant, sum(map(len, inputs)))
        slots = 1
        while slots < len(inputs) and admission.try_acquire(tenant, memory):
            slots += 1
        return await batch.run(inputs, slots, admission, lambda: admission.release(tenant, memory))

    async def execute_in_session(
        self, job: Job, key: SessionKey, meter: Meter, *, create: bool
    ) -> Outcome:
        """Runs a job in a session. Raises SessionLost if that is missing, unless `create`."""
        job = replace(job, memory_mib=self.sessions.memory_mib(key, job.memory_mib, create=create))
        memory = await self._admit(job, key.tenant)
        try:
            return await self.sessions.execute(job, key, meter, create=create)
        finally:
            self.admission.release(key.tenant, memory)

    async def _admit(self, job: Job, tenant: str, further_bytes: int = 0) -> int:
        memory = job.memory_mib + RUN_OVERHEAD_MIB
        places = 1 + (job.size + further_bytes) // _BYTES_IN_A_PLACE
        await self.admission.acquire(tenant, memory, places)
        return memory
