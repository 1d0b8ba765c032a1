"""Attention for one step of several sequences.

Its cost is in reading keys and values from memory. So each stem is read once, for all the tokens
that follow it, and the result is blended with that of each sequence's own part.

Large products go to the runtime, on other threads. Meanwhile numpy does the small ones, for which
the runtime would spend most of its time on rearranging the keys.
"""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np
from onnxruntime import InferenceSession

from mathvote.models.embedded.checkpoint import Floats, Shape
from mathvote.models.embedded.history import History

_NO_MASK = np.zeros(1, np.float32)
# In multiplications. From here on numpy's BLAS starts threads, which would hinder the runtime's.
_LARGE_PRODUCT = 2**19


class _Part(NamedTuple):
    """Keys and values, the rows of queries that attend to them, and what each row may not see."""

    cache: Floats
    rows: slice | list[int]
    mask: Floats


class Attention:
    """The plan of one step's attention, which is then applied at each layer."""

    def __init__(
        self, session: InferenceSession, shape: Shape, counts: Sequence[tuple[History, int]]
    ) -> None:
        """`counts` gives each history and its number of new tokens, in the order of their rows.

        Each must have room for them.
        """
        self._session, self._shape = session, shape
        self._new: list[tuple[Floats, slice, slice]] = []
        self._small: list[_Part] = []
        self._large: list[_Part] = []
        followers: dict[History, list[int]] = defaultdict(list)
        positions: list[int] = []
        sharing = shape.heads // shape.kv_heads
        for history, count in counts:
            row, place = len(positions), len(history.tokens) - history.start
            rows, end = slice(row, row + count), place + count
            self._new.append((history.cache, rows, slice(place, end)))
            is_small = count * sharing * end * shape.head_size < _LARGE_PRODUCT
            cache = history.cache[..., :end, :] if is_small else history.cache
            future = np.triu(np.full((count, cache.shape[3]), -np.inf, np.float32), place + 1)
            part = _Part(cache, rows, np.repeat(future, sharing, 0))
            (self._small if is_small else self._large).append(part)
            for stem in history.stems():
                followers[stem] += range(row, row + count)
            positions += range(len(history.tokens), len(history.tokens) + count)
        self._large += (_Part(stem.cache, rows, _NO_MASK) for stem, rows in followers.items())
        frequencies = shape.rope_theta ** (-np.arange(0, shape.head_size, 2) / shape.head_size)
        angles = np.outer(positions, frequencies)[:, None]
        self._cos = np.dstack([np.cos(angles), np.cos(angles)]).astype(np.float32)
        self._sin = np.dstack([-np.sin(angles), np.sin(angles)]).astype(np.float32)

    def attend(
        self, layer: int, projected: Floats, pool: Executor, groups: Sequence[slice]
    ) -> Floats:
        """Takes a row of queries, keys and values for each token, and stores the latter two.

        Each of the pool's threads takes one of the `groups` of heads.
        """
        shape, count = self._shape, len(projected)
        heads = projected.reshape(count, -1, shape.head_size)
        if shape.rotates[layer]:
            heads[:, : -shape.kv_heads] = self._rotate(heads[:, : -shape.kv_heads])
        # The heads that share their keys go in one product, which then reads them once.
        queries = heads[:, : shape.heads].reshape(count, shape.kv_heads, -1, shape.head_size)
        queries = np.ascontiguousarray(queries.swapaxes(0, 1))
        new = heads[:, shape.heads :].reshape(count, 2, shape.kv_heads, -1).transpose(1, 2, 0, 3)
        for cache, rows, places in self._new:
            cache[layer, :, :, places] = new[:, :, rows]

        others = [pool.submit(self._attend_large, layer, queries, group) for group in groups]
        attended = np.zeros_like(queries)
        weight = np.full((*queries.shape[:3], 1), -np.inf, np.float32)
        scaled = queries * np.float32(shape.head_size**-0.5)
        for part in self._small:
            result = _attend_small(scaled[:, part.rows], part.cache[layer], part.mask)
            attended[:, part.rows], weight[:, part.rows] = result
        for group, results in zip(groups, others, strict=True):
            for part, (more, its_weight) in zip(self._large, results.result(), strict=True):
                place = (group, part.rows)
                total = np.logaddexp(weight[place], its_weight)
                attended[place] += np.exp(its_weight - total) * (more - attended[place])
                weight[place] = total
        return attended.swapaxes(0, 1).reshape(count, -1)

    def _rotate(self, heads: Floats) -> Floats:
        """Marks each token's position."""
        return heads * self._cos + np.roll(heads, self._shape.head_size // 2, -1) * self._sin

    def _attend_large(
        self, layer: int, queries: Floats, group: slice
    ) -> list[tuple[Floats, Floats]]:
        results = []
        for cache, rows, mask in self._large:
            own, (keys, values) = queries[group, rows], cache[layer, :, group]
            together = own.reshape(len(own), -1, own.shape[-1])
            inputs = {"queries": together, "keys": keys, "values": values, "mask": mask}
            attended, weight = self._session.run(None, inputs)
            results.append((attended.reshape(own.shape), weight.reshape(*own.shape[:3], 1)))
        return results


def _attend_small(queries: Floats, cache: Floats, mask: Floats) -> tuple[Floats, Floats]:
    """The attended values, and the logarithm of their total weight."""
    together = queries.reshape(len(queries), -1, queries.shape[-1]).swapaxes(1, 2).copy()
    scores = np.add((cache[0] @ together).swapaxes(1, 2), mask, order="C")
    peak = scores.max(2, keepdims=True)
    shares = np.exp(scores - peak)
    total = shares.sum(2, keepdims=True)
    attended, weight = shares @ cache[1] / total, peak + np.log(total)
    return attended.reshape(queries.shape), weight.reshape(*queries.shape[:3], 1)
