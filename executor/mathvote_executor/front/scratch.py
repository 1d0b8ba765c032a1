"""The runs' scratch folders: makes them, moves files in and out, measures and removes them.

A run cannot make a link of any kind. Even so, nothing here follows one.
"""

import contextlib
import fcntl
import itertools
import os
import stat
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from mathvote_executor.front.outcome import InvalidJob
from mathvote_executor.run import wire

_PREFIX = "mathvote-scratch-"
_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_ABANDONED_AFTER_SECONDS, _REMOVAL_TRIES = 60, 20
_LONGEST_PATH, _LONGEST_NAME = 1024, 255


def check_name(name: str) -> None:
    """Raises InvalidJob unless `name` stays inside a folder."""
    parts = name.split("/")
    if name.startswith("/") or ".." in parts or "\0" in name or parts[-1] in ("", "."):
        raise InvalidJob(f"{name[:80]!r} is no name of a file inside the working folder")
    if len(name.encode()) > _LONGEST_PATH or max(len(p.encode()) for p in parts) > _LONGEST_NAME:
        raise InvalidJob(f"the file name {name[:80]!r}... is too long")


class ScratchRoot:
    """One executor's folder of scratch folders. Raises OSError if `parent` is not writable."""

    def __init__(self, parent: Path | None) -> None:
        self.path = os.path.realpath(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
        self._lock = os.open(self.path, _FOLDER)
        fcntl.flock(self._lock, fcntl.LOCK_EX)
        for other in Path(self.path).parent.glob(f"{_PREFIX}*"):
            with contextlib.suppress(OSError):
                _remove_if_abandoned(str(other))

    def new_folder(self) -> "Folder":
        """A run can `stat` any path, so the name must be past guessing."""
        return Folder(f"{self.path}/{os.urandom(12).hex()}")

    def close(self) -> None:
        """Removes the root, with all that is left in it."""
        _remove(self.path)
        os.close(self._lock)


class Folder:
    """One run's scratch folder."""

    def __init__(self, path: str) -> None:
        os.mkdir(path, 0o700)
        self.path, self.descriptor = path, os.open(path, _FOLDER)
        os.utime(self.descriptor, (0, 0))  # A run cannot set times, so it cannot undo a change.

    @property
    def is_used(self) -> bool:
        """Whether anything was ever made in it."""
        return os.fstat(self.descriptor).st_mtime_ns != 0

    def put(self, files: Mapping[str, bytes]) -> None:
        """Writes the caller's files. Raises InvalidJob if their names clash."""
        flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
        for name, content in files.items():
            try:
                with open(self._open(name, flags), "wb") as file:
                    file.write(content)
            except (NotADirectoryError, IsADirectoryError, PermissionError) as error:
                raise InvalidJob(f"cannot write the file {name!r}: {error.strerror}") from None

    def fetch(self, names: Sequence[str], room: int) -> tuple[dict[str, bytes], list[str]]:
        """The files that exist and fit in `room` bytes together, and a notice for each other."""
        files, notices = {}, []
        for name in dict.fromkeys(names):
            try:
                content = self._read(name, room + 1)
            except OSError as error:
                notices.append(f"the file {name!r} was not fetched: {error.strerror}")
                continue
            if len(content) > room:
                limit = wire.DATA_LIMIT // wire.MIB
                notices.append(f"the file {name!r} was not fetched: files may total {limit} MiB")
            else:
                files[name], room = content, room - len(content)
        return files, notices

    def entries(self) -> Iterator[os.stat_result]:
        """Each file and folder in it. Raises OSError at one that is hidden from the front."""
        pending = [self.path]
        while pending:
            with (
                contextlib.suppress(FileNotFoundError, NotADirectoryError),
                os.scandir(pending.pop()) as found,
            ):
                for entry in found:
                    with contextlib.suppress(FileNotFoundError):
                        yield (facts := entry.stat(follow_symlinks=False))
                        pending += [entry.path] if stat.S_ISDIR(facts.st_mode) else []

    def remove(self) -> None:
        """Call it once the run is dead. It can take a while if the folder was used."""
        os.close(self.descriptor)
        _remove(self.path)

    def _read(self, name: str, most: int) -> bytes:
        descriptor = self._open(name, os.O_RDONLY | os.O_NONBLOCK)
        try:
            return os.read(descriptor, min(most, os.fstat(descriptor).st_size + 1))
        finally:
            os.close(descriptor)

    def _open(self, name: str, flags: int) -> int:
        *folders, last = filter(None, name.split("/"))
        parent = os.dup(self.descriptor)
        try:
            for folder in folders:
                if flags & os.O_CREAT:
                    with contextlib.suppress(FileExistsError):
                        os.mkdir(folder, dir_fd=parent)
                parent, above = os.open(folder, _FOLDER, dir_fd=parent), parent
                os.close(above)
            return os.open(last, flags | os.O_NOFOLLOW, 0o644, dir_fd=parent)
        finally:
            os.close(parent)


def _remove(path: str) -> None:
    """Removes a folder and all in it, although a run that is dying may still add a file."""
    for _ in range(_REMOVAL_TRIES):
        with contextlib.suppress(OSError):
            return os.rmdir(path)
        with contextlib.suppress(OSError):
            _empty(path)
    return None


def _empty(path: str) -> None:
    """Unlike `shutil.rmtree`, this copes with any depth and any mode, which a program chooses."""
    pending, numbers, stem = [path], itertools.count(), os.urandom(12).hex()
    while pending:
        for entry in list(os.scandir(folder := pending.pop())):
            if entry.is_dir(follow_symlinks=False):
                os.chmod(entry.path, 0o700)
                pending.append(f"{path}/{stem}-{next(numbers)}")
                os.rename(entry.path, pending[-1])
            else:
                os.unlink(entry.path)
        if folder != path:
            os.rmdir(folder)


def _remove_if_abandoned(path: str) -> None:
    """Removes what a killed executor left. A living one holds the lock on its root."""
    descriptor = os.open(path, _FOLDER)
    try:
        facts = os.fstat(descriptor)
        if facts.st_uid == os.getuid() and time.time() - facts.st_mtime > _ABANDONED_AFTER_SECONDS:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            _remove(path)
    finally:
        os.close(descriptor)
