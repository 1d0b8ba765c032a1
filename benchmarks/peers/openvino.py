"""OpenVINO GenAI, with continuous batching, cached prefixes, and perhaps drafts from the prompt.

PEER_PROPERTIES, as JSON, overrides the settings here.
"""

import itertools
import json
import os
import queue
import subprocess
import threading
from pathlib import Path
from typing import Any

import numpy as np

from mathvote.models.embedded.checkpoint import read_shape
from mathvote.models.embedded.engine import Generation

# OpenVINO and its converter report their use to Intel, except where this is set.
os.environ["CI"] = "true"

import openvino
import openvino_genai

# Drafts make one problem 5% faster, and a batch 17% slower.
PROPERTIES = {"prompt_lookup": False}
LONGEST_MATCH, DRAFTED = 3, 3


def convert(source: Path, target: Path, precision: str) -> None:
    """Exports the checkpoint with OpenVINO's own converter, which needs PyTorch."""
    command = ["uvx", "--quiet", "--from", "optimum", "--with", "optimum-intel[openvino]"]
    command += ["--with", "torch<2.10"]  # Later ones lack the tracer that it uses.
    command += ["optimum-cli", "export", "openvino", "--task", "text-generation-with-past"]
    command += ["--model", str(source), "--weight-format", precision, str(target)]
    subprocess.run(command, check=True, stdout=2)


class Peer:
    """Stands in for our engine."""

    def __init__(self, converted: Path, problems_at_once: int) -> None:
        shape = read_shape(converted)
        self.context, self._end_tokens = shape.context, shape.end_tokens
        scheduler = openvino_genai.SchedulerConfig()
        scheduler.enable_prefix_caching, scheduler.cache_size = True, 1
        properties = PROPERTIES | {"INFERENCE_NUM_THREADS": len(os.sched_getaffinity(0))}
        properties |= json.loads(os.environ.get("PEER_PROPERTIES", "{}"))
        self._drafts = properties["prompt_lookup"]
        self._pipeline = openvino_genai.ContinuousBatchingPipeline(
            converted, scheduler, "CPU", properties
        )
        self._waiting: queue.Queue[Generation | None] = queue.Queue()
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def submit(self, generation: Generation) -> Generation:
        self._waiting.put(generation)
        return generation

    def close(self) -> None:
        self._waiting.put(None)
        self._thread.join()

    def _work(self) -> None:
        running: dict[Generation, Any] = {}
        numbers = itertools.count()
        while True:
            while not running or not self._waiting.empty():
                if (generation := self._waiting.get()) is None:
                    return
                prompt = openvino.Tensor(np.array([generation.tokens], np.int64))
                config = self._config(generation)
                running[generation] = self._pipeline.add_request(next(numbers), prompt, config)
            self._pipeline.step()
            for generation, handle in list(running.items()):
                if handle.get_status() != openvino_genai.GenerationStatus.RUNNING:
                    self._finish(generation, running.pop(generation).read_all()[0])

    def _config(self, generation: Generation) -> Any:
        config = openvino_genai.GenerationConfig()
        config.max_new_tokens = generation.max_length - len(generation.tokens)
        config.stop_token_ids = {*self._end_tokens, *filter(None, [generation.stop])}
        if generation.temperature:
            config.do_sample, config.temperature = True, generation.temperature
        if self._drafts:
            config.max_ngram_size, config.num_assistant_tokens = LONGEST_MATCH, DRAFTED
        return config

    def _finish(self, generation: Generation, output: Any) -> None:
        generation.tokens += output.generated_ids
        if generation.log_probabilities is not None:
            generation.log_probabilities += [0.0] * len(output.generated_ids)
        generation.done.set_result(len(generation.tokens) >= generation.max_length)
