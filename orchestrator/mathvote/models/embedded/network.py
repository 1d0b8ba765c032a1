"""One step of the converted network, for several sequences at once."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnxruntime

from mathvote.models.embedded.checkpoint import Floats, Shape, read_shape

# Reading the weights is bound by memory, which a few threads already saturate.
_MAX_THREADS = 8
_GROWTH = 128


class History:
    """The tokens that the network has read of one sequence, with their keys and values."""

    def __init__(self, shape: Shape) -> None:
        self.tokens: list[int] = []
        self.cache: Floats = np.empty((shape.layers, 2, shape.kv_heads, 0, shape.head_size), "f4")

    def reserve(self, length: int) -> None:
        *outer, capacity, head_size = self.cache.shape
        if length > capacity:
            known = len(self.tokens)
            grown = np.zeros((*outer, (length // _GROWTH + 1) * _GROWTH, head_size), np.float32)
            grown[..., :known, :] = self.cache[..., :known, :]
            self.cache = grown

    def rewind_to(self, other: "History", length: int) -> None:
        """Becomes the first `length` tokens of `other`, which may be this history itself."""
        if other is not self:
            self.tokens = []
            self.reserve(length + _GROWTH // 2)
            self.cache[..., :length, :] = other.cache[..., :length, :]
        self.tokens = other.tokens[:length]


@dataclass(frozen=True)
class Feed:
    """Tokens to append to a history, and after how many of the last ones to predict the next."""

    history: History
    tokens: list[int]
    predictions: int


class Network:
    def __init__(self, folder: Path) -> None:
        self.shape = read_shape(folder)
        self._embeddings = np.load(folder / "embeddings.npy", mmap_mode="r")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = min(_usable_cpus(), _MAX_THREADS)
        options.log_severity_level = 4
        options.enable_cpu_mem_arena = False
        # Each stage has its own threads, which must sleep while the next stage works.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self._attention, *self._stages = (
            onnxruntime.InferenceSession(folder / f"{name}.onnx", options, ["CPUExecutionProvider"])
            for name in ("attention", *range(self.shape.layers + 1))
        )

    def step(self, feeds: Sequence[Feed]) -> list[Floats]:
        """Reads the feeds into their histories, and returns each feed's rows of logits."""
        for feed in feeds:
            feed.history.reserve(len(feed.history.tokens) + len(feed.tokens))
        ends = np.cumsum([len(feed.tokens) for feed in feeds])
        wanted = [
            row
            for feed, end in zip(feeds, ends, strict=True)
            for row in range(end - feed.predictions, end)
        ]
        residual = self._embeddings[[t for feed in feeds for t in feed.tokens]].astype(np.float32)
        _, projected = self._stages[0].run(None, {"residual": residual})
        for layer, stage in enumerate(self._stages[1:]):
            parts = zip(feeds, np.split(projected, ends[:-1]), strict=True)
            attended = np.concatenate([self._attend(feed.history, layer, x) for feed, x in parts])
            if stage is self._stages[-1]:
                residual, attended = residual[wanted or [0]], attended[wanted or [0]]
            residual, projected = stage.run(None, {"residual": residual, "attended": attended})
        for feed in feeds:
            feed.history.tokens += feed.tokens
        return np.split(projected, np.cumsum([feed.predictions for feed in feeds]))[:-1]

    def _attend(self, history: History, layer: int, qkv: Floats) -> Floats:
        length = len(history.tokens) + len(qkv)
        attended = np.empty((1, len(qkv), self.shape.heads * self.shape.head_size), np.float32)
        keys, values = history.cache[layer][:, None]
        inputs = {
            "qkv": qkv[None],
            "keys": keys,
            "values": values,
            "last": np.array([length - 1], np.int32),
            "length": np.array([length], np.int32),
        }
        outputs = {"attended": attended, "all_keys": keys, "all_values": values}
        binding = self._attention.io_binding()
        for bind, arrays in ((binding.bind_input, inputs), (binding.bind_output, outputs)):
            for name, array in arrays.items():
                bind(name, "cpu", 0, array.dtype, array.shape, array.ctypes.data)
        self._attention.run_with_iobinding(binding)
        return attended.reshape(len(qkv), -1)


def _usable_cpus() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
