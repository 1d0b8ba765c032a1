"""One step of the converted network, for several sequences at once."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from mathvote.models.embedded.attention import Attention, Kernels
from mathvote.models.embedded.checkpoint import Floats, read_shape
from mathvote.models.embedded.history import Buffers, History
from mathvote.models.embedded.runtimes import Runtime

# Reading the weights is bound by memory, which a few threads already saturate.
_MAX_THREADS = 8
_COPIES_OF_ATTENTION = 4


@dataclass(frozen=True, eq=False)
class Feed:
    """Tokens to append to a history, and after how many of the last ones to predict the next."""

    history: History
    tokens: list[int]
    predictions: int


class Network:
    """A converted model, opened in the runtime that it was converted for."""

    def __init__(self, folder: Path, runtime: Runtime) -> None:
        self.shape = read_shape(folder)
        self.buffers = Buffers()
        self._embeddings = np.load(folder / "embeddings.npy", mmap_mode="r")
        cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        threads = min(cpus or 1, _MAX_THREADS)
        # The largest is opened first, since its weights are held twice for a moment.
        files = (folder / f"{stage}.onnx" for stage in range(self.shape.layers, -1, -1))
        with ThreadPoolExecutor(threads) as openers:
            self._stages = list(openers.map(partial(runtime.open_stage, threads=threads), files))
        self._stages.reverse()
        whole, masked = (
            [runtime.open_graph(folder / name, threads) for _ in range(_COPIES_OF_ATTENTION)]
            for name in ("attention.onnx", "masked_attention.onnx")
        )
        self._kernels = Kernels(whole, masked)

    def step(self, feeds: Sequence[Feed]) -> list[Floats]:
        """Reads the feeds into their histories, and returns each feed's rows of logits.

        The next step overwrites those.
        """
        # Those that share a stem then lie side by side.
        order = sorted(feeds, key=lambda feed: [*map(id, feed.history.stems())][::-1])
        logits = dict(zip(order, self._step(order), strict=True))
        return [logits[feed] for feed in feeds]

    def _step(self, feeds: Sequence[Feed]) -> list[Floats]:
        for feed in feeds:
            feed.history.reserve(len(feed.tokens), self.buffers)
        counts = [(feed.history, len(feed.tokens)) for feed in feeds]
        attention = Attention(self._kernels, self.shape, counts)
        ends = np.cumsum([len(feed.tokens) for feed in feeds])
        wanted = [
            row
            for feed, end in zip(feeds, ends, strict=True)
            for row in range(end - feed.predictions, end)
        ]
        residual = self._embeddings[[t for feed in feeds for t in feed.tokens]].astype(np.float32)
        _, projected = self._stages[0](residual)
        for layer, stage in enumerate(self._stages[1:]):
            attended = attention.attend(layer, projected)
            if stage is self._stages[-1]:
                residual, attended = residual[wanted or [0]], attended[wanted or [0]]
            residual, projected = stage(residual, attended)
        for feed in feeds:
            feed.history.tokens += feed.tokens
        return np.split(projected, np.cumsum([feed.predictions for feed in feeds]))[:-1]
