"""The life of a run after the fork: lock down, wait for a program, execute it, report."""

import os
import select
import sys
from collections.abc import Sequence
from types import ModuleType
from typing import NoReturn

from mathvote_executor.run import figures, interpreter, libraries, values, wire
from mathvote_executor.run.interpreter import Exit
from mathvote_executor.run.lockdown import Lockdown

_LINGER_SECONDS = 1
_UNSET = object()
# Built ahead: there may be no memory left to build it.
_OUT_OF_MEMORY = wire.pack_report([b"memory_limit", b"1", b"", b"", b"MemoryError", b"", b""])


def warm_up() -> None:
    """Fills the interpreter's caches in the zygote, where each run would copy pages to do so."""
    for code in libraries.REHEARSALS["plain"] * 16:
        _rehearse(code)


def serve(lockdown: Lockdown, descriptors: list[int], rehearsals: Sequence[str]) -> NoReturn:
    """Serves one program, or the programs of one session, and exits."""
    try:
        lockdown.enter(descriptors)
        for rehearsal in rehearsals:
            if not select.select([wire.CHANNEL], [], [], 0)[0]:
                _rehearse(rehearsal)
        libraries.reseed()
        main = interpreter.new_main_module()
        seconds, memory, size, in_session, *wishes = _receive_header()
        code = _receive(size)
        lockdown.set_limits(None if in_session else seconds, memory)
    except BaseException as error:
        os.write(wire.STDERR, f"the lock-down failed: {error}".encode())
        os._exit(1)
    try:
        if in_session:
            _serve_session(code, main, wishes)
        names = main.__dict__
        del main  # As CPython does, the end of the program frees its module.
        ending = interpreter.execute(code, names, interpreter.FILENAME, echo=wishes[1])
        interpreter.wait_for_threads()
        parts = _describe(ending, names.get("result") if wishes[0] else None)
        del names
        if not interpreter.finalize():
            parts[:2] = b"error", b"120"
            parts[6] = b"the program's output could not be flushed"
        _send(wire.pack_report(parts))
        # Tearing a process down takes a CPU, which the front needs first. It kills this one.
        select.select([], [], [], _LINGER_SECONDS)
    except MemoryError:
        os.write(wire.CHANNEL, _OUT_OF_MEMORY)
    finally:
        os._exit(0)


def _serve_session(code: bytes, main: ModuleType, wishes: list[bool]) -> NoReturn:
    """Executes one program after another in the same module, until the front kills it."""
    names, number, filename = main.__dict__, 1, interpreter.FILENAME
    while True:
        earlier = names.get("result", _UNSET)
        ending = interpreter.execute(code, names, filename, echo=wishes[1])
        is_new = ending.names_result or names.get("result", _UNSET) is not earlier
        del earlier
        parts = _describe(ending, names.get("result") if is_new and wishes[0] else None)
        interpreter.flush_streams()
        _send(wire.pack_report(parts))
        _, _, size, _, *wishes = _receive_header()
        code, number = _receive(size), number + 1
        filename = f"program{number}.py"  # So that a traceback quotes the right program's lines.
        interpreter.reopen_input()


def _rehearse(code: str) -> None:
    """Runs a program of our own.

    Most of a short run's time goes to copying the zygote's pages as it first writes to each. A
    rehearsal has that done before anyone is waiting.
    """
    names: dict[str, object] = {}
    ending = interpreter.execute(code.encode(), names, interpreter.FILENAME, echo=False)
    wire.pack_report(_describe(ending, names["result"]))
    interpreter.flush_streams()
    interpreter.has_finalizers()


def _describe(ending: Exit, result: object) -> list[bytes]:
    """The parts of a report."""
    kind = text = ""
    if ending.code:
        status = "memory_limit" if ending.is_out_of_memory else "error"
    elif result is None:
        status = "no_result"
    else:
        kind, text = values.describe(result)
        status = "no_result" if kind == wire.OMITTED else "ok"
    texts = (status, str(ending.code), kind, text, ending.exception, ending.message, ending.summary)
    parts = [each.encode("utf-8", "backslashreplace") for each in texts]
    return parts + figures.collect() if "matplotlib.pyplot" in sys.modules else parts


def _receive_header() -> tuple[float, int, int, bool, bool, bool]:
    return wire.JOB_HEADER.unpack(_receive(wire.JOB_HEADER.size))


def _receive(size: int) -> bytes:
    received = b""
    while len(received) < size:
        if not (chunk := os.read(wire.CHANNEL, size - len(received))):
            raise EOFError("the front has gone")
        received += chunk
    return received


def _send(report: bytes) -> None:
    unsent = memoryview(report)
    while unsent:
        unsent = unsent[os.write(wire.CHANNEL, unsent) :]
