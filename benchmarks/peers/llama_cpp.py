"""llama.cpp's server, through xllamacpp, with continuous batching and kept prefixes."""

import json
import os
from pathlib import Path

import gguf
import numpy as np
import xllamacpp

from mathvote.models.embedded.checkpoint import Tensors, read_shape
from mathvote.models.endpoint import Endpoint
from mathvote.models.failover import Failover

SLOTS = 9


def convert(source: Path, target: Path, precision: str) -> None:
    """Writes a GGUF file. Only the Llama architecture with SmolLM's tokenizer is covered."""
    shape, tensors = read_shape(source), Tensors(source)
    model = json.loads((source / "tokenizer.json").read_bytes())
    special = {token["id"] for token in model["added_tokens"]}
    vocabulary = sorted(model["model"]["vocab"], key=model["model"]["vocab"].get)
    merges = [
        each if isinstance(each, str) else " ".join(each) for each in model["model"]["merges"]
    ]
    config = json.loads((source / "config.json").read_bytes())

    file = gguf.GGUFWriter(target, "llama")
    file.add_block_count(shape.layers)
    file.add_context_length(shape.context)
    file.add_embedding_length(shape.width)
    file.add_feed_forward_length(config["intermediate_size"])
    file.add_head_count(shape.heads)
    file.add_head_count_kv(shape.kv_heads)
    file.add_rope_freq_base(shape.rope_theta)
    file.add_layer_norm_rms_eps(shape.norm_epsilon)
    file.add_tokenizer_model("gpt2")
    file.add_tokenizer_pre("smollm")
    file.add_token_list(vocabulary)
    file.add_token_types([3 if number in special else 1 for number in range(len(vocabulary))])
    file.add_token_merges(merges)
    file.add_eos_token_id(min(shape.end_tokens))
    file.add_add_bos_token(False)
    file.add_chat_template(
        json.loads((source / "tokenizer_config.json").read_bytes())["chat_template"]
    )
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, shape.layers)
    for name in tensors:
        weights, kind = (
            tensors[name],
            gguf.GGMLQuantizationType["Q8_0" if "embed" in name else precision],
        )
        if "q_proj" in name or "k_proj" in name:  # llama.cpp rotates neighbours, and not halves.
            halves = weights.reshape(-1, 2, shape.head_size // 2, shape.width)
            weights = np.ascontiguousarray(halves.swapaxes(1, 2)).reshape(weights.shape)
        renamed = names.get_name(name, try_suffixes=(".weight",))
        if weights.ndim == 1:
            file.add_tensor(renamed, weights)
        else:
            file.add_tensor(renamed, gguf.quants.quantize(weights, kind), raw_dtype=kind)
    file.write_header_to_file()
    file.write_kv_data_to_file()
    file.write_tensors_to_file()
    file.close()


class Peer(Failover):
    def __init__(self, source: Path, converted: Path) -> None:
        options = xllamacpp.CommonParams()
        options.model.path = str(converted)
        options.n_parallel, options.n_ctx, options.cache_ram_mib = SLOTS, SLOTS * 1_536, 2_048
        options.cpuparams.n_threads = options.cpuparams_batch.n_threads = len(
            os.sched_getaffinity(0)
        )
        options.sampling.top_k, options.sampling.top_p, options.sampling.min_p = 0, 1.0, 0.0
        options.verbosity = 0
        self._server = xllamacpp.Server(options)
        super().__init__(
            [Endpoint(f"{self._server.listening_address}/v1", None, "peer", 3_600, {})]
        )
