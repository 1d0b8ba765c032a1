"""The zygote: a warm interpreter that forks runs on the front's request.

Every run inherits this process's memory, so it never sees a program, a result or a secret. It
only passes on descriptors that it does not read. It is single-threaded, and exits with the front.
"""

import _socket
import gc
import os
import select
import sys

from mathvote_executor.run import interpreter, landlock, libraries, program, wire
from mathvote_executor.run.lockdown import Lockdown

_AWAITED_INTERVAL, _UNAWAITED_INTERVAL = 0.001, 0.05
_ROOM_FOR_DESCRIPTORS = _socket.CMSG_SPACE(5 * 4)


def main(
    flavour: str, socket: str, use_landlock: str, scratch_root: str, added: str, *parents: str
) -> None:
    """Loads the libraries, locks itself down, and serves the front until that goes.

    Args:
        socket: The number of the control socket.
        added: The operator's folder of packages, or "".
        parents: The folders in which the documented packages are installed.
    """
    sys.path += [added] if added else []
    control = _socket.socket(fileno=int(socket))
    abi = landlock.available_abi() if use_landlock == "yes" else 0
    packages = libraries.expose_packages(list(parents))
    readable = libraries.readable_paths(packages) if abi else []
    gc.disable()  # Importing makes little garbage, and is faster without the search for it.
    libraries.preload(flavour, everything=not abi)
    interpreter.prepare()
    program.warm_up()
    lockdown = Lockdown(readable, scratch_root, abi)
    gc.collect()
    gc.freeze()  # Or each run's first collection would copy every page.
    gc.enable()
    control.send(wire.PACKET.pack(wire.READY, os.getpid(), abi))
    try:
        _serve(control, lockdown, libraries.REHEARSALS[flavour])
    except ConnectionError:
        return


def _serve(control: _socket.socket, lockdown: Lockdown, rehearsal: tuple[str, ...]) -> None:
    # A run is reaped only on request. Until then its id cannot be reused, so the front can
    # signal and inspect it safely.
    dying: dict[int, bool] = {}  # By process id, whether the front waits for its status.
    while True:
        interval = _AWAITED_INTERVAL if any(dying.values()) else _UNAWAITED_INTERVAL
        if not dying or select.select([control], [], [], interval)[0]:
            packet, attached, _, _ = control.recvmsg(wire.PACKET.size, _ROOM_FOR_DESCRIPTORS)
            if not packet:
                return
            verb, pid, is_urgent = wire.PACKET.unpack(packet)
            if pid:
                dying[pid] = verb == wire.REAP
            if verb == wire.FORK:
                descriptors = memoryview(attached[0][2]).cast("i").tolist()
                control.send(_fork(lockdown, descriptors, () if is_urgent else rehearsal))
        for pid in list(dying):
            reaped, status = os.waitpid(pid, os.WNOHANG)
            if reaped and dying.pop(pid):
                control.send(wire.PACKET.pack(wire.REAP, pid, status))


def _fork(lockdown: Lockdown, descriptors: list[int], rehearsal: tuple[str, ...]) -> bytes:
    try:
        pid = os.fork()
        if pid == 0:
            program.serve(lockdown, descriptors, rehearsal)
        return wire.PACKET.pack(wire.FORK, pid, 0)
    except OSError as error:
        return wire.PACKET.pack(wire.FORK, 0, error.errno)
    finally:
        for descriptor in descriptors:
            os.close(descriptor)
