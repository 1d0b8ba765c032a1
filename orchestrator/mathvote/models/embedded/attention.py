"""Attention for one step of several sequences.

Its cost is in reading keys and values from memory. So each stem is read once, for all the tokens
that follow it, and the result is blended with that of each sequence's own part.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from onnxruntime import InferenceSession

from mathvote.models.embedded.checkpoint import Floats, Shape
from mathvote.models.embedded.history import History

_NO_MASK = np.zeros(1, np.float32)


class Attention:
    def __init__(
        self, session: InferenceSession, shape: Shape, counts: Sequence[tuple[History, int]]
    ) -> None:
        """`counts` gives each history and its number of new tokens, in the order of their rows.

        Each must have room for them.
        """
        self._session, self._shape = session, shape
        self._own: list[tuple[History, slice, slice, Floats]] = []
        self._followers: dict[History, list[int]] = defaultdict(list)
        positions: list[int] = []
        for history, count in counts:
            row, place = len(positions), len(history.tokens) - history.start
            future = np.full((count, history.cache.shape[3]), -np.inf, np.float32)
            rows, places = slice(row, row + count), slice(place, place + count)
            self._own.append(
                (
                    history,
                    rows,
                    places,
                    np.tile(np.triu(future, place + 1), (shape.heads // shape.kv_heads, 1)),
                )
            )
            for stem in history.stems():
                self._followers[stem] += range(row, row + count)
            positions += range(len(history.tokens), len(history.tokens) + count)
        frequencies = shape.rope_theta ** (-np.arange(0, shape.head_size, 2) / shape.head_size)
        angles = np.outer(positions, frequencies)
        self._cos = np.hstack([np.cos(angles), np.cos(angles)]).astype(np.float32)
        self._sin = np.hstack([-np.sin(angles), np.sin(angles)]).astype(np.float32)

    def attend(self, layer: int, projected: Floats, groups: slice) -> Floats:
        """Takes a row of queries, keys and values for each token, and stores the latter two.

        It works on some of the groups of heads only, so that threads can share a layer.
        """
        shape, count = self._shape, len(projected)
        heads = projected.reshape(count, -1, shape.head_size).swapaxes(0, 1)
        queries, keys, values = np.split(heads, [shape.heads, -shape.kv_heads])
        queries = queries.reshape(shape.kv_heads, -1, count, shape.head_size)[groups]
        keys, values = keys[groups], values[groups]
        if shape.rotates[layer]:
            queries, keys = self._rotate(queries), self._rotate(keys)
        new = np.stack([keys, values])

        results = []
        for history, rows, places, mask in self._own:
            cache = history.cache[layer, :, groups]
            cache[:, :, places] = new[:, :, rows]
            results.append(self._run(queries[:, :, rows], cache, mask))
        attended, weight = (np.concatenate(each, 2) for each in zip(*results, strict=True))
        for stem, followers in self._followers.items():
            cache = stem.cache[layer, :, groups]
            more, its_weight = self._run(queries[:, :, followers], cache, _NO_MASK)
            total = np.logaddexp(weight[:, :, followers], its_weight)
            share = np.exp(its_weight - total)
            attended[:, :, followers] += share * (more - attended[:, :, followers])
            weight[:, :, followers] = total
        return np.moveaxis(attended, 2, 0).reshape(count, -1)

    def _rotate(self, heads: Floats) -> Floats:
        """Marks each token's position."""
        return heads * self._cos + np.roll(heads, self._shape.head_size // 2, -1) * self._sin

    def _run(self, queries: Floats, cache: Floats, mask: Floats) -> tuple[Floats, Floats]:
        """The heads that share their keys go in one product, which then reads them once."""
        groups, heads, rows, size = queries.shape
        keys, values = cache
        together = queries.reshape(groups, heads * rows, size)
        inputs = {"queries": together, "keys": keys, "values": values, "mask": mask}
        attended, weight = self._session.run(None, inputs)
        return attended.reshape(queries.shape), weight.reshape(groups, heads, rows, 1)
