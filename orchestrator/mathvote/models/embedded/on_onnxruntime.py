"""Runs graphs in ONNX Runtime."""

import functools
import shutil
from pathlib import Path

import onnxruntime

from mathvote.models.embedded.runtimes import Graph


def prepare(file: Path) -> None:
    """Saves the graph with a second copy of its weights, laid out for this CPU's kernels.

    The runtime then maps that copy, where it would build one in memory at each start. On another
    kind of CPU it finds that the copy does not fit, and builds its own.
    """
    options, graph, weights = _options(1), file.with_suffix(".draft"), file.with_suffix(".packed")
    options.optimized_model_filepath = str(graph)
    options.add_session_config_entry(
        "session.optimized_model_external_initializers_file_name", weights.name
    )
    options.add_session_config_entry("session.save_external_prepacked_constant_initializers", "1")
    onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
    # A container's user must be able to read a mounted cache.
    for written in filter(Path.exists, (graph, weights)):
        shutil.copymode(file, written)
    graph.replace(file)
    file.with_suffix(".weights").unlink(missing_ok=True)


def open_graph(file: Path, threads: int) -> Graph:
    """Opens a graph on the CPU."""
    session = onnxruntime.InferenceSession(file, _options(threads), ["CPUExecutionProvider"])
    names = [each.name for each in session.get_inputs()]
    return lambda *inputs: session.run(None, dict(zip(names, inputs, strict=True)))


open_stage = open_graph


def _options(threads: int) -> onnxruntime.SessionOptions:
    _share_one_arena()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    for name in ("use_env_allocators", "use_device_allocator_for_initializers"):
        options.add_session_config_entry(f"session.{name}", "1")
    # Each stage has its own threads, which must sleep while the next stage works.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.add_session_config_entry("session.intra_op.spin_duration_us", "300")
    return options


@functools.cache
def _share_one_arena() -> None:
    """Without an arena each step faults in fresh pages. With one for each stage, memory grows."""
    onnxruntime.disable_telemetry_events()
    kinds = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, onnxruntime.OrtMemType.DEFAULT
    memory = onnxruntime.OrtMemoryInfo("Cpu", kinds[0], 0, kinds[1])
    onnxruntime.create_and_register_allocator(memory, onnxruntime.OrtArenaCfg({}))
