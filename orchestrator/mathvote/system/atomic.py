"""Replaces a file in one step, so that a reader or a crash never sees half of it."""

import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_DRAFT = ".mathvote-{}.draft"
# A draft that nothing has written to for so long was left by a process that was killed.
_ABANDONED_SECONDS = 24 * 3_600


@contextmanager
def replacing(target: Path, mode: int = 0o666) -> Iterator[Path]:
    """Yields the path to write. `mode` is for a new file; one that exists keeps its own.

    An OSError names the target. Of two processes that replace one file, the later wins.
    """
    target = target.resolve()
    _remove_abandoned_drafts(target.parent)
    draft = target.with_name(_DRAFT.format(uuid.uuid4().hex))
    try:
        draft.touch(mode)
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        error.filename = str(target)
        raise
    finally:
        draft.unlink(missing_ok=True)


def _remove_abandoned_drafts(folder: Path) -> None:
    with suppress(OSError):
        for draft in folder.glob(_DRAFT.format("*")):
            if time.time() - draft.stat().st_mtime > _ABANDONED_SECONDS:
                draft.unlink()
