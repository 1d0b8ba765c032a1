"""Attention for one step of several sequences.

Its cost is in reading keys and values from memory. So each stem is read once, for all the tokens
that follow it, and the result is blended with that of each sequence's own part.

Large products go to the runtime. numpy does the small ones, which take less time than a call to it.
"""

from collections.abc import Sequence
from itertools import accumulate, cycle
from typing import NamedTuple

import numpy as np

from mathvote.models.embedded.checkpoint import Floats, Shape
from mathvote.models.embedded.history import Cache, History
from mathvote.models.embedded.runtimes import Graph

# Added to a score to hide it.
_HIDDEN = np.float32(-1e30)
# In multiplications. From here on numpy's BLAS starts threads, which would hinder the runtime's.
_LARGE_PRODUCT = 2**19


class Kernels(NamedTuple):
    """The runtime's graphs for attention: to all of a part's tokens, and to some of them.

    A graph plans its work anew whenever its inputs change size. So there are several copies of
    each, and a part keeps to one of them through all the layers.
    """

    whole: Sequence[Graph]
    masked: Sequence[Graph]


class _Part(NamedTuple):
    """A sequence's own cache, the rows of queries that attend to it, and what each may not see."""

    cache: Cache
    rows: slice
    mask: Floats


class Attention:
    """The plan of one step's attention, which is then applied at each layer.

    The heads that share their keys go in one product, which then reads them once. So each token has
    several rows of queries.
    """

    def __init__(
        self, kernels: Kernels, shape: Shape, counts: Sequence[tuple[History, int]]
    ) -> None:
        """`counts` gives each history and its number of new tokens, in the order of their rows.

        Each must have room for them, and those that share a stem must be neighbours.
        """
        self._kernels, self._shape = kernels, shape
        self._new: list[tuple[Floats, Floats, slice]] = []
        self._large: list[_Part] = []
        self._stems: dict[Cache, slice] = {}
        small: list[_Part] = []
        positions: list[int] = []
        sharing = shape.heads // shape.kv_heads
        for history, count in counts:
            cache, first, place = history.cache, len(positions), len(history.tokens) - history.start
            rows, end = slice(first * sharing, (first + count) * sharing), place + count
            places = cache.keys[..., place:end].swapaxes(2, 3), cache.values[:, :, place:end]
            self._new.append((*places, slice(first, first + count)))
            is_small = count * sharing * end * shape.head_size < _LARGE_PRODUCT
            future = np.full((count, end if is_small else cache.capacity), _HIDDEN)
            mask = np.repeat(np.triu(future, place + 1), sharing, 0)
            (small if is_small else self._large).append(_Part(cache, rows, mask))
            for stem in history.stems():
                self._stems[stem.cache] = slice(self._stems.get(stem.cache, rows).start, rows.stop)
            positions += range(len(history.tokens), len(history.tokens) + count)

        size = (shape.kv_heads, len(positions) * sharing)
        self._queries, self._attended = np.zeros((2, *size, shape.head_size), np.float32)
        # The logarithm of the total weight of what each row has attended to so far.
        self._weight = np.zeros((*size, 1), np.float32)
        self._small = _SmallParts(small, self._queries, self._attended) if small else None
        frequencies = shape.rope_theta ** (-np.arange(0, shape.head_size, 2) / shape.head_size)
        angles = np.outer(positions, frequencies)[:, None, None]
        self._cos = np.concatenate([np.cos(angles), np.cos(angles)], 2, dtype=np.float32)
        self._sin = np.concatenate([-np.sin(angles), np.sin(angles)], 2, dtype=np.float32)

    def attend(self, layer: int, projected: Floats) -> Floats:
        """Takes a row of queries, keys and values for each token, and stores the latter two."""
        self._take(layer, projected)
        attended, weight = self._attended, self._weight
        if self._small:
            self._small.attend(layer, weight)
        for (cache, rows, mask), kernel in zip(self._large, cycle(self._kernels.masked)):
            attended[:, rows], weight[:, rows] = kernel(*self._inputs(layer, cache, rows), mask)
        for (cache, rows), kernel in zip(self._stems.items(), cycle(self._kernels.whole)):
            more, its_weight = kernel(*self._inputs(layer, cache, rows))
            so_far, total = attended[:, rows], weight[:, rows]
            np.logaddexp(total, its_weight, out=total)
            so_far += np.exp(its_weight - total) * (more - so_far)
        by_token = attended.reshape(len(attended), len(projected), -1).swapaxes(0, 1)
        return by_token.reshape(len(projected), -1)

    def _take(self, layer: int, projected: Floats) -> None:
        """Marks each token's position, stores its key and value, and lays out its queries."""
        shape, count = self._shape, len(projected)
        heads = projected.reshape(count, -1, shape.head_size)
        if shape.rotates[layer]:
            halves = projected.reshape(count, -1, 2, shape.head_size // 2)[:, : -shape.kv_heads]
            np.add(halves * self._cos, halves[:, :, ::-1] * self._sin, out=halves)
        new = heads[:, shape.heads :].reshape(count, 2, shape.kv_heads, -1)
        keys, values = new.transpose(1, 2, 0, 3)
        for key_places, value_places, tokens in self._new:
            key_places[layer], value_places[layer] = keys[:, tokens], values[:, tokens]
        grouped = heads[:, : shape.heads].reshape(count, shape.kv_heads, -1).swapaxes(0, 1)
        np.multiply(grouped, shape.head_size**-0.5, out=self._queries.reshape(grouped.shape))

    def _inputs(self, layer: int, cache: Cache, rows: slice) -> tuple[Floats, Floats, Floats]:
        return np.ascontiguousarray(self._queries[:, rows]), cache.keys[layer], cache.values[layer]


class _SmallParts:
    """The parts that numpy attends to. Their scores lie end to end, so one softmax serves all."""

    def __init__(self, parts: Sequence[_Part], queries: Floats, attended: Floats) -> None:
        self._rows = np.r_[*(part.rows for part in parts)]
        self._mask = np.concatenate([part.mask.ravel() for part in parts])
        self._lengths = np.array([len(row) for part in parts for row in part.mask])
        self._starts = np.cumsum(self._lengths) - self._lengths
        self._scores = np.zeros((len(queries), len(self._mask)), np.float32)
        self._attended = attended
        self._totals = np.ones((*queries.shape[:2], 1), np.float32)
        self._products = []
        ends = accumulate(part.mask.size for part in parts)
        for (cache, rows, mask), end in zip(parts, ends, strict=True):
            scores = self._scores[:, end - mask.size : end].reshape(-1, *mask.shape)
            keys, values = cache.keys[..., : mask.shape[1]], cache.values[:, :, : mask.shape[1]]
            self._products.append((queries[:, rows], keys, scores, values, attended[:, rows]))

    def attend(self, layer: int, weight: Floats) -> None:
        """Fills in their rows of the attended values, and of `weight`."""
        for queries, keys, own, _, _ in self._products:
            np.matmul(queries, keys[layer], out=own)
        scores = self._scores
        scores += self._mask
        peak = np.maximum.reduceat(scores, self._starts, 1)
        scores -= peak.repeat(self._lengths, 1)
        total = np.add.reduceat(np.exp(scores, out=scores), self._starts, 1)
        for _, _, own, values, attended in self._products:
            np.matmul(own, values[layer], out=attended)
        self._totals[:, self._rows, 0], weight[:, self._rows, 0] = total, peak + np.log(total)
        self._attended /= self._totals
