"""An executor as a child process on a private Unix socket.

The child stops and removes its socket when its standard input closes. The kernel closes that
however this process ends, so nothing is left behind even after `kill -9`.
"""

import asyncio
import os
import subprocess
import sys

from mathvote.domain.errors import executor_unavailable

_READY = "listening on "
# What Python needs to start and to find its packages. Keys stay out of the child.
_INHERITED = ("HOME", "TMPDIR", "LD_LIBRARY_PATH", "PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE")
_STOP_SECONDS = 10


class LocalHost:
    """Starts the child on first use, and again if it has died."""

    def __init__(self, flags: list[str]) -> None:
        self._flags = flags
        self._process: subprocess.Popen[str] | None = None
        self._address: asyncio.Future[str] | None = None

    async def address(self) -> str:
        if self._address is None or self._process is None or self._has_died():
            await self.close()
            self._process = self._spawn()
            self._address = asyncio.ensure_future(asyncio.to_thread(_await_address, self._process))
        return await asyncio.shield(self._address)

    async def close(self) -> None:
        process, address, self._process, self._address = self._process, self._address, None, None
        if process and address:
            if not address.done():
                process.terminate()
            await asyncio.gather(address, return_exceptions=True)
            await asyncio.to_thread(_stop, process)

    def _has_died(self) -> bool:
        assert self._address
        assert self._process
        return self._address.done() and self._process.poll() is not None

    def _spawn(self) -> "subprocess.Popen[str]":
        flags = ["--listen", "private", "--exit-with-stdin", "--log-level", "error", *self._flags]
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "mathvote_executor", *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            env={name: os.environ[name] for name in _INHERITED if name in os.environ},
            start_new_session=True,  # Ctrl-C is for the parent, which then stops the child.
        )


def _await_address(process: "subprocess.Popen[str]") -> str:
    assert process.stdout
    said = "it was killed"
    for line in process.stdout:
        if line.startswith(_READY):
            return line.removeprefix(_READY).strip()
        said = line.strip().removeprefix("Error: ") or said
    process.wait()
    raise executor_unavailable(f"the local executor did not start: {said}", permanent=True)


def _stop(process: "subprocess.Popen[str]") -> None:
    try:
        process.communicate(timeout=_STOP_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        process.communicate()
