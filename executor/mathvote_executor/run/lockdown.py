"""The lock-down, from top to bottom.

Theory of operation. The zygote builds a `Lockdown` once: it gives up its own privileges and
prepares the Landlock rules and the seccomp filter. Each forked run calls `enter` before it has
seen any program, and `set_limits` once it has one. No step can be undone from inside, and a step
that fails raises, so that the run dies without executing anything.

The front adds what a process cannot be made to enforce on itself: wall time, the number of
threads, and resident memory. See front/supervisor.py.
"""

import math
import os
import resource
import signal

from mathvote_executor.run import kernel, landlock, seccomp
from mathvote_executor.run.wire import DESCRIPTORS

_OPEN_FILES = 64


class Lockdown:
    def __init__(self, readable: list[str], landlock_abi: int) -> None:
        """`readable` lists the library files and folders. ABI 0 means no Landlock."""
        self._ruleset = landlock.build_ruleset(readable, landlock_abi) if landlock_abi else None
        self._filter = seccomp.Filter(paths_allowed=self._ruleset is not None)
        self._zygote = os.getpid()
        with open("/proc/self/statm", "rb") as statm:
            self._zygote_size = int(statm.read().split()[0]) * resource.getpagesize()

        # Runs inherit all of these. A process that is not dumpable cannot be read through /proc
        # by its own user, and leaves no core dump, even a piped one.
        kernel.prctl(kernel.PR_SET_DUMPABLE, 0)
        kernel.prctl(kernel.PR_SET_NO_NEW_PRIVS, 1)
        kernel.clear_capabilities()
        _lower(resource.RLIMIT_CORE, 0)
        os.chdir("/")

    def enter(self, pipes: list[int]) -> None:
        """Confines the calling process. `pipes` become descriptors 0 to 3, its only ones."""
        self._die_with_zygote()
        if self._ruleset is not None:
            landlock.restrict_self(self._ruleset)
        for target, pipe in enumerate(pipes):
            os.dup2(pipe, target)
        os.closerange(DESCRIPTORS, resource.getrlimit(resource.RLIMIT_NOFILE)[0])
        _lower(resource.RLIMIT_NOFILE, _OPEN_FILES)
        _lower(resource.RLIMIT_FSIZE, 0)
        self._filter.install()

    def set_limits(self, seconds: float, memory: int) -> None:
        _lower(resource.RLIMIT_AS, self._zygote_size + memory)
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
