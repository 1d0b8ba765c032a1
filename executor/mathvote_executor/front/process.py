"""The front's handle on one run: its process, its descriptors and its scratch folder."""

import _socket
import asyncio
import contextlib
import os
from typing import TYPE_CHECKING

from mathvote_executor.front import usage
from mathvote_executor.front.scratch import ScratchRoot

if TYPE_CHECKING:
    from mathvote_executor.front.spawner import Spawner


class Run:
    """A run, from before it is forked until it is reaped.

    Attributes:
        is_slight: It has reported after so little work that it can hold little memory and no file.
        gone: Gets the wait status, or None if that is lost, once all that the run held is free.
    """

    def __init__(self, spawner: "Spawner", scratch: ScratchRoot | None) -> None:
        self.spawner, self.pid, self.is_killed = spawner, 0, False
        self.is_slight = False
        self.gone: asyncio.Future[int | None] = asyncio.get_running_loop().create_future()
        self.folder = scratch.new_folder() if scratch else None
        self.stdin = os.memfd_create("input")
        (self.stdout, stdout), (self.stderr, stderr) = os.pipe(), os.pipe()
        self.channel, channel = (end.detach() for end in _socket.socketpair())
        self._their_ends = [stdout, stderr, channel]
        for descriptor in (self.stdout, self.stderr, self.channel):
            os.set_blocking(descriptor, False)
        self._has_served, self._cpu_seconds = False, 0.0

    def for_the_zygote(self) -> list[int]:
        """The descriptors that a request to fork carries."""
        return [self.stdin, *self._their_ends, *([self.folder.descriptor] if self.folder else [])]

    def close_their_ends(self) -> None:
        """Once the zygote has them, closes the ends that belong to the run."""
        for descriptor in self._their_ends:
            os.close(descriptor)

    def set_input(self, content: bytes) -> None:
        """Replaces the run's standard input, whose position it shares with the front."""
        if self._has_served:
            os.ftruncate(self.stdin, 0)
            os.lseek(self.stdin, 0, os.SEEK_SET)
        if content:
            os.pwrite(self.stdin, content, 0)
        self._has_served = True

    def cpu_since_last_asked(self) -> float | None:
        """The processor time that it has used meanwhile. None if the kernel does not tell."""
        if (total := usage.cpu_seconds(self.pid)) is None:
            return None
        used, self._cpu_seconds = total - self._cpu_seconds, total
        return used

    def signal(self, number: int) -> None:
        """Sends a signal, unless the process id may have passed to another."""
        if not (self.is_killed or self.spawner.died.is_set()):
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def kill(self) -> None:
        """Kills the run. `gone` tells when it is."""
        self.spawner.kill(self)

    def clean_up(self, wait_status: int | None) -> None:
        """Frees what the dead run held."""
        for descriptor in (self.stdin, self.stdout, self.stderr, self.channel):
            os.close(descriptor)
        if self.folder and self.folder.is_used:
            removal = asyncio.get_running_loop().run_in_executor(None, self.folder.remove)
            removal.add_done_callback(lambda _: self.gone.set_result(wait_status))
            return
        if self.folder:
            self.folder.remove()
        self.gone.set_result(wait_status)
