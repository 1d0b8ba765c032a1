"""What the network has read of each sequence. Sequences that start alike share that part."""

from collections import deque
from collections.abc import Iterator
from typing import Self

import numpy as np

from mathvote.models.embedded.checkpoint import Floats, Shape

_GROWTH = 32
_SPARE_BUFFERS, _LONGEST_SPARE = 12, 128
# Attending to one more part costs about as much as attending to this many more tokens.
_SHORTEST_STEM = 96


class Cache:
    """The keys and values of a run of tokens, in one array.

    The keys lie with the tokens along their rows. The kernels can then multiply by them as they
    are, where they would otherwise turn them round at each use.
    """

    def __init__(self, array: Floats) -> None:
        layers, _, heads, self.capacity, size = array.shape
        self.array, self.values = array, array[:, 1]
        self.keys = array[:, 0].reshape(layers, heads, size, self.capacity)

    @classmethod
    def empty(cls, shape: Shape, capacity: int) -> Self:
        return cls(np.empty(cls.dimensions(shape, capacity), np.float32))

    @staticmethod
    def dimensions(shape: Shape, capacity: int) -> tuple[int, ...]:
        return shape.layers, 2, shape.kv_heads, capacity, shape.head_size

    def fill(self, place: int, source: "Cache", start: int, end: int) -> Self:
        """Copies the source's tokens from `start` to `end` to `place`, and returns this cache."""
        places = slice(place, place + end - start)
        self.keys[..., places] = source.keys[..., start:end]
        self.values[:, :, places] = source.values[:, :, start:end]
        return self


class Buffers:
    """Keeps caches for use again, since filling fresh pages takes far longer than clearing old."""

    def __init__(self) -> None:
        self._spare: deque[Cache] = deque(maxlen=_SPARE_BUFFERS)

    def zeros(self, shape: Shape, capacity: int) -> Cache:
        for cache in self._spare:
            if cache.capacity == capacity:
                self._spare.remove(cache)
                cache.array.fill(0)
                return cache
        return Cache(np.zeros(Cache.dimensions(shape, capacity), np.float32))

    def give_back(self, cache: Cache) -> None:
        if cache.capacity in range(_GROWTH, _LONGEST_SPARE + 1, _GROWTH):
            self._spare.append(cache)


class History:
    """The tokens of one sequence, with their keys and values.

    Attributes:
        stem: Holds the keys and values of the first tokens, for every history that starts so.
        cache: Holds those of the tokens from `start` on, and may have room for more.
    """

    def __init__(self, shape: Shape, stem: "History | None" = None) -> None:
        self.stem = stem
        self.tokens: list[int] = stem.tokens.copy() if stem else []
        self.cache = Cache.empty(shape, 0)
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
        known = len(self.tokens) - self.start
        if known + count > self.cache.capacity:
            grown = buffers.zeros(self._shape, -(-(known + count) // _GROWTH) * _GROWTH)
            grown.fill(0, self.cache, 0, known)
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
        rest = part._cut(length - part.start, part.cache.capacity)
        part.stem, part.cache = part._copy(length), rest
        return History(self._shape, part.stem)

    def joined(self, length: int) -> Cache:
        """The keys and values of the first `length` tokens, those of the stems included."""
        whole = Cache.empty(self._shape, length)
        for part in (self, *self.stems()):
            if part.start < length:
                whole.fill(part.start, part.cache, 0, min(len(part.tokens), length) - part.start)
        return whole

    def _copy(self, length: int) -> "History":
        copy = History(self._shape, self.stem)
        copy.tokens, copy.cache = self.tokens[:length], self._cut(0, length - self.start)
        return copy

    def _cut(self, start: int, end: int) -> Cache:
        return Cache.empty(self._shape, end - start).fill(0, self.cache, start, end)
