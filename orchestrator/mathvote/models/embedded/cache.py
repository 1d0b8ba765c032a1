"""Keeps converted models on disk. Once one is there, the network is never used again."""

import functools
import hashlib
import logging
import os
import re
import shutil
import threading
from collections.abc import Iterator
from pathlib import Path

import filelock

from mathvote.domain.errors import BadInput
from mathvote.models.embedded import catalog
from mathvote.telemetry import progress

# Raise this when the converted files change. Layout 2 has the same graphs, not yet packed.
_LAYOUT, _UNPACKED_LAYOUT = 3, 2

log = logging.getLogger(__name__)


def root() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "mathvote"


def locate(name: str, layout: int = _LAYOUT) -> Path:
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
    return root() / f"{label}-v{layout}"


def is_present(name: str) -> bool:
    return locate(name).exists() or locate(name, _UNPACKED_LAYOUT).exists()


@functools.cache
def default_model() -> str:
    """The default, unless it cannot be fetched and the first release's default is here."""
    if is_present(catalog.DEFAULT) or not is_present(catalog.SMALL):
        return catalog.DEFAULT
    try:
        from mathvote.models.embedded import download
    except ImportError:  # Loading the model names the missing extra.
        return catalog.DEFAULT
    revision = catalog.revision_of(catalog.DEFAULT)
    if os.access(root(), os.W_OK) and download.is_obtainable(catalog.DEFAULT, revision):
        return catalog.DEFAULT
    log.warning("%s cannot be fetched, so the smaller %s runs", catalog.DEFAULT, catalog.SMALL)
    return catalog.SMALL


def prepare(name: str, stop: threading.Event) -> Path:
    """Returns the converted model, making it if need be."""
    target, unpacked = locate(name), locate(name, _UNPACKED_LAYOUT)
    if target.exists():
        return target
    if unpacked.exists() and not _has_room_to_pack(unpacked):
        return unpacked
    target.parent.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(f"{target}.lock").acquire(cancel_check=stop.is_set):
        if not target.exists():
            _make(name, target, stop)
    return target


def _has_room_to_pack(unpacked: Path) -> bool:
    size = sum(path.stat().st_size for path in unpacked.iterdir())
    return os.access(root(), os.W_OK) and shutil.disk_usage(root()).free > 2.2 * size


def _make(name: str, target: Path, stop: threading.Event) -> None:
    """Whatever stops it leaves only the download, from which the next command carries on."""
    from mathvote.models.embedded import checkpoint, graphs

    downloaded, partial = Path(f"{target}.download"), Path(f"{target}.partial")
    unpacked = locate(name, _UNPACKED_LAYOUT)
    shutil.rmtree(partial, ignore_errors=True)
    source = unpacked if unpacked.exists() else _fetch(name, downloaded, stop)
    stages = checkpoint.read_shape(source).layers + 1
    steps: Iterator[int] = (graphs.repack if source == unpacked else graphs.convert)(
        source, partial
    )
    try:
        partial.mkdir()
        with progress.track("Preparing the model, once only", stages) as report:
            for done in steps:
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
