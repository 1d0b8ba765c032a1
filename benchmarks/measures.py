"""Ways to measure that the benchmarks share."""

import statistics
import time
from collections.abc import Callable, Sequence

import psutil

MIB = 2**20


def timed(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def p99(samples: Sequence[float]) -> float:
    return statistics.quantiles(samples, n=100, method="inclusive")[-1]


def family(pid: int) -> list[psutil.Process]:
    parent = psutil.Process(pid)
    return [parent, *parent.children(recursive=True)]


def pss_mib(pid: int) -> float:
    """Of a process and its descendants. The executor's are not dumpable, so this takes root."""
    return sum(process.memory_full_info().pss for process in family(pid)) / MIB
