"""Sees one run through: hands it the job, holds it to its limits, and reads its report.

Nothing that a run sends is trusted. It is bounded, and it only ever fills that run's outcome.
"""

import asyncio
import contextlib
import os
import signal
from collections.abc import Callable
from typing import NamedTuple

from mathvote_executor.front import usage
from mathvote_executor.front.outcome import MIB, Job, Outcome, SandboxUnavailable
from mathvote_executor.front.spawner import Run, Spawner, close_all
from mathvote_executor.run import wire

THREAD_LIMIT = 16

_TICK, _MOMENT = 0.01, 0.001
# Most programs end within milliseconds. One that runs on yields the CPU to those.
_DEMOTE_EVERY_TICKS, _DEMOTED_NICENESS = 5, 10
_KINDS = ("integer", "fraction", "float", "boolean", "string", "other")


class _Ending(NamedTuple):
    status: str
    kind: str = ""
    text: str = ""


_CRASHED = _Ending("crashed")
_MALFORMED = _Ending("error", text="the program wrote a malformed report")


class Supervisor:
    def __init__(self, spawner: Spawner, run: Run, job: Job) -> None:
        self._spawner, self._run, self._job = spawner, run, job
        self._loop = asyncio.get_running_loop()
        self._ending: asyncio.Future[_Ending] = self._loop.create_future()
        code = job.code.encode()
        header = wire.JOB_HEADER.pack(job.seconds, job.memory_mib * MIB, len(code))
        self._unsent = header + code + job.stdin
        self._received = {wire.STDOUT: b"", wire.STDERR: b"", wire.REPORT: b""}
        self._started, self._cpu_before = self._loop.time(), usage.cpu_seconds(run.pid) or 0.0
        self._ticks = 0
        self.gone: asyncio.Future[int | None] = self._loop.create_future()

    async def outcome(self, is_alone: Callable[[], bool] = lambda: False) -> Outcome:
        """However this returns, the run is killed, and `gone` tells when it is reaped.

        If it has reported and `is_alone`, that waits a moment, so that the response goes first.
        """
        pipes, ending = self._run.pipes, _CRASHED
        self._timer = self._loop.call_later(_TICK, self._tick)
        try:
            self._send_job()
            self._loop.add_reader(pipes[wire.REPORT], self._read_report)
            ending = await self._ending
            seconds, cpu = self._loop.time() - self._started, usage.cpu_seconds(self._run.pid)
            self._read_output()
        finally:
            self._timer.cancel()
            self._loop.remove_reader(pipes[wire.REPORT])
            if self._unsent:
                self._loop.remove_writer(pipes[wire.JOB])
            if ending.status in ("ok", "no_result") and is_alone():
                self._loop.call_later(_MOMENT, self._dispose)
            else:
                self._dispose()
        if ending is _CRASHED:
            ending = _explain_crash(await asyncio.shield(self.gone))
        return self._describe(ending, seconds, seconds if cpu is None else cpu - self._cpu_before)

    def _dispose(self) -> None:
        self._spawner.kill(self._run, self.gone)
        self._spawner.refill()
        close_all(self._run.pipes if self._unsent else self._run.pipes[wire.STDOUT :])

    def _end(self, ending: _Ending) -> None:
        if not self._ending.done():
            self._ending.set_result(ending)

    def _send_job(self) -> None:
        pipe = self._run.pipes[wire.JOB]
        try:
            self._unsent = self._unsent[os.write(pipe, self._unsent) :]
        except BlockingIOError:
            pass
        except BrokenPipeError:  # It wants no more input, or its report pipe is about to end too.
            self._unsent = b""
        if self._unsent:
            self._loop.add_writer(pipe, self._resume_sending)
        else:
            os.close(pipe)

    def _resume_sending(self) -> None:
        self._loop.remove_writer(self._run.pipes[wire.JOB])
        self._send_job()

    def _read(self, descriptor: int, limit: int) -> bool:
        """Reads once, keeping up to `limit` bytes in all. Returns False at the pipe's end."""
        try:
            chunk = os.read(self._run.pipes[descriptor], wire.TEXT_LIMIT)
        except BlockingIOError:
            return True
        self._received[descriptor] += chunk[: limit - len(self._received[descriptor])]
        return bool(chunk)

    def _read_output(self) -> None:
        # Only on ticks, so that a flood blocks the run instead of occupying the front.
        self._read(wire.STDOUT, wire.TEXT_LIMIT + 1)
        self._read(wire.STDERR, wire.TEXT_LIMIT)

    def _read_report(self) -> None:
        still_open = self._read(wire.REPORT, wire.REPORT_HEADER_LIMIT + wire.TEXT_LIMIT)
        if ending := _parse_report(self._received[wire.REPORT]):
            self._end(ending)
        elif not still_open:
            self._end(_CRASHED)

    def _tick(self) -> None:
        if self._spawner.died.is_set():
            self._end(_CRASHED)
            return
        self._timer = self._loop.call_later(_TICK, self._tick)
        self._ticks += 1
        self._read_output()
        if self._loop.time() - self._started >= self._job.seconds:
            self._end(_Ending("time_limit"))
            return
        try:
            held = usage.measure(self._run.pid)
        except OSError:  # Killed, and no longer shown. Its report pipe is about to say so.
            return
        if held.threads > THREAD_LIMIT:
            self._end(_Ending("error", text=f"the program passed {THREAD_LIMIT} threads"))
        elif held.resident_bytes > self._spawner.resident_bytes + self._job.memory_mib * MIB:
            self._end(_Ending("memory_limit"))
        elif self._ticks % _DEMOTE_EVERY_TICKS == 0:
            self._demote()

    def _demote(self) -> None:
        with contextlib.suppress(OSError):
            for thread in os.listdir(f"/proc/{self._run.pid}/task"):
                os.setpriority(os.PRIO_PROCESS, int(thread), _DEMOTED_NICENESS)

    def _describe(self, ending: _Ending, seconds: float, cpu_seconds: float) -> Outcome:
        error = {
            "error": ending.text,
            "time_limit": f"the program ran for more than {self._job.seconds:g} s",
            "memory_limit": f"the program needed more than {self._job.memory_mib} MiB",
        }
        stdout = self._received[wire.STDOUT]
        return Outcome(
            status=ending.status,
            kind=ending.kind,
            value=ending.text if ending.status == "ok" else "",
            error=error.get(ending.status, ""),
            stdout=stdout[: wire.TEXT_LIMIT].decode(errors="replace"),
            stdout_truncated=len(stdout) > wire.TEXT_LIMIT,
            stderr=self._received[wire.STDERR].decode(errors="replace"),
            seconds=seconds,
            cpu_seconds=cpu_seconds,
        )


def _parse_report(report: bytes) -> _Ending | None:
    """Returns None while the report is incomplete."""
    header, newline, _ = report[: wire.REPORT_HEADER_LIMIT].partition(b"\n")
    if not newline:
        return _MALFORMED if len(report) >= wire.REPORT_HEADER_LIMIT else None
    try:
        status, kind, size = header.decode("ascii").split(" ")
        length = int(size)
    except ValueError:
        return _MALFORMED
    known = kind in _KINDS if status == "ok" else status in ("no_result", "error", "memory_limit")
    if not known or not 0 <= length <= wire.TEXT_LIMIT:
        return _MALFORMED
    body = report[len(header) + 1 :][:length]
    if len(body) < length:
        return None
    return _Ending(status, kind if status == "ok" else "", body.decode(errors="replace"))


def _explain_crash(wait_status: int | None) -> _Ending:
    if wait_status is None:
        raise SandboxUnavailable("the sandbox restarted during the run")
    code = os.waitstatus_to_exitcode(wait_status)
    how = signal.strsignal(-code) if code < 0 else f"exit status {code}"
    return _Ending("error", text=f"the program ended without a report ({how})")
