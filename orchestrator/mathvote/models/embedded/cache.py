"""Keeps converted models on disk. Once one is there, the network is never used again."""

import hashlib
import os
import re
import shutil
import threading
from pathlib import Path

import filelock

from mathvote.domain.errors import BadInput
from mathvote.models.embedded import download
from mathvote.telemetry import progress

# Raise this when the converted files change. Older ones are then ignored and made again.
_LAYOUT = 2
_PINNED = {
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": "31b70e2e869a7173562077fd711b654946d38674",
    "HuggingFaceTB/SmolLM3-3B": "fcdab600285a1a9288ed2b08a38e2499bb9cca79",
}


def locate(name: str) -> Path:
    """Where the converted model for a folder or a hub name is, or will be."""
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
    return _root() / f"{label}-v{_LAYOUT}"


def prepare(name: str, stop: threading.Event) -> Path:
    """Returns the converted model, making it if need be."""
    target, local = locate(name), Path(name).expanduser()
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(f"{target}.lock")
        with lock.acquire(cancel_check=stop.is_set):
            if not target.exists():
                _make(name, local if local.is_dir() else None, target, stop)
    return target


def _root() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "mathvote"


def _make(name: str, source: Path | None, target: Path, stop: threading.Event) -> None:
    from mathvote.models.embedded import checkpoint, graphs

    downloaded, partial = Path(f"{target}.download"), Path(f"{target}.partial")
    revision = _PINNED.get(name, "main")
    source = source or download.in_hub_cache(name, revision)
    if source is None:
        download.download(name, revision, downloaded, stop)
        source = downloaded
    stages = checkpoint.read_shape(source).layers + 1
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    with progress.track("Preparing the model, once only", stages) as report:
        for done in graphs.convert(source, partial):
            if stop.is_set():
                raise InterruptedError
            report(done)
    if hasattr(os, "sync"):
        os.sync()
    partial.rename(target)
    shutil.rmtree(downloaded, ignore_errors=True)
