"""llama.cpp's server, with a slot for each call, saved prefixes, and drafts from the prompt.

Its own variables, such as LLAMA_ARG_SPEC_TYPE, override the settings here.
"""

import json
import os
import queue
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import gguf
import httpx2
import numpy as np

from mathvote.models.embedded.checkpoint import Tensors, read_shape
from mathvote.models.embedded.engine import Generation
from tests.support.processes import free_port

CONTEXT = 1_536
SETTINGS = {
    "LLAMA_ARG_CACHE_RAM": "0",  # Prefixes are restored from files, which several slots can share.
    "LLAMA_ARG_SPEC_TYPE": "ngram-simple",
}
# A token costs it a third of a step, so only a long match is worth a draft.
DRAFTS = ("--spec-ngram-simple-size-n", "4", "--spec-ngram-simple-size-m", "4")


def convert(source: Path, target: Path, precision: str) -> None:
    """Writes a GGUF file of a SmolLM checkpoint. The embeddings keep 8 bits."""
    shape, tensors = read_shape(source), Tensors(source)
    config = json.loads((source / "config.json").read_bytes())
    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    added = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    numbers = tokenizer["model"]["vocab"] | added
    words = sorted(numbers, key=numbers.__getitem__)
    merges = [m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]]

    file = gguf.GGUFWriter(target, config["model_type"])
    file.add_block_count(shape.layers)
    file.add_context_length(shape.context)
    file.add_embedding_length(shape.width)
    file.add_feed_forward_length(config["intermediate_size"])
    file.add_head_count(shape.heads)
    file.add_head_count_kv(shape.kv_heads)
    file.add_rope_freq_base(shape.rope_theta)
    file.add_layer_norm_rms_eps(shape.norm_epsilon)
    file.add_tokenizer_model("gpt2")
    file.add_tokenizer_pre("llama-bpe")  # It is given tokens, and so never splits a text.
    file.add_token_list(words)
    kinds = gguf.TokenType.NORMAL, gguf.TokenType.CONTROL
    file.add_token_types([kinds[word in added] for word in words])
    file.add_token_merges(merges)
    file.add_eos_token_id(min(shape.end_tokens))
    file.add_add_bos_token(False)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, shape.layers)
    for name in tensors:
        weights, renamed = tensors[name], names.get_name(name, try_suffixes=(".weight",))
        if "q_proj" in name or "k_proj" in name:  # llama.cpp rotates neighbours, and not halves.
            halves = weights.reshape(-1, 2, shape.head_size // 2, shape.width)
            weights = np.ascontiguousarray(halves.swapaxes(1, 2)).reshape(weights.shape)
        if weights.ndim == 1:
            file.add_tensor(renamed, weights)
        else:
            kind = gguf.GGMLQuantizationType["Q8_0" if "embed" in name else precision]
            file.add_tensor(renamed, gguf.quants.quantize(weights, kind), raw_dtype=kind)
    file.write_header_to_file()
    file.write_kv_data_to_file()
    file.write_tensors_to_file()
    file.close()


class Peer:
    """Stands in for our engine. It is spared the tokens' probabilities, which cost it time."""

    context = CONTEXT

    def __init__(self, converted: Path, problems_at_once: int) -> None:
        slots, threads = 2 * problems_at_once, len(os.sched_getaffinity(0))
        port = free_port()
        self._prefixes = converted.with_suffix(".prefixes")
        self._prefixes.mkdir(exist_ok=True)
        command = ["llama-server", "--model", converted, "--port", port, "--threads", threads]
        command += ["--parallel", slots, "--ctx-size", slots * CONTEXT, "--log-disable", *DRAFTS]
        command += ["--slot-save-path", self._prefixes]
        self._server = subprocess.Popen(list(map(str, command)), env=SETTINGS | dict(os.environ))
        self._client = httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=3_600)
        while not self._is_ready():
            assert self._server.poll() is None, "llama-server ended"
            time.sleep(0.2)
        # The lowest free slot goes first, since it batches only slots that are neighbours.
        self._free: queue.PriorityQueue[int] = queue.PriorityQueue()
        for slot in range(slots):
            self._free.put(slot)
        self._held: dict[int, list[int]] = {}
        self._callers = ThreadPoolExecutor(slots)

    def submit(self, generation: Generation) -> Generation:
        generation.done = self._callers.submit(self._generate, generation)
        return generation

    def close(self) -> None:
        self._server.terminate()
        self._server.wait()

    def _is_ready(self) -> bool:
        try:
            return self._client.get("/health").is_success
        except httpx2.TransportError:
            return False

    def _generate(self, generation: Generation) -> bool:
        tokens, slot = generation.tokens, self._take_slot(generation)
        try:
            reply = self._post(
                "/completion",
                prompt=tokens,
                id_slot=slot,
                n_predict=generation.max_length - len(tokens),
                temperature=generation.temperature,
                samplers=["temperature"] if generation.temperature else ["top_k"],
                top_k=1,
                return_tokens=True,
                stop=["</think>"] if generation.stop else [],
                preserved_tokens=["</think>"],
            )
            tokens += reply["tokens"]
            self._held[slot] = tokens.copy()
        finally:
            self._free.put(slot)
        if generation.log_probabilities is not None:
            generation.log_probabilities += [0.0] * len(reply["tokens"])
        return bool(reply["stop_type"] == "limit")

    def _take_slot(self, generation: Generation) -> int:
        """A slot that holds the examples, and the thought too if this is the reply after one."""
        opening, thought = generation.tokens[: generation.fixed], generation.tokens[:-8]
        with self._free.mutex:
            free = self._free.queue
            for slot in free:
                if self._held.get(slot, [])[: len(thought)] == thought:
                    free.remove(slot)
                    free.sort()
                    return slot
        slot, name = self._free.get(), f"{hash(tuple(opening)) % 2**32}"
        if not (self._prefixes / name).exists():
            self._post("/completion", prompt=opening, id_slot=slot, n_predict=0)
            self._post(f"/slots/{slot}?action=save", filename=name)
        elif self._held.get(slot, [])[: len(opening)] != opening:
            self._post(f"/slots/{slot}?action=restore", filename=name)
        return slot

    def _post(self, path: str, **body: Any) -> Any:
        return self._client.post(path, json=body).raise_for_status().json()
