"""Sees one job through on one run: hands it over, holds it to its limits, and reads the report."""

import asyncio
import contextlib
import os
import signal
import time

from mathvote_executor.front import usage
from mathvote_executor.front.holdings import Holdings
from mathvote_executor.front.outcome import Job, Meter, Outcome, SandboxUnavailable
from mathvote_executor.front.output import Output
from mathvote_executor.front.process import Run
from mathvote_executor.front.report import MalformedReport, read_report
from mathvote_executor.run import wire

TICK = 0.01

# Most programs end within milliseconds. One that runs on yields the CPU to those.
_DEMOTE_EVERY_TICKS, _DEMOTED_NICENESS = 5, 10
# What a run gets at its time limit to flush its output: this much CPU, within this long.
_FLUSH_CPU_SECONDS, _FLUSH_SECONDS = 0.02, 2.0
_STDERR_TAIL = 64 * 1024
_CHUNK = 64 * 1024
_NO_SCRATCH = "this executor has no scratch folder, so a program can write no file"


class Supervisor:
    """One job on one run. It is used once.

    Attributes:
        is_reusable: The run reported, within its limits, so a session can give it another job.
    """

    def __init__(self, run: Run, job: Job, meter: Meter, session: Holdings | None = None) -> None:
        """`session` is given for a run that must wait for further jobs after this one."""
        self.is_reusable = False
        self._run, self._job, self._meter = run, job, meter
        self._holdings, self._in_session = session or Holdings(run), session is not None
        self._loop = asyncio.get_running_loop()
        # None stands for a run that ended without a report.
        self._ending: asyncio.Future[Outcome | None] = self._loop.create_future()
        flags = (self._in_session, job.wants_result, job.shows_last_expression)
        header = wire.JOB_HEADER.pack(job.seconds, job.memory_mib * wire.MIB, len(job.code), *flags)
        self._unsent, self._report = header + job.code, bytearray()
        self._stdout = Output(run.stdout, job.output_limit)
        self._stderr = Output(run.stderr, wire.MIB - _STDERR_TAIL, _STDERR_TAIL)
        self._ticks, self._cpu_at_time_limit = 0, -1.0

    async def outcome(self) -> Outcome:
        """Waits for the job to end. However this returns, the caller must see to the run."""
        run, job = self._run, self._job
        if run.folder and job.files:
            run.folder.put(job.files)
        run.set_input(job.stdin)
        run.cpu_since_last_asked()
        self._started = time.monotonic()
        self._send_job()
        if self._in_session:
            run.signal(signal.SIGCONT)
        self._timer = self._loop.call_later(TICK, self._tick)
        self._loop.add_reader(run.channel, self._read_report)
        try:
            outcome = await self._ending
            self._stdout.read()
            self._stderr.read()
        finally:
            seconds, cpu = time.monotonic() - self._started, run.cpu_since_last_asked()
            cpu = seconds if cpu is None else cpu
            self._meter.cpu_seconds += cpu
            self._stop_watching()
        if self._cpu_at_time_limit >= 0:
            outcome = Outcome("time_limit")
        elif not (run.folder and run.folder.is_used):
            run.is_slight = self.is_reusable and cpu < TICK and not self._in_session
        elif limit := self._check(at_once=True):
            outcome, self.is_reusable = limit, False
        files, notices = self._fetch(outcome.figures if outcome else [])
        outcome = outcome or await self._read_exit_status()
        outcome.files, outcome.seconds, outcome.cpu_seconds = files, seconds, cpu
        outcome.notices += notices
        return self._complete(outcome)

    def _stop_watching(self) -> None:
        self._timer.cancel()
        self._loop.remove_reader(self._run.channel)
        if self._unsent:
            self._loop.remove_writer(self._run.channel)
        self._stdout.stop()
        self._stderr.stop()

    def _end(self, outcome: Outcome | None) -> None:
        if not self._ending.done():
            self._ending.set_result(outcome)

    def _send_job(self) -> None:
        try:
            self._unsent = self._unsent[os.write(self._run.channel, self._unsent) :]
        except BlockingIOError:
            pass
        except ConnectionError:  # It has died, and its channel is about to say so.
            self._unsent = b""
        if self._unsent:
            self._loop.add_writer(self._run.channel, self._resume_sending)

    def _resume_sending(self) -> None:
        self._loop.remove_writer(self._run.channel)
        self._send_job()

    def _read_report(self) -> None:
        if self._ending.done():
            return
        try:
            chunk = os.read(self._run.channel, _CHUNK)
            self._report += chunk
            outcome = read_report(self._report)
        except BlockingIOError:
            return
        except ConnectionError:
            self._end(None)
        except MalformedReport:
            self._end(Outcome("error", error="the program wrote a malformed report"))
        else:
            if outcome or not chunk:
                self.is_reusable = outcome is not None and outcome.status != "memory_limit"
                self._end(outcome)

    def _tick(self) -> None:
        if self._ending.done() or self._run.spawner.died.is_set():
            self._end(None)
            return
        self._timer = self._loop.call_later(TICK, self._tick)
        self._ticks += 1
        self._stdout.read()
        self._stderr.read()
        if limit := self._check():
            self._end(limit)
        elif (overtime := time.monotonic() - self._started - self._job.seconds) >= 0:
            self._let_it_flush(overtime)
        elif self._ticks % _DEMOTE_EVERY_TICKS == 0:
            self._demote()

    def _check(self, *, at_once: bool = False) -> Outcome | None:
        return self._holdings.check(self._job.memory_mib, len(self._job.stdin), at_once=at_once)

    def _let_it_flush(self, overtime: float) -> None:
        """From the first call on, the outcome is the time limit, whatever the run does."""
        cpu = usage.cpu_seconds(self._run.pid) or 0.0
        if self._cpu_at_time_limit < 0:
            self._read_report()  # A busy front must not blame a run that ended in time.
            if not self._ending.done():
                self._cpu_at_time_limit = cpu
                self._run.signal(wire.FLUSH_SIGNAL)
        elif (
            not self._holdings.usage.is_running
            or cpu - self._cpu_at_time_limit > _FLUSH_CPU_SECONDS
            or overtime > _FLUSH_SECONDS
        ):
            self._end(None)

    def _demote(self) -> None:
        with contextlib.suppress(OSError):
            for thread in os.listdir(f"/proc/{self._run.pid}/task"):
                os.setpriority(os.PRIO_PROCESS, int(thread), _DEMOTED_NICENESS)

    def _fetch(self, figures: list[bytes]) -> tuple[dict[str, bytes], list[str]]:
        if not (self._run.folder and self._job.fetch_files):
            return {}, []
        room = max(wire.DATA_LIMIT - sum(map(len, figures)), 0)
        return self._run.folder.fetch(self._job.fetch_files, room)

    async def _read_exit_status(self) -> Outcome:
        """For a program that left by `os._exit`, or crashed."""
        self._run.kill()
        if (wait_status := await asyncio.shield(self._run.gone)) is None:
            raise SandboxUnavailable("the sandbox restarted during the run")
        if (code := os.waitstatus_to_exitcode(wait_status)) == 0:
            return Outcome("no_result", 0)
        how = signal.strsignal(-code) if code < 0 else f"exit status {code}"
        return Outcome("error", code, error=f"the program ended abruptly ({how})")

    def _complete(self, outcome: Outcome) -> Outcome:
        if outcome.status == "time_limit":
            self.is_reusable = False
            outcome.error = f"the program ran for more than {self._job.seconds:g} s"
        elif outcome.return_code is None:
            outcome.return_code = -signal.SIGKILL
        if outcome.status == "memory_limit":
            outcome.error = f"the program needed more than {self._job.memory_mib} MiB"
        outcome.stdout, outcome.stderr = self._stdout.content(), self._stderr.content()
        outcome.stdout_truncated = self._stdout.is_cut
        if self._stdout.is_cut:
            outcome.notices.append(f"the output was cut at {self._job.output_limit:,} bytes")
        if self._stderr.is_cut:
            outcome.notices.append("standard error passed 1 MiB, and its middle was cut")
        if not self._run.folder and outcome.exception in ("PermissionError", "FileNotFoundError"):
            outcome.notices.append(_NO_SCRATCH)
        return outcome
