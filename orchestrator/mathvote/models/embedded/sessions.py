"""Opens graphs in ONNX Runtime, and saves them in the form that opens fastest."""

import functools
import os
import shutil
from pathlib import Path

import onnxruntime

# Reading the weights is bound by memory, which a few threads already saturate.
_MAX_THREADS = 8


def usable_threads() -> int:
    """How many threads the runtime gets on this machine."""
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cpus or 1, _MAX_THREADS)


def open_graph(graph: Path, threads: int) -> onnxruntime.InferenceSession:
    """A session that runs the graph on the CPU."""
    return onnxruntime.InferenceSession(graph, _options(threads), ["CPUExecutionProvider"])


def pack(graph: Path, target: Path) -> None:
    """Saves the graph with a second copy of its weights, laid out for this CPU's kernels.

    The runtime then maps that copy, where it would build one in memory at each start. On another
    kind of CPU it finds that the copy does not fit, and builds its own.
    """
    options, weights = _options(1), target.with_suffix(".weights")
    options.optimized_model_filepath = str(target)
    options.add_session_config_entry(
        "session.optimized_model_external_initializers_file_name", weights.name
    )
    options.add_session_config_entry("session.save_external_prepacked_constant_initializers", "1")
    onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
    # A container's user must be able to read a mounted cache.
    for file in filter(Path.exists, (target, weights)):
        shutil.copymode(graph, file)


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
