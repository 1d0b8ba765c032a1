"""Has processes take turns on the CPUs, and times each by its own turns alone.

The speed of a shared machine can halve from one minute to the next. Turns of a second give each
process the same share of the slow minutes.
"""

import contextlib
import itertools
import json
import os
import select
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from typing import Any, Self

from tests.support.processes import ROOT

TURN_SECONDS = 1.0


class Contender:
    """A process that prints what `replay` does. It and its children run only in its turns."""

    def __init__(self, command: Sequence[str], environment: Mapping[str, str]) -> None:
        self._process = subprocess.Popen(
            command, env=environment, cwd=ROOT, stdout=subprocess.PIPE, bufsize=0, process_group=0
        )
        self._signal(signal.SIGSTOP)
        self.calls = 0
        self.results: dict[str, Any] = {}
        self._clock = 0.0
        self._phases: dict[str, float] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._signal(signal.SIGKILL)
        self._process.wait()

    def seconds(self, phase: str, next_phase: str) -> float:
        return self._phases[next_phase] - self._phases[phase]

    def take_turn(self) -> None:
        output, started = self._process.stdout, time.perf_counter()
        assert output
        self._signal(signal.SIGCONT)
        while not self.results and (left := started + TURN_SECONDS - time.perf_counter()) > 0:
            if select.select([output], [], [], left)[0]:
                line = output.readline() or b'{"failed": true}'
                self._hear(json.loads(line), self._clock + time.perf_counter() - started)
        self._signal(signal.SIGKILL if self.results else signal.SIGSTOP)
        self._clock += time.perf_counter() - started

    def _hear(self, facts: dict[str, Any], now: float) -> None:
        if "phase" in facts:
            self._phases[facts["phase"]] = now
        elif "called" in facts:
            self.calls += 1
        else:
            self.results = facts

    def _signal(self, number: int) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._process.pid, number)


def take_turns(contenders: list[Contender]) -> None:
    """Runs them to their ends. Those with the fewest calls done go most often, to keep in step."""
    for number in itertools.count():
        if not (running := [each for each in contenders if not each.results]):
            return
        fewest = min(each.calls for each in running)
        for contender in running:
            # The others run now and then, or the kernel might take their idle pages away.
            if contender.calls == fewest or number % 15 == 0:
                contender.take_turn()
