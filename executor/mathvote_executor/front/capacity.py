"""How many runs fit in this container."""

import math
import os
from collections.abc import Iterator
from pathlib import Path

from mathvote_executor.front.outcome import MIB, CannotStart

# The front with a full queue, the zygotes and their spare runs.
_SERVICE_MIB = 256
# A run can also copy the zygote's pages, and overshoot between two of the supervisor's checks.
_RUN_OVERHEAD_MIB = 96
# One tenant gets half of the slots, and a run spends part of its life being forked and reaped.
_SLOTS_PER_CPU = 4


def count_slots(max_memory_mib: int, root: Path = Path("/")) -> int:
    """As many as the CPUs can keep busy, and no more than fit when all are at their limit."""
    memory_mib = _memory_limit(root) // MIB
    each = max_memory_mib + _RUN_OVERHEAD_MIB
    fitting = (memory_mib - _SERVICE_MIB) // each
    if fitting < 1:
        raise CannotStart(
            f"{memory_mib} MiB of memory is too little for one run of {max_memory_mib} MiB. "
            f"Allow at least {_SERVICE_MIB + each} MiB, or lower --max-memory"
        )
    return min(fitting, math.ceil(_cpu_limit(root)) * _SLOTS_PER_CPU)


def _memory_limit(root: Path) -> int:
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for folder in _control_groups(root, "memory"):
        words = _words(folder / "memory.max") + _words(folder / "memory.limit_in_bytes")
        limits += [int(word) for word in words if word.isdigit()]
    return min(limits)


def _cpu_limit(root: Path) -> float:
    limits = [float(len(os.sched_getaffinity(0)))]
    for folder in _control_groups(root, "cpu"):
        words = _words(folder / "cpu.max") or (
            _words(folder / "cpu.cfs_quota_us") + _words(folder / "cpu.cfs_period_us")
        )
        if len(words) == 2 and words[0].isdigit():
            limits.append(int(words[0]) / int(words[1]))
    return min(limits)


def _control_groups(root: Path, controller: str) -> Iterator[Path]:
    """This process's group and its ancestors, under cgroup v1 or v2."""
    for line in _words(root / "proc/self/cgroup"):
        controllers, _, path = line.partition(":")[2].partition(":")
        if controllers and controller not in controllers.split(","):
            continue
        mount = root / "sys/fs/cgroup" / (controller if controllers else "")
        group = Path(path.lstrip("/"))
        yield from (mount / folder for folder in (group, *group.parents))


def _words(path: Path) -> list[str]:
    try:
        return path.read_text("utf-8").split()
    except OSError:
        return []
