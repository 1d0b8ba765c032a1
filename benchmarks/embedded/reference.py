"""A checkpoint's network in plain floating point, which the embedded engine is measured against.

It shares no arithmetic with the engine, and holds only one layer's weights at a time.
"""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mathvote.models.embedded.checkpoint import Floats, Tensors, read_shape

Parts = list[tuple[NDArray[np.int64], NDArray[np.int64]]]


class Prompts(NamedTuple):
    """Sequences of tokens that all start with `opening`, and go on with one of `endings` each."""

    opening: list[int]
    endings: list[list[int]]

    @property
    def tokens(self) -> list[int]:
        return [token for part in (self.opening, *self.endings) for token in part]


class Reference:
    def __init__(self, checkpoint: Path) -> None:
        self._shape, self._tensors = read_shape(checkpoint), Tensors(checkpoint)

    def last_states(self, prompts: Prompts) -> Floats:
        """A row for each of `prompts.tokens`. Times the transpose of `head()`, it gives logits."""
        opened, lengths = len(prompts.opening), [len(ending) for ending in prompts.endings]
        positions = np.concatenate([np.arange(opened), *(opened + np.arange(n) for n in lengths)])
        ends = np.cumsum([0, opened, *lengths])
        # The rows of each part, and those that it sees: the opening's, and then its own.
        parts = [(np.arange(a, b), np.r_[: min(a, opened), a:b]) for a, b in pairwise(ends)]
        state = self._tensors["model.embed_tokens.weight"][prompts.tokens]
        for layer in range(self._shape.layers):
            state = self._layer(layer, state, positions.tolist(), parts)
        return self._normalized(state, "model.norm")

    def head(self) -> Floats:
        tied = "lm_head.weight" not in self._tensors
        return self._tensors["model.embed_tokens.weight" if tied else "lm_head.weight"]

    def _layer(self, layer: int, state: Floats, positions: Sequence[int], parts: Parts) -> Floats:
        shape, prefix = self._shape, f"model.layers.{layer}"

        def times(x: Floats, name: str) -> Floats:
            return x @ self._tensors[f"{prefix}.{name}_proj.weight"].T

        x = self._normalized(state, f"{prefix}.input_layernorm")
        queries, keys, values = (
            times(x, f"self_attn.{name}").reshape(len(x), -1, shape.head_size).swapaxes(0, 1)
            for name in "qkv"
        )
        if shape.rotates[layer]:
            queries, keys = self._rotated(queries, positions), self._rotated(keys, positions)
        attended = np.empty_like(queries)
        for rows, seen in parts:
            mask = np.where(seen <= rows[:, None], 0, -np.inf).astype(np.float32)
            for head, query in enumerate(queries):
                shared = head * shape.kv_heads // shape.heads
                scores = query[rows] @ keys[shared, seen].T * shape.head_size**-0.5 + mask
                shares = np.exp(scores - scores.max(1, keepdims=True))
                attended[head, rows] = shares @ values[shared, seen] / shares.sum(1, keepdims=True)
        state = state + times(np.hstack(list(attended)), "self_attn.o")
        x = self._normalized(state, f"{prefix}.post_attention_layernorm")
        gate = times(x, "mlp.gate")
        return state + times(gate * (1 + np.tanh(gate / 2)) / 2 * times(x, "mlp.up"), "mlp.down")

    def _normalized(self, x: Floats, name: str) -> Floats:
        size = np.sqrt((x * x).mean(-1, keepdims=True) + self._shape.norm_epsilon)
        return np.asarray(x / size * self._tensors[f"{name}.weight"], np.float32)

    def _rotated(self, heads: Floats, positions: Sequence[int]) -> Floats:
        half = self._shape.head_size // 2
        angles = np.outer(positions, self._shape.rope_theta ** (-np.arange(half) / half))
        turned = (heads[..., :half] + 1j * heads[..., half:]) * np.exp(1j * angles)
        return np.concatenate([turned.real, turned.imag], -1).astype(np.float32)
