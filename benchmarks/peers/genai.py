"""onnxruntime-genai: a generator for each tool, rewound to the end of the examples.

It can either keep a prefix or batch. Keeping it is faster, as examples are most of a prompt.
"""

import asyncio
import json
import os
import subprocess
from pathlib import Path
from typing import Any

import onnxruntime_genai

from mathvote import Usage
from mathvote.models.backend import Reply, Request
from mathvote.models.embedded.chat import ChatFormat
from mathvote.models.embedded.engine import shared_length


def convert(source: Path, target: Path, precision: str) -> None:
    names = ("onnxruntime-genai", "onnx", "onnx-ir", "transformers>=4.56", "torch")
    isolated = [
        "uv",
        "run",
        "--quiet",
        "--no-project",
        "--isolated",
        *(f"--with={n}" for n in names),
    ]
    command = ["python", "-m", "onnxruntime_genai.models.builder", "-e", "cpu", "-p", precision]
    folders = ["-i", str(source), "-o", str(target), "-c", f"{target}.cache"]
    subprocess.run(
        [*isolated, *command, *folders, "--extra_options", "accuracy_level=4"], check=True
    )


class Peer:
    def __init__(self, source: Path, converted: Path) -> None:
        config = onnxruntime_genai.Config(str(converted))
        threads = {"intra_op_num_threads": len(os.sched_getaffinity(0))}  # Its default is half.
        config.overlay(json.dumps({"model": {"decoder": {"session_options": threads}}}))
        self._chat, self._model = ChatFormat(source), onnxruntime_genai.Model(config)
        self._generators: dict[tuple[object, ...], Any] = {}
        self._turn = asyncio.Lock()

    async def complete(self, request: Request) -> Reply:
        async with self._turn:
            return await asyncio.to_thread(self._generate, request)

    async def close(self) -> None:
        pass

    def _generate(self, request: Request) -> Reply:
        group, most = (request.messages[0], request.temperature), request.max_tokens or 512
        if group not in self._generators:
            options = onnxruntime_genai.GeneratorParams(self._model)
            sampling = {"do_sample": True, "temperature": request.temperature, "top_k": 50}
            options.set_search_options(max_length=2_048, **sampling if request.temperature else {})
            self._generators[group] = onnxruntime_genai.Generator(self._model, options)
        generator, prompt = self._generators[group], self._chat.encode(request.messages)
        if known := list(generator.get_sequence(0)):
            generator.rewind_to(shared_length(known, prompt[:-1]))
        generator.append_tokens(prompt[len(generator.get_sequence(0)) :])
        for _ in range(most):
            generator.generate_next_token()
            if generator.is_done():
                break
        tokens = generator.get_sequence(0)[len(prompt) :].tolist()
        ending = "cut_off" if len(tokens) >= most else "complete"
        return Reply(self._chat.decode(tokens), Usage(1, len(prompt), len(tokens)), ending)
