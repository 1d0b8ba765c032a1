"""The life of a run after the fork: lock down, wait for a program, execute it, report."""

import linecache
import os
import select
import sys
from collections.abc import Sequence
from types import ModuleType
from typing import NoReturn

from mathvote_executor.run import libraries, wire
from mathvote_executor.run.lockdown import Lockdown
from mathvote_executor.run.streams import write_all
from mathvote_executor.run.values import describe

FILENAME = "<program>"

_ERROR_LIMIT = 2000
_LINGER_SECONDS = 1
# Built ahead: there may be no memory left to build it.
_OUT_OF_MEMORY = b"memory_limit - 0\n"


def warm_up() -> None:
    """Fills the interpreter's caches in the zygote, where each run would copy pages to do so."""
    for code in libraries.REHEARSALS["plain"] * 16:
        _run_our_own(code)


def serve_one(lockdown: Lockdown, pipes: list[int], rehearsal: Sequence[str]) -> NoReturn:
    try:
        lockdown.enter(pipes)
        _rehearse(rehearsal)
        libraries.reseed()
        main = sys.modules["__main__"] = ModuleType("__main__")
        seconds, memory, size = wire.JOB_HEADER.unpack(_read_job(wire.JOB_HEADER.size))
        code = _read_job(size).decode()
        lockdown.set_limits(seconds, memory)
    except BaseException as error:
        os.write(wire.STDERR, f"the lock-down failed: {error}".encode())
        os._exit(1)
    try:
        write_all(wire.REPORT, _execute(code, main))
        # Tearing a process down takes a CPU, which the front needs first. It kills this one.
        select.select([], [], [], _LINGER_SECONDS)
    except MemoryError:
        os.write(wire.REPORT, _OUT_OF_MEMORY)
    finally:
        os._exit(0)


def _rehearse(programs: Sequence[str]) -> None:
    """Until a job comes, runs programs of our own.

    Most of a short run's time goes to copying the zygote's pages as it first writes to each. A
    rehearsal has that done before anyone is waiting.
    """
    for code in programs:
        if select.select([wire.JOB], [], [], 0)[0]:
            return
        _run_our_own(code)


def _run_our_own(code: str) -> None:
    # Not through `_execute`: once that has waited for threads, none can be started.
    names: dict[str, object] = {}
    exec(compile(code, FILENAME, "exec", dont_inherit=True), names)
    _report("ok", *describe(names["result"]))


def _read_job(size: int) -> bytes:
    """Exactly `size` bytes, since what follows is the program's input."""
    job = b""
    while len(job) < size:
        if not (chunk := os.read(wire.JOB, size - len(job))):
            raise EOFError("the front has gone")
        job += chunk
    return job


def _execute(code: str, main: ModuleType) -> bytes:
    lines = code.replace("\r\n", "\n").split("\n")
    linecache.cache[FILENAME] = (len(code), None, [f"{line}\n" for line in lines], FILENAME)
    try:
        try:
            exec(compile(code, FILENAME, "exec", dont_inherit=True), main.__dict__)
        except SystemExit as stop:
            if stop.code not in (None, 0):
                raise
        if threading := sys.modules.get("threading"):
            threading._shutdown()  # As at the end of any script: waits for its threads.
        result = main.__dict__.get("result")
        if result is None:
            return _report("no_result", "-", "")
        return _report("ok", *describe(result))
    except MemoryError:
        return _OUT_OF_MEMORY
    except BaseException as error:
        return _report("error", "-", _explain(error))


def _report(status: str, kind: str, text: str) -> bytes:
    body = text.encode("utf-8", "backslashreplace")
    if len(body) > wire.TEXT_LIMIT:
        return _report("error", "-", f"the result has {len(body)} bytes; the limit is 64 KiB")
    return f"{status} {kind} {len(body)}\n".encode() + body


def _explain(error: BaseException) -> str:
    """The exception, and the last line of the program that it passed through."""
    number = None
    trace = error.__traceback__
    while trace is not None:
        if trace.tb_frame.f_code.co_filename == FILENAME:
            number = trace.tb_lineno
        trace = trace.tb_next
    if isinstance(error, SyntaxError) and error.filename == FILENAME:
        message, number = error.msg, error.lineno
    else:
        try:
            message = str(error)
        except Exception:
            message = ""
    text = type(error).__name__ + (f": {message[:_ERROR_LIMIT]}" if message else "")
    if number:
        text += f" (line {number}: {linecache.getline(FILENAME, number).strip()[:200]})"
    return text
