"""The lock-down, from top to bottom.

Theory of operation. The zygote builds a `Lockdown` once: it gives up its own privileges and
puts itself under Landlock and seccomp. Each forked run calls `enter` before it has
seen any program, and `set_limits` once it has one. No step can be undone from inside, and a step
that fails raises, so that the run dies without executing anything.

The front adds what a process cannot be made to enforce on itself: wall time, the number of
threads, resident memory and scratch space. See front/supervisor.py.
"""

import contextlib
import math
import os
import resource
import signal

from mathvote_executor.run import kernel, landlock, seccomp, wire


class Lockdown:
    """The confinement of one zygote and of each run that it forks.

    Args:
        readable: The files and folders of the libraries.
        scratch_root: The folder that holds the scratch folders, or "" if there is none.
        landlock_abi: 0 means no Landlock.
    """

    def __init__(self, readable: list[str], scratch_root: str, landlock_abi: int) -> None:
        machine = seccomp.this_machine()
        self._filter = seccomp.Filter(seccomp.compile_for_run(machine))
        self._zygote = os.getpid()
        with open("/proc/self/statm", "rb") as statm:
            self._zygote_size = int(statm.read().split()[0]) * resource.getpagesize()

        # Runs inherit all of these. A process that is not dumpable cannot be read through /proc
        # by its own user, and leaves no core dump. For a run that is dumpable, the limit of one
        # byte stops even a piped dump, and the filter would leave its memory out of any other.
        with contextlib.suppress(OSError), open("/proc/self/coredump_filter", "w") as kinds:
            kinds.write("0")
        _lower(resource.RLIMIT_CORE, 1)
        kernel.prctl(kernel.PR_SET_DUMPABLE, 0)
        kernel.prctl(kernel.PR_SET_NO_NEW_PRIVS, 1)
        kernel.clear_capabilities()
        _lower(resource.RLIMIT_FSIZE, wire.SCRATCH_BYTES if scratch_root else 0)
        os.chdir("/")
        self._landlock = (
            landlock.Confinement(readable, scratch_root, landlock_abi) if landlock_abi else None
        )
        seccomp.Filter(
            seccomp.compile_for_zygote(machine, paths_allowed=landlock_abi > 0)
        ).install()

    def enter(self, descriptors: list[int]) -> None:
        """Confines the calling process. Of `descriptors` it keeps its streams and its channel."""
        self._die_with_zygote()
        stdin, stdout, stderr, channel, *scratch = descriptors
        if self._landlock:
            self._landlock.enter(scratch[0] if scratch else None)
            if scratch:
                os.fchdir(scratch[0])
                # The front must see the deleted files that the run holds open. Landlock now keeps
                # other runs out of this process.
                kernel.prctl(kernel.PR_SET_DUMPABLE, 1)
        os.dup2(stdin, wire.STDIN)
        os.dup2(stdout, wire.STDOUT)
        os.dup2(stderr, wire.STDERR)
        os.dup2(channel, wire.CHANNEL)
        os.closerange(wire.STDERR + 1, wire.CHANNEL)
        os.closerange(wire.CHANNEL + 1, resource.getrlimit(resource.RLIMIT_NOFILE)[0])
        _lower(resource.RLIMIT_NOFILE, wire.OPEN_FILES)
        self._filter.install()

    def set_limits(self, seconds: float | None, memory: int) -> None:
        """Limits memory, and processor time unless `seconds` is None, as for a session."""
        _lower(resource.RLIMIT_AS, self._zygote_size + memory)
        if seconds is not None:
            # Only a backstop for a stalled front, so it allows for every thread being busy.
            _lower(resource.RLIMIT_CPU, math.ceil(seconds * 16) + 1)

    def _die_with_zygote(self) -> None:
        kernel.prctl(kernel.PR_SET_PDEATHSIG, signal.SIGKILL)
        if os.getppid() != self._zygote:
            raise ProcessLookupError("the zygote has already died")


def _lower(limit: int, value: int) -> None:
    """Sets the hard limit too: raising that again needs a capability."""
    hard = resource.getrlimit(limit)[1]
    if hard != resource.RLIM_INFINITY:
        value = min(value, hard)
    resource.setrlimit(limit, (value, value))
