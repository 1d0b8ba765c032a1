"""Ways to measure that the benchmarks share."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import psutil

MIB = 2**20


def timed(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


class Finished(NamedTuple):
    seconds: float
    peak_bytes: int
    stdout: bytes


def measure_command(command: Sequence[str], stderr: int | None = None) -> Finished:
    """Runs a command, which must succeed. Its peak memory is never less than this process's own."""
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=stderr) as process:
        assert process.stdout
        stdout = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"{command} failed"
    return Finished(time.perf_counter() - started, usage.ru_maxrss * 1024, stdout)


def p99(samples: Sequence[float]) -> float:
    return statistics.quantiles(samples, n=100, method="inclusive")[-1]


def family(pid: int) -> list[psutil.Process]:
    parent = psutil.Process(pid)
    return [parent, *parent.children(recursive=True)]


def pss_mib(pid: int) -> float:
    """Of a process and its descendants. The executor's are not dumpable, so this takes root."""
    return sum(process.memory_full_info().pss for process in family(pid)) / MIB
