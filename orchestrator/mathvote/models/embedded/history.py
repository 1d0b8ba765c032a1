"""What the network has read of each sequence. Sequences that start alike share that part."""

from collections import deque
from collections.abc import Iterator

import numpy as np

from mathvote.models.embedded.checkpoint import Floats, Shape

_GROWTH = 32
_SPARE_BUFFERS, _LONGEST_SPARE = 12, 128
# Attending to one more part costs about as much as attending to this many more tokens.
_SHORTEST_STEM = 96


class Buffers:
    """Keeps arrays for use again, since filling fresh pages takes far longer than clearing old."""

    def __init__(self) -> None:
        self._spare: deque[Floats] = deque(maxlen=_SPARE_BUFFERS)

    def zeros(self, shape: tuple[int, ...]) -> Floats:
        for place, buffer in enumerate(self._spare):
            if buffer.shape == shape:
                del self._spare[place]
                buffer.fill(0)
                return buffer
        return np.zeros(shape, np.float32)

    def give_back(self, buffer: Floats) -> None:
        if buffer.shape[-2] in range(_GROWTH, _LONGEST_SPARE + 1, _GROWTH):
            self._spare.append(buffer)


class History:
    """The tokens of one sequence, with their keys and values.

    Attributes:
        stem: Holds the keys and values of the first tokens, for every history that starts so.
        cache: Holds those of the tokens from `start` on, and may have room for more.
    """

    def __init__(self, shape: Shape, stem: "History | None" = None) -> None:
        self.stem = stem
        self.tokens: list[int] = stem.tokens.copy() if stem else []
        self.cache: Floats = np.empty((shape.layers, 2, shape.kv_heads, 0, shape.head_size), "f4")
        self._shape = shape

    @property
    def start(self) -> int:
        return len(self.stem.tokens) if self.stem else 0

    def stems(self) -> Iterator["History"]:
        if self.stem:
            yield self.stem
            yield from self.stem.stems()

    def reserve(self, count: int, buffers: Buffers) -> None:
        """Makes room for `count` more tokens."""
        *outer, capacity, head_size = self.cache.shape
        known = len(self.tokens) - self.start
        if known + count > capacity:
            grown = buffers.zeros((*outer, -(-(known + count) // _GROWTH) * _GROWTH, head_size))
            grown[..., :known, :] = self.cache[..., :known, :]
            buffers.give_back(self.cache)
            self.cache = grown

    def branch(self, length: int) -> "History":
        """A new history of the first `length` tokens of this one."""
        part = next((each for each in (self, *self.stems()) if each.start < length), None)
        if part is None:
            return History(self._shape)
        if length - part.start < _SHORTEST_STEM:
            return part._copy(length)
        if part is not self and length == len(part.tokens):
            return History(self._shape, part)
        part.stem, part.cache = part._copy(length), part.cache[..., length - part.start :, :].copy()
        return History(self._shape, part.stem)

    def _copy(self, length: int) -> "History":
        copy = History(self._shape, self.stem)
        copy.tokens = self.tokens[:length]
        copy.cache = self.cache[..., : length - self.start, :].copy()
        return copy
