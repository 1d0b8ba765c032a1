"""Proves each layer of the sandbox on a real run, before any caller's program gets one."""

from mathvote_executor.front import usage
from mathvote_executor.front.holdings import Holdings
from mathvote_executor.front.outcome import CannotStart, Job, Meter
from mathvote_executor.front.spawner import Spawner
from mathvote_executor.front.supervisor import Supervisor

# Each probe is harmless if it gets through. The file that it opens is this one.
_PROBES = """
import os, resource
def denied(action, error=PermissionError):
    try:
        action()
    except error:
        return True
    return False
checks = {{
    "seccomp": denied(lambda: os.kill(os.getpid(), 0)) and denied(os.pipe)
    and denied(lambda: os.waitpid(os.getpid(), os.WNOHANG)),
    "file access": denied(lambda: open({outside!r})),
    "rlimits": denied(lambda: bytes(128 << 20), MemoryError)
    and denied(lambda: resource.setrlimit(resource.RLIMIT_AS, (-1, -1)), ValueError),
    "library access": denied(lambda: open(os.__file__)) != {landlock},
    "other scratch folders": denied(lambda: os.listdir("..")),
}}
result = ", ".join(name for name, holds in checks.items() if not holds)
"""


async def prove(spawner: Spawner) -> list[str]:
    """Returns the layers in force, or raises if one that is needed does not hold."""
    landlock = spawner.landlock_abi > 0
    run = await spawner.take()
    permitted = int(usage.status(run.pid)[b"CapPrm"], 16)
    probes = _PROBES.format(outside=__file__, landlock=landlock)
    # The run waits afterwards, as a session's does, so that the front can be seen to look into it.
    job, holdings = Job(probes.encode(), seconds=30, memory_mib=64), Holdings(run)
    try:
        outcome = await Supervisor(run, job, Meter(), holdings).outcome()
        if run.folder and outcome.status == "ok":
            usage.descriptors(run.pid)
    except PermissionError:
        raise CannotStart(
            "/proc hides the files that a run holds open. Use --no-landlock"
        ) from None
    finally:
        run.kill()
    if outcome.status != "ok":
        said = outcome.error if outcome.exception else outcome.stderr.decode() or outcome.error
        raise CannotStart(
            f"the sandbox does not work here: {said}. It needs Linux with seccomp filters"
        )
    if outcome.value or permitted:
        failed = outcome.value or "capabilities"
        raise CannotStart(f"the sandbox failed its own test of: {failed}. It will not serve")
    return ["rlimits", "no_capabilities", "seccomp", *(["landlock"] if landlock else [])]
