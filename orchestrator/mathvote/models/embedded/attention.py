"""Attention for one step of several sequences.

Its cost is in reading keys and values from memory. So each stem is read once, for all the tokens
that follow it, and the result is blended with that of each sequence's own part.

Large products go to the runtime. numpy does the small ones, which take less time than a call to it.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mathvote.models.embedded.checkpoint import Floats, Shape
from mathvote.models.embedded.history import History
from mathvote.models.embedded.runtimes import Graph

_NO_MASK = np.zeros((1, 1), np.float32)
# Added to a score to hide it. It is finite, so that a row can be hidden whole.
_HIDDEN = np.float32(-1e30)
# In multiplications. From here on numpy's BLAS starts threads, which would hinder the runtime's.
_LARGE_PRODUCT = 2**19
# The scores of small parts are padded to the longest of them.
_LONGEST_SMALL = 192


class _Part(NamedTuple):
    """Keys and values, the rows of queries that attend to them, and what each row may not see."""

    cache: Floats
    rows: slice | list[int]
    mask: Floats


class Attention:
    """The plan of one step's attention, which is then applied at each layer.

    The heads that share their keys go in one product, which then reads them once. So each token has
    several rows of queries.
    """

    def __init__(self, graph: Graph, shape: Shape, counts: Sequence[tuple[History, int]]) -> None:
        """`counts` gives each history and its number of new tokens, in the order of their rows.

        Each must have room for them.
        """
        self._graph, self._shape = graph, shape
        self._new: list[tuple[Floats, slice]] = []
        self._small: list[_Part] = []
        self._large: list[_Part] = []
        followers: dict[History, list[int]] = defaultdict(list)
        positions: list[int] = []
        sharing = shape.heads // shape.kv_heads
        for history, count in counts:
            first, place = len(positions), len(history.tokens) - history.start
            rows, end = slice(first * sharing, (first + count) * sharing), place + count
            self._new.append((history.cache[..., place:end, :], slice(first, first + count)))
            product = count * sharing * end * shape.head_size
            is_small = product < _LARGE_PRODUCT and end <= _LONGEST_SMALL
            cache = history.cache[..., :end, :] if is_small else history.cache
            future = np.triu(np.full((count, cache.shape[3]), _HIDDEN), place + 1)
            part = _Part(cache, rows, np.repeat(future, sharing, 0))
            (self._small if is_small else self._large).append(part)
            for stem in history.stems():
                followers[stem] += range(rows.start, rows.stop)
            positions += range(len(history.tokens), len(history.tokens) + count)
        self._large += (_Part(stem.cache, rows, _NO_MASK) for stem, rows in followers.items())

        longest = max((part.mask.shape[1] for part in self._small), default=1)
        self._small_mask = np.full((len(positions) * sharing, longest), _HIDDEN)
        for _, rows_of_part, mask in self._small:
            self._small_mask[rows_of_part, : mask.shape[1]] = mask
        frequencies = shape.rope_theta ** (-np.arange(0, shape.head_size, 2) / shape.head_size)
        angles = np.outer(positions, frequencies)[:, None]
        self._cos = np.dstack([np.cos(angles), np.cos(angles)]).astype(np.float32)
        self._sin = np.dstack([-np.sin(angles), np.sin(angles)]).astype(np.float32)

    def attend(self, layer: int, projected: Floats) -> Floats:
        """Takes a row of queries, keys and values for each token, and stores the latter two."""
        shape, count = self._shape, len(projected)
        heads = projected.reshape(count, -1, shape.head_size)
        if shape.rotates[layer]:
            heads[:, : -shape.kv_heads] = self._rotate(heads[:, : -shape.kv_heads])
        new = heads[:, shape.heads :].reshape(count, 2, shape.kv_heads, -1).transpose(1, 2, 0, 3)
        for places, tokens in self._new:
            places[layer] = new[:, :, tokens]
        grouped = heads[:, : shape.heads].reshape(count, shape.kv_heads, -1).swapaxes(0, 1)
        queries = np.multiply(grouped, shape.head_size**-0.5, order="C")
        queries = queries.reshape(shape.kv_heads, -1, shape.head_size)

        attended, weight = self._attend_small(layer, queries)
        for cache, rows, mask in self._large:
            inputs = {"keys": cache[layer, 0], "values": cache[layer, 1], "mask": mask}
            more, its_weight = self._graph({"queries": queries[:, rows], **inputs})
            so_far, total = attended[:, rows], np.logaddexp(weight[:, rows], its_weight)
            attended[:, rows] = so_far + np.exp(its_weight - total) * (more - so_far)
            weight[:, rows] = total
        return attended.reshape(shape.kv_heads, count, -1).swapaxes(0, 1).reshape(count, -1)

    def _rotate(self, heads: Floats) -> Floats:
        """Marks each token's position."""
        return heads * self._cos + np.roll(heads, self._shape.head_size // 2, -1) * self._sin

    def _attend_small(self, layer: int, queries: Floats) -> tuple[Floats, Floats]:
        """The attended values, and the logarithm of their total weight. One softmax serves all."""
        scores = np.zeros((len(queries), *self._small_mask.shape), np.float32)
        for cache, rows, mask in self._small:
            own = scores[:, rows, : mask.shape[1]]
            np.matmul(queries[:, rows], cache[layer, 0].swapaxes(1, 2), out=own)
        scores += self._small_mask
        peak = scores.max(2, keepdims=True)
        shares = np.exp(np.subtract(scores, peak, out=scores), out=scores)
        total, attended = shares.sum(2, keepdims=True), np.zeros_like(queries)
        for cache, rows, mask in self._small:
            np.matmul(shares[:, rows, : mask.shape[1]], cache[layer, 1], out=attended[:, rows])
        return attended / total, peak + np.log(total)
