"""One step of the converted network, for several sequences at once."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from mathvote.models.embedded.attention import Attention
from mathvote.models.embedded.checkpoint import Floats, read_shape
from mathvote.models.embedded.history import Buffers, History
from mathvote.models.embedded.sessions import open_graph, usable_threads


@dataclass(frozen=True)
class Feed:
    """Tokens to append to a history, and after how many of the last ones to predict the next."""

    history: History
    tokens: list[int]
    predictions: int


class Network:
    """A converted model, opened in ONNX Runtime."""

    def __init__(self, folder: Path) -> None:
        self.shape = read_shape(folder)
        self.buffers = Buffers()
        self._embeddings = np.load(folder / "embeddings.npy", mmap_mode="r")
        threads = usable_threads()
        graphs = (folder / f"{n}.onnx" for n in range(self.shape.layers + 1))
        with ThreadPoolExecutor(threads) as openers:
            self._stages = list(openers.map(partial(open_graph, threads=threads), graphs))
        self._attention = open_graph(folder / "attention.onnx", 1)
        shares = math.gcd(self.shape.kv_heads, 1 << threads.bit_length() - 1)
        size = self.shape.kv_heads // shares
        self._groups = [slice(start, start + size) for start in range(0, self.shape.kv_heads, size)]
        self._pool = ThreadPoolExecutor(shares, "mathvote-attention")

    def step(self, feeds: Sequence[Feed]) -> list[Floats]:
        """Reads the feeds into their histories, and returns each feed's rows of logits."""
        for feed in feeds:
            feed.history.reserve(len(feed.tokens), self.buffers)
        counts = [(feed.history, len(feed.tokens)) for feed in feeds]
        attention = Attention(self._attention, self.shape, counts)
        ends = np.cumsum([len(feed.tokens) for feed in feeds])
        wanted = [
            row
            for feed, end in zip(feeds, ends, strict=True)
            for row in range(end - feed.predictions, end)
        ]
        residual = self._embeddings[[t for feed in feeds for t in feed.tokens]].astype(np.float32)
        _, projected = self._stages[0].run(None, {"residual": residual})
        for layer, stage in enumerate(self._stages[1:]):
            attended = attention.attend(layer, projected, self._pool, self._groups)
            if stage is self._stages[-1]:
                residual, attended = residual[wanted or [0]], attended[wanted or [0]]
            residual, projected = stage.run(None, {"residual": residual, "attended": attended})
        for feed in feeds:
            feed.history.tokens += feed.tokens
        return np.split(projected, np.cumsum([feed.predictions for feed in feeds]))[:-1]
