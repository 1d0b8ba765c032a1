"""Runs graphs in OpenVINO."""

import contextlib
import functools
import mmap
import os
import sys
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mathvote.models.embedded.checkpoint import Floats
from mathvote.models.embedded.runtimes import Graph

# As it loads, OpenVINO imports its converter if it can, and that reports the import to Intel.
_CONVERTER = "openvino.tools.ovc"
_was_loaded = sys.modules.setdefault(_CONVERTER, None)  # type: ignore[arg-type]
try:
    import openvino
finally:
    if not _was_loaded:
        del sys.modules[_CONVERTER]

# Each graph keeps machine code for every number of rows that it has seen, so they are padded.
_USUAL_ROWS = (1, 2, 4, 6, 8, 12, 16, 24, 32, 40, 48, 56, 64)
# Each keeps its working memory too, unless it is told to free that.
_MOST_ROWS_KEPT = 8
_KERNELS_KEPT = 256


def prepare(file: Path) -> None:
    """Compiles the graph, which takes ten times as long as opening the result."""
    compiled = _core().compile_model(file, "CPU", _settings(1)).export_model()
    target, partial = _compiled(file), file.with_suffix(f".{uuid.uuid4().hex}.partial")
    # Only those of older versions go, or two installations would undo each other's work.
    for other in file.parent.glob(f"{file.stem}.*.compiled"):
        if _version_of(other) < _version_of(target):
            other.unlink(missing_ok=True)
    try:
        partial.write_bytes(compiled.getbuffer())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def open_graph(file: Path, threads: int) -> Graph:
    """Opens a graph. After an upgrade of OpenVINO it is compiled again."""
    if not _compiled(file).exists() and os.access(file.parent, os.W_OK):
        with contextlib.suppress(OSError):
            prepare(file)
    try:
        with _compiled(file).open("rb") as stored:
            mapped = mmap.mmap(stored.fileno(), 0, access=mmap.ACCESS_COPY)
    except FileNotFoundError:  # The cache is read-only, or full.
        return _Graph(_core().compile_model(file, "CPU", _settings(threads)))
    content = openvino.Tensor(np.frombuffer(mapped, np.uint8), shared_memory=True)
    graph = _Graph(_core().import_model(content, "CPU", _settings(threads)), content)
    graph.lay_out_weights()
    mapped.madvise(mmap.MADV_DONTNEED)  # The kernels now have their own copy.
    return graph


class _Graph:
    def __init__(self, model: Any, content: object = None) -> None:
        """`content` is the memory that the model was read from, and still points into."""
        self._model, self._content = model, content
        self._request = model.create_infer_request()

    def __call__(self, inputs: Mapping[str, Floats]) -> Sequence[Floats]:
        first = next(iter(inputs.values()))
        if first.ndim > 2:  # Attention, of which there is only one graph.
            return self._run(inputs)
        rows = next((usual for usual in _USUAL_ROWS if usual >= len(first)), len(first))
        outputs = self._run({n: np.resize(x, (rows, x.shape[1])) for n, x in inputs.items()})
        if rows > _MOST_ROWS_KEPT:
            self._model.release_memory()
        return [output[: len(first)] for output in outputs]

    def _run(self, inputs: Mapping[str, Floats]) -> Sequence[Floats]:
        return list(self._request.infer(inputs, share_inputs=True, share_outputs=True).values())

    def lay_out_weights(self) -> None:
        """Runs it once, which is when the kernels copy the weights into their own order."""
        shapes = {each.any_name: each.partial_shape for each in self._model.inputs}
        sizes = {n: [max(size.min_length, 1) for size in shape] for n, shape in shapes.items()}
        self({name: np.ones(shape, np.float32) for name, shape in sizes.items()})


def _compiled(file: Path) -> Path:
    return file.with_suffix(f".{openvino.get_version().partition('-')[0]}.compiled")


def _version_of(compiled: Path) -> list[int]:
    return [int(part) for part in compiled.stem.split(".")[1:]]


def _settings(threads: int) -> dict[str, object]:
    # Left to itself it would compute in 16 bits where it can, and bind its threads to cores.
    return {
        "INFERENCE_NUM_THREADS": threads,
        "INFERENCE_PRECISION_HINT": "f32",
        "ENABLE_CPU_PINNING": False,
        "CPU_RUNTIME_CACHE_CAPACITY": _KERNELS_KEPT,
    }


@functools.cache
def _core() -> Any:
    return openvino.Core()
