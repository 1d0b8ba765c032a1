"""How many runs, and how much of their memory, fit in this container."""

import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from mathvote_executor.front.outcome import DEFAULT_MEMORY_MIB, CannotStart
from mathvote_executor.run.wire import MIB

# Beyond its limit a run can copy the zygote's pages, overshoot between two of the supervisor's
# checks, and have its input and output held by the front.
RUN_OVERHEAD_MIB = 96
# The front with a full queue, the zygotes and their spare runs.
_SERVICE_MIB = 448
_USUAL_MAX_MEMORY_MIB = 1024
# One tenant gets half of the slots, and a run spends part of its life being forked and reaped.
_SLOTS_PER_CPU = 4


class Capacity(NamedTuple):
    """What the executor shares out.

    Attributes:
        memory_mib: For all runs with their overhead, and for idle sessions.
        max_memory_mib: The highest limit that one run may have.
        sessions_mib: The part of `memory_mib` that idle sessions may hold. It leaves room for the
            largest run.
    """

    slots: int
    memory_mib: int
    max_memory_mib: int
    sessions_mib: int


def measure(slots: int | None, max_memory_mib: int | None, root: Path = Path("/")) -> Capacity:
    """Reads the container's limits. Raises CannotStart if the largest run does not fit in them."""
    limit = _memory_limit(root) // MIB
    memory = limit - _SERVICE_MIB
    fitting = max(memory * 3 // 4 - RUN_OVERHEAD_MIB, DEFAULT_MEMORY_MIB)
    highest = max_memory_mib or min(_USUAL_MAX_MEMORY_MIB, fitting)
    if (spare := memory - highest - RUN_OVERHEAD_MIB) < 0:
        raise CannotStart(
            f"{limit} MiB of memory is too little for one run of {highest} MiB. "
            f"Allow at least {limit - spare} MiB, or lower --max-memory"
        )
    slots = slots or math.ceil(_cpu_limit(root)) * _SLOTS_PER_CPU
    return Capacity(slots, memory, highest, min(spare, memory // 2))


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
