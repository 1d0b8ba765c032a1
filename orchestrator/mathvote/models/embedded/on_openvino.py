"""Runs graphs in OpenVINO."""

import contextlib
import functools
import mmap
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mathvote.models.embedded.checkpoint import Floats
from mathvote.system.atomic import replacing

# As it loads, OpenVINO imports its converter if it can, and that reports the import to Intel.
_CONVERTER = "openvino.tools.ovc"
_was_loaded = sys.modules.setdefault(_CONVERTER, None)  # type: ignore[arg-type]
try:
    import openvino
finally:
    if not _was_loaded:
        del sys.modules[_CONVERTER]

# Each stage keeps machine code for every number of rows that it has seen, so they are padded.
_USUAL_ROWS = (1, 2, 4, 6, 8, 12, 16, 24, 32, 40, 48, 56, 64)
# Each keeps its working memory too, unless it is told to free that.
_MOST_ROWS_KEPT = 8
_KERNELS_KEPT = 256


def prepare(file: Path) -> None:
    """Compiles the graph, which takes ten times as long as opening the result."""
    compiled = _core().compile_model(file, "CPU", _settings(1)).export_model()
    # Only those of older versions go, or two installations would undo each other's work.
    for other in file.parent.glob(f"{file.stem}.*.compiled"):
        if _version_of(other) < _version_of(_compiled(file)):
            other.unlink(missing_ok=True)
    with replacing(_compiled(file)) as draft:
        draft.write_bytes(compiled.getbuffer())


class _Graph:
    def __init__(self, file: Path, threads: int) -> None:
        """Opens a graph. After an upgrade of OpenVINO it is compiled again."""
        if not _compiled(file).exists() and os.access(file.parent, os.W_OK):
            with contextlib.suppress(OSError):
                prepare(file)
        self._mapped: mmap.mmap | None = None
        try:
            with _compiled(file).open("rb") as stored:
                self._mapped = mmap.mmap(stored.fileno(), 0, access=mmap.ACCESS_COPY)
        except FileNotFoundError:  # The cache is read-only, or full.
            self._model = _core().compile_model(file, "CPU", _settings(threads))
        else:
            # The model goes on pointing into this memory.
            self._content = _shared(np.frombuffer(self._mapped, np.uint8))
            self._model = _core().import_model(self._content, "CPU", _settings(threads))
        self._request = self._model.create_infer_request()

    def __call__(self, *inputs: Floats) -> Sequence[Floats]:
        # This takes less time than having `infer` sort out what kind of inputs it is given.
        for place, each in enumerate(inputs):
            self._request.set_input_tensor(place, _shared(each))
        return tuple(self._request.infer(share_outputs=True).values())


class _Stage(_Graph):
    def __init__(self, file: Path, threads: int) -> None:
        super().__init__(file, threads)
        # At their first run, the kernels copy the weights into their own order.
        widths = (each.partial_shape[1].get_length() for each in self._model.inputs)
        self(*(np.ones((1, width), np.float32) for width in widths))
        if self._mapped:
            self._mapped.madvise(mmap.MADV_DONTNEED)

    def __call__(self, *inputs: Floats) -> Sequence[Floats]:
        count = len(inputs[0])
        rows = next((usual for usual in _USUAL_ROWS if usual >= count), count)
        if rows > count:
            inputs = tuple(each.take(range(rows), 0, mode="clip") for each in inputs)
        outputs = super().__call__(*inputs)
        if rows > _MOST_ROWS_KEPT:
            self._model.release_memory()
        return [output[:count] for output in outputs]


open_graph, open_stage = _Graph, _Stage


def _shared(array: NDArray[Any]) -> Any:
    return openvino.Tensor(array, shared_memory=True)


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
