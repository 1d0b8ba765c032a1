"""Holds a run to its limits on threads, memory and scratch space, by looking from outside."""

import functools
import itertools
import os
import time
from pathlib import Path

from mathvote_executor.front import usage
from mathvote_executor.front.outcome import Outcome
from mathvote_executor.front.process import Run
from mathvote_executor.front.scratch import Folder
from mathvote_executor.run import wire

THREAD_LIMIT = 16

# A program chooses how long its files take to count, so counting gets this share of the time.
_SHARE_OF_TIME = 0.1
# A dying process hides its descriptors for a moment. One that goes on hiding them is ended.
_MOST_BLIND_SECONDS = 0.05
_TOO_MANY_BYTES = f"the program's files passed {wire.SCRATCH_BYTES // wire.MIB} MiB"
_TOO_MANY_FILES = f"the program passed {wire.SCRATCH_ENTRIES:,} files and folders"
_PAGE = os.sysconf("SC_PAGE_SIZE")
_HIDDEN = "the program hid its files from the count of scratch space"


class _PastALimit(Exception):
    pass


class Holdings:
    """What one run holds, as of the last `check`."""

    def __init__(self, run: Run) -> None:
        self.usage = usage.Usage(threads=1, resident_bytes=0, is_running=True)
        self._run, self._other_bytes = run, 0
        self._next_count, self._blind_since_cpu = 0.0, 0.0

    def check(self, memory_mib: int, input_bytes: int, *, at_once: bool = False) -> Outcome | None:
        """Returns the limit that the run has passed, as an outcome. `at_once` counts files now."""
        try:
            self.usage = usage.measure(self._run.pid)
        except OSError:  # Killed, and no longer shown. Its channel is about to say so.
            return None
        if self.usage.threads > THREAD_LIMIT:
            return Outcome("error", error=f"the program passed {THREAD_LIMIT} threads")
        started = time.monotonic()
        if self._run.folder and (at_once or started >= self._next_count):
            cpu_before = time.thread_time()
            try:
                self._other_bytes = self._count(self._run.folder, input_bytes)
            except _PastALimit as limit:
                return Outcome("error", error=str(limit))
            self._next_count = started + (time.thread_time() - cpu_before) / _SHARE_OF_TIME
        return Outcome("memory_limit") if self._growth() > memory_mib * wire.MIB else None

    def private_bytes(self) -> int:
        """An estimate from above of the memory that killing the run would free."""
        shared = self._run.spawner.resident_bytes
        try:
            copied = min(usage.faulted_bytes(self._run.pid) or shared, shared)
        except OSError:
            copied = 0
        # Without a scratch folder the front cannot count the run's sockets, so it assumes the most.
        unseen = 0 if self._run.folder else wire.OPEN_FILES * _socket_bytes()
        return self._growth() + copied + unseen

    def _growth(self) -> int:
        own = max(self.usage.resident_bytes - self._run.spawner.resident_bytes, 0)
        return own + self._other_bytes

    def _count(self, folder: Folder, input_bytes: int) -> int:
        """The bytes in the run's files and sockets."""
        pid, is_used = self._run.pid, folder.is_used
        try:
            sockets, nameless = usage.descriptors(pid)
            mapped = usage.deleted_mappings(pid, folder.path) if is_used else set()
            self._blind_since_cpu = 0.0
        except OSError:
            sockets, nameless, mapped = 0, {}, set()
            self._refuse_lasting_blindness()
        # The input is a nameless file too, which the run can lengthen and then close.
        stdin = os.fstat(self._run.stdin)
        nameless[stdin.st_ino] = usage.file_bytes(stdin)
        files = max(sum(nameless.values()) - input_bytes - _PAGE, 0)
        # A file that is only mapped may have any size.
        files += len(mapped - nameless.keys()) * wire.SCRATCH_BYTES
        if is_used:
            try:
                entries = list(itertools.islice(folder.entries(), wire.SCRATCH_ENTRIES + 1))
            except OSError:
                raise _PastALimit(_HIDDEN) from None
            if len(entries) > wire.SCRATCH_ENTRIES:
                raise _PastALimit(_TOO_MANY_FILES)
            files += sum(map(usage.file_bytes, entries))
        if files > wire.SCRATCH_BYTES:
            raise _PastALimit(_TOO_MANY_BYTES)
        return files + sockets * _socket_bytes()

    def _refuse_lasting_blindness(self) -> None:
        if self.usage.threads == 1:
            return
        cpu = usage.cpu_seconds(self._run.pid) or 0.0
        self._blind_since_cpu = self._blind_since_cpu or cpu
        if cpu - self._blind_since_cpu > _MOST_BLIND_SECONDS:
            raise _PastALimit(_HIDDEN)


@functools.cache
def _socket_bytes() -> int:
    """The most that can wait in one socket: its peer's buffer, and the write that overfills it."""
    try:
        return int(Path("/proc/sys/net/core/wmem_default").read_text("ascii")) * 3 // 2
    except OSError:
        return wire.MIB
