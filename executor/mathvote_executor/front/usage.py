"""What a process holds, as the kernel reports it."""

import contextlib
import os
import time
from typing import NamedTuple

_SCHEDULER_CLOCK = 2


class Usage(NamedTuple):
    threads: int
    resident_bytes: int


def status(pid: int | str) -> dict[bytes, bytes]:
    with open(f"/proc/{pid}/status", "rb", buffering=0) as file:
        lines = file.read().splitlines()
    return {name: value.strip() for name, _, value in (line.partition(b":") for line in lines)}


def cpu_seconds(pid: int) -> float | None:
    """Of all its threads. None if the kernel no longer tells."""
    try:
        return time.clock_gettime(~pid << 3 | _SCHEDULER_CLOCK)  # As clock_getcpuclockid does.
    except OSError:
        return None


def measure(pid: int) -> Usage:
    """Resident memory includes page tables, which no rlimit counts."""
    fields = status(pid)
    threads = int(fields[b"Threads"])
    # Once the first thread has exited, only those that live on show the memory.
    for thread in () if b"VmRSS" in fields else os.listdir(f"/proc/{pid}/task"):
        with contextlib.suppress(OSError):
            fields |= status(f"{pid}/task/{thread}")
    kib = sum(int(fields.get(name, b"0").split()[0]) for name in (b"VmRSS", b"VmPTE"))
    return Usage(threads, kib * 1024)
