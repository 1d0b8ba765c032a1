"""The embedded models that we have measured, and what each needs of a machine."""

from pathlib import Path
from typing import NamedTuple

DEFAULT = "HuggingFaceTB/SmolLM3-3B"
# For machines with less memory.
SMALL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"


class Known(NamedTuple):
    """The revision of a model that we measured, and its needs in gigabytes."""

    revision: str
    download: float
    disk: float
    memory: float


KNOWN = {
    DEFAULT: Known("fcdab600285a1a9288ed2b08a38e2499bb9cca79", download=6.2, disk=6.7, memory=5),
    SMALL: Known("31b70e2e869a7173562077fd711b654946d38674", download=3.4, disk=3.7, memory=3),
}

_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def revision_of(name: str) -> str:
    """The hub's revision to download: the one that we measured, or else the latest."""
    return KNOWN[name].revision if name in KNOWN else "main"


def describe_needs(name: str) -> str:
    """A sentence on the download, disk and memory that a known model takes."""
    known = KNOWN[name]
    return (
        f"{name} is a download of {known.download} GB, once. It then takes {known.disk} GB of "
        f"disk, and {known.memory:g} GB of memory"
    )


def memory_shortage(name: str) -> str | None:
    """What to tell the user, if the model does not fit the memory that is free."""
    if name not in KNOWN or (free := _free_memory() / 1e9) >= KNOWN[name].memory:
        return None
    smaller = f"--model {SMALL}, which needs {KNOWN[SMALL].memory:g} GB, or " * (name != SMALL)
    return (
        f"{name} needs {KNOWN[name].memory:g} GB of memory and {free:.1f} GB is free, so it may "
        f"be very slow. Use {smaller}an endpoint"
    )


def _free_memory() -> float:
    """The bytes of memory that are free, within a container's limit if there is one."""
    import psutil

    limits = (
        Path(path).read_text("ascii").strip() for path in _CGROUP_LIMITS if Path(path).exists()
    )
    return min([psutil.virtual_memory().available, *map(int, filter(str.isdecimal, limits))])
