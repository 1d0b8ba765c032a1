"""Shares the slots and the queue between tenants.

One rule governs both: a tenant may take a place only while it holds fewer than are still free.
So a tenant alone gets half, a second gets half of the rest, and a newcomer finds a place without
waiting for anyone's endless loop to time out.
"""

import asyncio
from collections import Counter, deque

from mathvote_executor.front.outcome import QueueFull


class Admission:
    def __init__(self, slots: int, queue_size: int) -> None:
        self.slots = slots
        self.running = 0
        self.queued = 0
        self._queue_size = queue_size
        self._held: Counter[str] = Counter()
        self._places: Counter[str] = Counter()
        self._waiting: dict[str, deque[asyncio.Future[None]]] = {}

    async def acquire(self, tenant: str, places: int = 1) -> None:
        """A large job takes several `places` in the queue, which bounds the queue's memory."""
        if tenant not in self._waiting and self._may_run(tenant):
            self._grant(tenant)
            return
        if self._places[tenant] + places > self._queue_size - self._places.total():
            raise QueueFull
        turn = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(tenant, deque()).append(turn)
        self.queued += 1
        self._places[tenant] += places
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self.release(tenant)
            elif turn in self._waiting.get(tenant, ()):
                self._dequeue(tenant, turn)
            raise
        finally:
            self._places -= Counter({tenant: places})

    def release(self, tenant: str) -> None:
        self.running -= 1
        self._held[tenant] -= 1
        if not self._held[tenant]:
            del self._held[tenant]
        while eligible := [name for name in self._waiting if self._may_run(name)]:
            chosen = min(eligible, key=self._held.__getitem__)
            turn = self._waiting[chosen][0]
            self._waiting[chosen] = self._waiting.pop(chosen)  # Equals take turns.
            self._dequeue(chosen, turn)
            if not turn.cancelled():
                self._grant(chosen)
                turn.set_result(None)

    def _may_run(self, tenant: str) -> bool:
        return self._held[tenant] < self.slots - self.running

    def _grant(self, tenant: str) -> None:
        self._held[tenant] += 1
        self.running += 1

    def _dequeue(self, tenant: str, turn: "asyncio.Future[None]") -> None:
        self._waiting[tenant].remove(turn)
        self.queued -= 1
        if not self._waiting[tenant]:
            del self._waiting[tenant]
