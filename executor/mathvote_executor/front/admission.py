"""Shares the slots, the memory and the queue between tenants.

One rule governs all three: a tenant may take more only while it holds less than is still free.
So a tenant alone gets about half, a second gets half of the rest, and a newcomer finds a place
without waiting for anyone's endless loop to time out.
"""

import asyncio
from collections import Counter, deque
from typing import NamedTuple

from mathvote_executor.front.outcome import QueueFull


class _Waiter(NamedTuple):
    turn: "asyncio.Future[None]"
    memory_mib: int


class Admission:
    """Grants a slot together with the memory that its run may use.

    Attributes:
        reserved_mib: The memory of the runs that are admitted, and of idle sessions.
    """

    def __init__(self, slots: int, memory_mib: int, queue_size: int) -> None:
        self.slots, self.memory_mib = slots, memory_mib
        self.running = self.queued = self.reserved_mib = 0
        self._queue_size = queue_size
        self._held: Counter[str] = Counter()
        self._held_mib: Counter[str] = Counter()
        self._places: Counter[str] = Counter()
        self._waiting: dict[str, deque[_Waiter]] = {}

    def try_acquire(self, tenant: str, memory_mib: int) -> bool:
        """Takes a slot if that needs no wait, and no one is waiting."""
        if self._waiting or not (self._has_share(tenant) and memory_mib <= self._free_mib):
            return False
        self._grant(tenant, memory_mib)
        return True

    async def acquire(self, tenant: str, memory_mib: int, places: int = 1) -> None:
        """Waits for a slot. A large job takes several `places`, which bounds the queue's memory."""
        if self.try_acquire(tenant, memory_mib):
            return
        waiter = _Waiter(asyncio.get_running_loop().create_future(), memory_mib)
        self._waiting.setdefault(tenant, deque()).append(waiter)
        self.queued += 1
        self._serve()
        if waiter.turn.done():
            return
        if self._places[tenant] + places > self._queue_size - self._places.total():
            self._dequeue(tenant, waiter)
            raise QueueFull("the executor's queue is full")
        self._places[tenant] += places
        try:
            await waiter.turn
        except asyncio.CancelledError:
            if not waiter.turn.cancelled():
                self.release(tenant, memory_mib)
            elif waiter in self._waiting.get(tenant, ()):
                self._dequeue(tenant, waiter)
                self._serve()
            raise
        finally:
            self._places -= Counter({tenant: places})

    def release(self, tenant: str, memory_mib: int) -> None:
        """Gives back a slot and its memory."""
        self.running -= 1
        self._held[tenant] -= 1
        self._held_mib[tenant] -= memory_mib
        if not self._held[tenant]:
            del self._held[tenant], self._held_mib[tenant]
        self.set_aside(-memory_mib)

    def set_aside(self, memory_mib: int) -> None:
        """Takes memory without a slot, for an idle session. A negative amount gives it back."""
        self.reserved_mib += memory_mib
        if memory_mib < 0:
            self._serve()

    @property
    def _free_mib(self) -> int:
        return self.memory_mib - self.reserved_mib

    def _has_share(self, tenant: str) -> bool:
        has_slots = self._held[tenant] < self.slots - self.running
        return has_slots and self._held_mib[tenant] < max(self._free_mib, 1)

    def _serve(self) -> None:
        """Admits those who hold the least. One that waits for memory holds back all with more."""
        while eligible := [name for name in self._waiting if self._has_share(name)]:
            least = min(self._held[name] for name in eligible)
            fitting = (
                name
                for name in eligible
                if self._held[name] == least and self._waiting[name][0].memory_mib <= self._free_mib
            )
            if (chosen := next(fitting, None)) is None:
                return
            waiter = self._waiting[chosen][0]
            self._waiting[chosen] = self._waiting.pop(chosen)  # Equals take turns.
            self._dequeue(chosen, waiter)
            if not waiter.turn.cancelled():
                self._grant(chosen, waiter.memory_mib)
                waiter.turn.set_result(None)

    def _grant(self, tenant: str, memory_mib: int) -> None:
        self._held[tenant] += 1
        self._held_mib[tenant] += memory_mib
        self.running += 1
        self.reserved_mib += memory_mib

    def _dequeue(self, tenant: str, waiter: _Waiter) -> None:
        self._waiting[tenant].remove(waiter)
        self.queued -= 1
        if not self._waiting[tenant]:
            del self._waiting[tenant]
