"""Sandbox sessions: runs that take one tenant's programs in turn, and are frozen in between."""

import asyncio
import math
import signal
import time
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from mathvote_executor.front import metrics
from mathvote_executor.front.admission import Admission
from mathvote_executor.front.holdings import Holdings
from mathvote_executor.front.outcome import Job, Meter, Outcome, SessionLost
from mathvote_executor.front.process import Run
from mathvote_executor.front.supervisor import TICK, Supervisor
from mathvote_executor.front.zygotes import Zygotes
from mathvote_executor.run.wire import MIB

# Idle sessions hold process ids too, of which a container has only so many.
_MOST_THREADS = 256
_CAUSES_REMEMBERED = 4096
# Why a session ended, by its label in the metrics.
_CAUSES = {
    "request": "it was ended on request",
    "idle": "it was idle for too long",
    "limit": "a program in it passed a limit",
    "exit": "a program in it ended its process",
    "cancelled": "a call to it was cancelled or failed",
    "room": "the executor needed its room for other sessions",
    "restart": "the sandbox restarted",
}


class SessionKey(NamedTuple):
    """A session's name means nothing outside its tenant."""

    tenant: str
    name: str


@dataclass
class _Session:
    memory_mib: int
    created: float = field(default_factory=time.time)
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    holdings: Holdings | None = None
    run: Run | None = None
    input_bytes: int = 0
    held_mib: int = 0
    last_used: float = field(default_factory=time.monotonic)
    measuring: asyncio.TimerHandle | None = None


class Sessions:
    """The sessions of one executor.

    Idle ones may hold `memory_mib` in all. Past that, the tenant that holds the most loses the one
    that it used least recently.
    """

    def __init__(
        self, zygotes: Zygotes, admission: Admission, memory_mib: int, idle_seconds: float
    ) -> None:
        self._zygotes, self._admission = zygotes, admission
        self._memory_mib, self._idle_seconds = memory_mib, idle_seconds
        self._sessions: dict[SessionKey, _Session] = {}
        self._causes: dict[SessionKey, str] = {}
        metrics.SESSIONS.set_function(lambda: len(self._sessions))

    def created(self, key: SessionKey) -> float | None:
        """When the session began, in seconds since 1970. None if it is not here."""
        session = self._find(key)
        return session.created if session else None

    def why_lost(self, key: SessionKey) -> str:
        """Why a session that was here is gone, or "" if that is not known."""
        return _CAUSES[self._causes[key]] if key in self._causes else ""

    def memory_mib(self, key: SessionKey, asked: int, *, create: bool) -> int:
        """The memory limit of a session's next program, which is that of its first."""
        if session := self._find(key):
            return session.memory_mib
        if not create:
            raise SessionLost(self.why_lost(key))
        return asked

    async def execute(self, job: Job, key: SessionKey, meter: Meter, *, create: bool) -> Outcome:
        """Runs a job that has been admitted, after any that the session is busy with."""
        while True:
            if (session := self._find(key)) is None:
                if not create:
                    raise SessionLost(self.why_lost(key))
                session = self._sessions[key] = _Session(job.memory_mib)
                self._watch_idleness(key, session)
            async with session.turn:
                if self._find(key) is session:
                    return await self._execute(job, key, session, meter)

    def end(self, key: SessionKey, cause: str = "request") -> bool:
        """Kills a session, and says whether it was here."""
        if (session := self._sessions.pop(key, None)) is None:
            return False
        if session.run and session.turn.locked():
            session.run.signal(signal.SIGKILL)  # Its supervisor still reads it, and sees it end.
        elif session.run:
            session.run.kill()
        self._admission.set_aside(-session.held_mib)
        self._causes[key] = cause
        if len(self._causes) > _CAUSES_REMEMBERED:
            del self._causes[next(iter(self._causes))]
        metrics.SESSIONS_ENDED.labels(cause).inc()
        return True

    def _find(self, key: SessionKey) -> _Session | None:
        session = self._sessions.get(key)
        if session and session.run and session.run.spawner.died.is_set():
            self.end(key, "restart")
            return None
        return session

    async def _execute(self, job: Job, key: SessionKey, session: _Session, meter: Meter) -> Outcome:
        is_new, cause = session.run is None, "cancelled"
        job = replace(job, memory_mib=min(job.memory_mib, session.memory_mib))
        try:
            run = session.run = session.run or await self._zygotes.take(job.code, for_session=True)
            session.holdings, session.input_bytes = (
                session.holdings or Holdings(run),
                len(job.stdin),
            )
            if is_new:
                run.spawner.refill()
            supervisor = Supervisor(run, job, meter, session.holdings)
            outcome = await supervisor.outcome()
            if supervisor.is_reusable:
                run.signal(signal.SIGSTOP)
                cause = ""
            else:
                cause = "exit" if run.is_killed else "limit"
        finally:
            session.last_used = time.monotonic()
            if cause and self._sessions.get(key) is session:
                self.end(key, cause)
            if session.run and self._sessions.get(key) is not session:
                session.run.kill()
        outcome.session_created = is_new
        outcome.session_kept = self._sessions.get(key) is session
        if not outcome.session_kept:
            outcome.notices.append(f"the session has ended: {self.why_lost(key)}")
        elif session.measuring is None:
            # Not at once, so that the response goes first and quick programs share one look.
            loop = asyncio.get_running_loop()
            session.measuring = loop.call_later(TICK, self._measure, key, session)
        return outcome

    def _measure(self, key: SessionKey, session: _Session) -> None:
        session.measuring = None
        if self._find(key) is not session or session.holdings is None:
            return
        if session.holdings.check(session.memory_mib, session.input_bytes, at_once=True):
            self.end(key, "limit")
            return
        held = math.ceil((session.holdings.private_bytes() + session.input_bytes) / MIB)
        held, session.held_mib = held - session.held_mib, held
        self._admission.set_aside(held)
        self._make_room()

    def _make_room(self) -> None:
        while True:
            memory, threads = Counter[str](), Counter[str]()
            for key, session in self._sessions.items():
                memory[key.tenant] += session.held_mib
                threads[key.tenant] += session.holdings.usage.threads if session.holdings else 0
            if memory.total() <= self._memory_mib and threads.total() <= _MOST_THREADS:
                return
            short_of = memory if memory.total() > self._memory_mib else threads
            tenant = short_of.most_common(1)[0][0]
            own = {key: each for key, each in self._sessions.items() if key.tenant == tenant}
            self.end(min(own, key=lambda key: (own[key].turn.locked(), own[key].last_used)), "room")

    def _watch_idleness(self, key: SessionKey, session: _Session) -> None:
        if self._sessions.get(key) is not session:
            return
        idle = 0 if session.turn.locked() else time.monotonic() - session.last_used
        if idle >= self._idle_seconds:
            self.end(key, "idle")
        else:
            loop = asyncio.get_running_loop()
            loop.call_later(self._idle_seconds - idle, self._watch_idleness, key, session)
