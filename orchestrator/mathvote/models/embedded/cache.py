"""Keeps converted models on disk. Once one is there, the network is never used again."""

import hashlib
import importlib.util
import logging
import os
import re
import shutil
import threading
from pathlib import Path
from typing import TYPE_CHECKING

import filelock

from mathvote.domain.errors import BadInput
from mathvote.models.embedded import catalog
from mathvote.telemetry import progress

if TYPE_CHECKING:
    from mathvote.models.embedded.runtimes import Runtime

# Raise this when the converted files change.
_LAYOUT = 6
_CPU_FACTS = Path("/proc/cpuinfo")

log = logging.getLogger(__name__)


def root() -> Path:
    """The folder of mathvote's cache."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "mathvote"


def runtimes_by_speed() -> list[str]:
    """The installed runtimes, this CPU's fastest first.

    OpenVINO's integer kernels are far ahead on an x86 CPU with VNNI, and half as fast without it.
    """
    if not importlib.util.find_spec("openvino"):
        return ["onnxruntime"]
    has_vnni = _CPU_FACTS.exists() and "_vnni" in _CPU_FACTS.read_text("utf-8")
    return ["openvino", "onnxruntime"] if has_vnni else ["onnxruntime", "openvino"]


def runtime_of(folder: Path) -> "Runtime":
    """The runtime that a model in the cache was converted for."""
    from mathvote.models.embedded.runtimes import load_runtime

    return load_runtime(folder.name.split("-")[-2])


def locate(name: str) -> Path:
    """Where the converted model for a folder or a hub name is, or will be.

    One that was converted on another kind of CPU serves too, so that machines can share a cache.
    """
    local = Path(name).expanduser()
    if local.is_dir():
        files = [(str(f), f.stat().st_size, f.stat().st_mtime) for f in local.resolve().glob("*.*")]
        label = f"folder-{hashlib.sha256(repr(sorted(files)).encode()).hexdigest()[:16]}"
    elif re.fullmatch(r"\w[\w.-]*/[\w.-]+", name):
        label = name.replace("/", "--")
    else:
        raise BadInput(
            f"the model {name!r} is neither a folder nor a hub name such as OWNER/NAME. "
            "For a model on a server, give --base-url too"
        )
    folders = [root() / f"{label}-{runtime}-v{_LAYOUT}" for runtime in runtimes_by_speed()]
    return next(filter(Path.exists, folders), folders[0])


def is_present(name: str) -> bool:
    """Whether the model is converted, and so runs without a download."""
    return locate(name).exists()


def prepare(name: str, stop: threading.Event) -> Path:
    """Returns the converted model, making it if need be."""
    target = locate(name)
    if target.exists():
        return target
    target.parent.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(f"{target}.lock").acquire(cancel_check=stop.is_set):
        if not target.exists():
            _make(name, target, stop)
    return target


def _make(name: str, target: Path, stop: threading.Event) -> None:
    """Fetches and converts a model. If it is stopped, the next command reuses the download."""
    from mathvote.models.embedded import checkpoint, graphs

    downloaded, partial = Path(f"{target}.download"), Path(f"{target}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    source = _fetch(name, downloaded, stop)
    stages = checkpoint.read_shape(source).layers + 1
    try:
        partial.mkdir()
        with progress.track("Preparing the model, once only", stages) as report:
            for done in graphs.convert(source, partial, runtime_of(target)):
                if stop.is_set():
                    raise InterruptedError
                report(done)
        if hasattr(os, "sync"):
            os.sync()
        partial.rename(target)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    shutil.rmtree(downloaded, ignore_errors=True)


def _fetch(name: str, folder: Path, stop: threading.Event) -> Path:
    """The folder of the checkpoint, which is `folder` if it had to be downloaded."""
    from mathvote.models.embedded import download

    if (local := Path(name).expanduser()).is_dir():
        return local
    revision = catalog.revision_of(name)
    if found := download.in_hub_cache(name, revision):
        return found
    if name in catalog.KNOWN:
        log.warning(catalog.describe_needs(name))
    download.download(name, revision, folder, stop)
    return folder
