"""Keeps on disk what the network made of our own instructions and worked examples.

Only tokens that come before the question are ever passed here. A disk that is full or read-only
only costs time.
"""

import contextlib
import hashlib
import os
from pathlib import Path

import numpy as np

from mathvote.models.embedded.checkpoint import Shape
from mathvote.models.embedded.history import Cache, History
from mathvote.system.atomic import replacing

MOST_BYTES = 2 * 2**30


class Prefixes:
    """The saved starts of prompts for the weights named `model`. All models share the folder."""

    def __init__(self, folder: Path, model: str, shape: Shape) -> None:
        self._folder, self._model, self._shape = folder, model, shape

    def load(self, tokens: list[int]) -> History | None:
        """A history that has read these tokens, if their state is on disk and whole."""
        path, shape = self._path(tokens), self._shape
        try:
            # Not read-only, for OpenVINO would copy such an array at each use.
            state = np.load(path, mmap_mode="c")
        except (OSError, ValueError, EOFError):
            return None
        if state.shape != Cache.dimensions(shape, len(tokens)):
            return None
        with contextlib.suppress(OSError):
            path.touch()
        stem = History(shape)
        stem.tokens, stem.cache = tokens, Cache(np.asarray(state))
        return History(shape, stem)

    def save(self, history: History, length: int) -> None:
        """Saves the state of the history's first `length` tokens."""
        with contextlib.suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            with replacing(self._path(history.tokens[:length])) as draft, draft.open("wb") as file:
                np.save(file, history.joined(length).array)
            self._drop_the_least_used()

    def _path(self, tokens: list[int]) -> Path:
        return (
            self._folder / f"{hashlib.sha256(repr((self._model, tokens)).encode()).hexdigest()}.npy"
        )

    def _drop_the_least_used(self) -> None:
        total = 0
        for path in sorted(self._folder.iterdir(), key=os.path.getmtime, reverse=True):
            total += path.stat().st_size
            if total > MOST_BYTES:
                path.unlink()
