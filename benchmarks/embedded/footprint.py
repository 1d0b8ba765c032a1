"""What one question takes of the machine: a fresh command's memory, and memory bandwidth.

To write a token the engine reads every weight, so plain reading of as many bytes is its limit.
"""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from statistics import median

import numpy as np

from benchmarks.embedded.fidelity import QUESTIONS, checkpoint_of
from benchmarks.measures import measure_command, timed
from mathvote.models.embedded import cache, catalog
from mathvote.models.embedded.checkpoint import Tensors
from mathvote.models.embedded.history import History
from mathvote.models.embedded.network import Feed, Network
from tests.support.processes import MATHVOTE

PROMPT_TOKENS, ROUNDS = 640, 25


def main() -> None:
    folder = cache.prepare(catalog.DEFAULT, threading.Event())
    runs = [measure_command([*MATHVOTE, "solve", question]) for question in QUESTIONS[:2]]
    print(f"A fresh command holds at most {max(run.peak_bytes for run in runs) / 1e9:.1f} GB")

    tensors = Tensors(checkpoint_of(catalog.DEFAULT))
    size, threads = sum(tensors[name].size for name in tensors), len(os.sched_getaffinity(0))
    shares = [np.ones(size // threads // 4, np.int32) for _ in range(threads)]
    network = Network(folder, cache.runtime_of(folder))
    history = History(network.shape)
    for _ in range(PROMPT_TOKENS // 64):
        network.step([Feed(history, list(range(64)), 0)])
    history = history.branch(PROMPT_TOKENS)
    with ThreadPoolExecutor(threads) as pool:
        pairs = [
            (
                timed(lambda: list(pool.map(np.max, shares))),
                timed(lambda: network.step([Feed(history, [100], 1)])),
            )
            for _ in range(ROUNDS)
        ]
    reading, writing = map(median, zip(*pairs, strict=True))
    print(
        f"A token takes {1000 * writing:.0f} ms, which is {size / writing / 1e9:.0f} GB of weights "
        f"a second, and {reading / writing:.0%} of the speed of plain reading"
    )


if __name__ == "__main__":
    main()
