"""One program on many inputs, each in a fresh run."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from mathvote_executor.front.admission import Admission
from mathvote_executor.front.outcome import Job, Meter, Outcome
from mathvote_executor.front.supervisor import Supervisor
from mathvote_executor.front.zygotes import Zygotes
from mathvote_executor.run import wire

INPUT_LIMIT = 1000

_OUTPUT_LIMIT = 2 * wire.DATA_LIMIT
_OUTPUT_DROPPED = f"the output is left out: one call's may total {_OUTPUT_LIMIT // wire.MIB} MiB"


class Batch:
    """The runs of one call. It is used once.

    Args:
        cpu_seconds: No further run starts once the meter has reached this.
    """

    def __init__(
        self, job: Job, zygotes: Zygotes, meter: Meter, *, stop_at_failure: bool, cpu_seconds: float
    ) -> None:
        self.job = job
        self._zygotes, self._meter = zygotes, meter
        self._stop_at_failure, self._cpu_seconds = stop_at_failure, cpu_seconds
        self._outcomes: dict[int, Outcome] = {}
        self._room, self._first_failure = _OUTPUT_LIMIT, INPUT_LIMIT
        # The place of the input that each worker is at.
        self._workers: dict[asyncio.Task[None], int] = {}

    async def run(
        self, inputs: Sequence[bytes], slots: int, admission: Admission, release: Callable[[], None]
    ) -> list[Outcome]:
        """Works in the `slots` that the caller holds, and calls `release` for each when done."""
        pending = enumerate(inputs)
        for number in range(slots):
            worker = asyncio.create_task(self._work(pending, admission if number else None))
            worker.add_done_callback(lambda _: release())
            self._workers[worker] = -1
        try:
            done, _ = await asyncio.wait(self._workers, return_when=asyncio.FIRST_EXCEPTION)
        finally:
            for worker in self._workers:
                worker.cancel()
            await asyncio.wait(self._workers)
        for worker in done:
            if not worker.cancelled():
                worker.result()
        places = sorted(self._outcomes)[: self._first_failure + 1]
        return [self._outcomes[place] for place in places]

    async def _work(
        self, pending: Iterator[tuple[int, bytes]], yields_to: Admission | None
    ) -> None:
        worker = asyncio.current_task()
        assert worker
        for place, stdin in pending:
            self._workers[worker] = place
            run = await self._zygotes.take(self.job.code)
            try:
                outcome = await Supervisor(
                    run, replace(self.job, stdin=stdin), self._meter
                ).outcome()
            finally:
                run.kill()
            self._keep(place, outcome)
            await asyncio.shield(run.gone)
            is_spent = self._meter.cpu_seconds >= self._cpu_seconds
            if is_spent or self._first_failure < INPUT_LIMIT or (yields_to and yields_to.queued):
                return

    def _keep(self, place: int, outcome: Outcome) -> None:
        if outcome.size > self._room:
            outcome = Outcome(
                "no_result" if outcome.status == "ok" else outcome.status,
                outcome.return_code,
                error=outcome.error[:200],
                stdout_truncated=True,
                notices=[_OUTPUT_DROPPED],
                seconds=outcome.seconds,
                cpu_seconds=outcome.cpu_seconds,
            )
        self._room -= outcome.size
        self._outcomes[place] = outcome
        if self._stop_at_failure and (outcome.return_code != 0 or outcome.stdout_truncated):
            self._first_failure = min(self._first_failure, place)
            for worker, its_place in self._workers.items():
                if its_place > place:
                    worker.cancel()
