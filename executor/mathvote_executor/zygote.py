"""The zygote: a warm interpreter that forks runs on the front's request.

Every run inherits this process's memory, so it never sees a program, a result or a secret. It
only passes on pipes that it does not read. It is single-threaded, and exits with the front.
"""

import _socket
import array
import gc
import os
import select
import site
import sys

from mathvote_executor.run import landlock, libraries, program, streams, wire
from mathvote_executor.run.lockdown import Lockdown

_THREAD_STACK = 4 * 1024 * 1024  # Stacks count towards the memory limit.
_REAP_INTERVAL = 0.001


def main(flavour: str, use_landlock: str, added: str, *package_parents: str) -> None:
    """The control socket is standard input. `added` is the operator's folder of packages."""
    sys.path += [added] if added else []
    control = _socket.socket(fileno=os.dup(0))
    abi = landlock.available_abi() if use_landlock == "yes" else 0
    packages = libraries.expose_packages(list(package_parents))
    readable = libraries.readable_paths(packages) if abi else []
    gc.disable()  # Importing makes little garbage, and is faster without the search for it.
    libraries.preload(flavour, everything=not abi)
    _resemble_a_script()
    program.warm_up()
    gc.collect()
    gc.freeze()  # Or each run's first collection would copy every page.
    gc.enable()
    lockdown = Lockdown(readable, abi)
    control.send(wire.PACKET.pack(wire.READY, os.getpid(), abi))
    try:
        _serve(control, lockdown, libraries.REHEARSALS[flavour])
    except ConnectionError:
        return


def _resemble_a_script() -> None:
    import _thread

    sys.argv = [program.FILENAME]
    sys.dont_write_bytecode = True
    sys.set_int_max_str_digits(0)  # The time limit already covers what this guards against.
    site.setquit()
    _thread.stack_size(_THREAD_STACK)
    streams.prepare()


def _serve(control: _socket.socket, lockdown: Lockdown, rehearsal: tuple[str, ...]) -> None:
    # A run is reaped only on request. Until then its id cannot be reused, so the front can
    # signal and inspect it safely.
    dying: list[int] = []
    while True:
        if not dying or select.select([control], [], [], _REAP_INTERVAL)[0]:
            packet, attached, _, _ = control.recvmsg(wire.PACKET.size, _socket.CMSG_SPACE(16))
            if not packet:
                return
            verb, pid, _ = wire.PACKET.unpack(packet)
            if verb == wire.FORK:
                control.send(_fork(lockdown, array.array("i", attached[0][2]).tolist(), rehearsal))
            else:
                dying.append(pid)
        for pid in dying.copy():
            reaped, status = os.waitpid(pid, os.WNOHANG)
            if reaped:
                dying.remove(pid)
                control.send(wire.PACKET.pack(wire.REAP, pid, status))


def _fork(lockdown: Lockdown, pipes: list[int], rehearsal: tuple[str, ...]) -> bytes:
    try:
        pid = os.fork()
        if pid == 0:
            program.serve_one(lockdown, pipes, rehearsal)
        return wire.PACKET.pack(wire.FORK, pid, 0)
    except OSError as error:
        return wire.PACKET.pack(wire.FORK, 0, error.errno)
    finally:
        for pipe in pipes:
            os.close(pipe)
