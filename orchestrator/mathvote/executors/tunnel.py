"""Carries connections from a loopback port to a Unix socket in a container, through `docker exec`.

So the container needs no network, and it works wherever the daemon runs, a virtual machine too.
"""

import contextlib
import socket
import threading
from typing import Any

import docker
from docker.utils.socket import STDOUT, SocketError, frames_iter

_CHUNK = 65_536
_RELAY = """
import os, socket, sys, threading
inner = socket.socket(socket.AF_UNIX)
inner.connect(sys.argv[1])
def inwards():
    while data := os.read(0, 65536):
        inner.sendall(data)
    os._exit(0)
threading.Thread(target=inwards).start()
try:
    while data := inner.recv(65536):
        sys.stdout.buffer.write(data)
        sys.stdout.flush()
finally:
    os._exit(0)
"""


class Tunnel:
    """A loopback port that leads into a container. `broken` turns true once that is gone."""

    def __init__(self, api: docker.APIClient, container: str, path: str) -> None:
        self._api, self._container, self._path = api, container, path
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self.broken = False
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self) -> None:
        hang_up(self._listener)

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                outer, _ = self._listener.accept()
                outer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=self._carry, args=(outer,), daemon=True).start()

    def _carry(self, outer: socket.socket) -> None:
        try:
            command = ["python3", "-I", "-S", "-c", _RELAY, self._path]
            relay = self._api.exec_create(self._container, command, stdin=True)
            inner = self._api.exec_start(relay["Id"], socket=True)
        except (docker.errors.DockerException, OSError):
            self.broken = True
            hang_up(outer)
            return
        threading.Thread(target=_inwards, args=(outer, inner), daemon=True).start()
        with contextlib.suppress(OSError, ValueError, SocketError):
            for stream, chunk in frames_iter(inner, tty=False):
                if stream == STDOUT:
                    outer.sendall(chunk)
        hang_up(outer)


def hang_up(connection: Any) -> None:
    """Closes a connection, and wakes a thread that is reading from it."""
    with contextlib.suppress(OSError, AttributeError):
        _writable(connection).shutdown(socket.SHUT_RDWR)
    with contextlib.suppress(OSError):
        _writable(connection).close()


def _inwards(outer: socket.socket, inner: Any) -> None:
    with contextlib.suppress(OSError):
        while chunk := outer.recv(_CHUNK):
            _writable(inner).sendall(chunk)
    hang_up(inner)


def _writable(connection: Any) -> Any:
    """Over a Unix socket or plain TCP, the SDK hands out a read-only wrapper."""
    return getattr(connection, "_sock", connection)
