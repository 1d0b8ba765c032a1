"""What a process holds, as the kernel reports it."""

import contextlib
import os
import resource
import stat
import time
from typing import NamedTuple

_SCHEDULER_CLOCK = 2


class Usage(NamedTuple):
    """A process's threads and memory. `is_running` is false while it sleeps or is stopped."""

    threads: int
    resident_bytes: int
    is_running: bool


class Descriptors(NamedTuple):
    """What a process holds open: its number of sockets, and nameless files' sizes by inode."""

    sockets: int
    nameless: dict[int, int]


def status(pid: int | str) -> dict[bytes, bytes]:
    """The fields of /proc/PID/status."""
    with open(f"/proc/{pid}/status", "rb", buffering=0) as file:
        lines = file.read().splitlines()
    return {name: value.strip() for name, _, value in (line.partition(b":") for line in lines)}


def cpu_seconds(pid: int) -> float | None:
    """The processor time of all its threads. None if the kernel no longer tells."""
    try:
        return time.clock_gettime(~pid << 3 | _SCHEDULER_CLOCK)  # As clock_getcpuclockid does.
    except OSError:
        return None


def measure(pid: int) -> Usage:
    """Reads a process's usage. Resident memory includes page tables, which no rlimit counts."""
    fields = status(pid)
    threads = int(fields[b"Threads"])
    # Once the first thread has exited, only those that live on show the memory.
    for thread in () if b"VmRSS" in fields else os.listdir(f"/proc/{pid}/task"):
        with contextlib.suppress(OSError):
            fields |= status(f"{pid}/task/{thread}")
    kib = sum(int(fields.get(name, b"0").split()[0]) for name in (b"VmRSS", b"VmPTE"))
    return Usage(threads, kib * 1024, fields[b"State"][:1] in b"RD")


def faulted_bytes(pid: int) -> int:
    """The pages that it has touched since the fork: no fewer than it has copied. 0 if unknown."""
    with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
        return int(file.read().rpartition(b")")[2].split()[7]) * resource.getpagesize()


def descriptors(pid: int) -> Descriptors:
    """Raises OSError if they cannot be seen, as when the process's first thread has exited."""
    sockets, nameless = 0, {}
    if not (numbers := os.listdir(f"/proc/{pid}/fd")):
        raise ProcessLookupError
    for number in numbers:
        with contextlib.suppress(FileNotFoundError):
            facts = os.stat(f"/proc/{pid}/fd/{number}")
            sockets += stat.S_ISSOCK(facts.st_mode)
            if stat.S_ISREG(facts.st_mode) and facts.st_nlink == 0:
                nameless[facts.st_ino] = file_bytes(facts)
    return Descriptors(sockets, nameless)


def deleted_mappings(pid: int, folder: str) -> set[int]:
    """The inodes of the deleted files from `folder` that it keeps alive by mapping them."""
    with open(f"/proc/{pid}/maps", "rb") as file:
        lines, place = file.read().splitlines(), os.fsencode(folder)
    return {int(line.split()[4]) for line in lines if line.endswith(b"(deleted)") and place in line}


def file_bytes(facts: os.stat_result) -> int:
    """A sparse file counts in full, and a small one as the blocks that it takes."""
    return max(facts.st_size, facts.st_blocks * 512)
