"""What the libraries that do the network's arithmetic offer.

Both take the same graphs, and compute the same integer products. `cache` chooses between them.
"""

import importlib
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol, cast

from mathvote.models.embedded.checkpoint import Floats


class Graph(Protocol):
    """An open graph."""

    def __call__(self, *inputs: Floats) -> Sequence[Floats]:
        """Takes contiguous inputs, and gives outputs that its next run overwrites."""


class Runtime(Protocol):
    """What the modules `on_openvino` and `on_onnxruntime` offer."""

    def prepare(self, file: Path) -> None:
        """Stores a graph's weights once more, in the form that opens fastest."""

    def open_graph(self, file: Path, threads: int) -> Graph:
        """Opens a graph that has been prepared."""

    def open_stage(self, file: Path, threads: int) -> Graph:
        """The same for one with weights, whose inputs and outputs have a row for each token."""


def load_runtime(name: str) -> Runtime:
    """The runtime of that package's name."""
    return cast(Runtime, importlib.import_module(f"mathvote.models.embedded.on_{name}"))
