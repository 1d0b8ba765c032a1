"""Reads a Llama-family checkpoint in the hub's layout."""

import json
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

# bfloat16 is read as raw bits, because numpy has no such type.
_STORED_AS = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}
_HEADER_LIMIT = 1 << 24
_UNSUPPORTED = ("rope_scaling", "attention_bias", "mlp_bias", "use_sliding_window")


@dataclass(frozen=True)
class Shape:
    """The dimensions and constants of a network, from its config.json."""

    layers: int
    width: int
    heads: int
    kv_heads: int
    head_size: int
    context: int
    rope_theta: float
    rotates: tuple[bool, ...]  # Whether each layer marks the positions of its tokens.
    norm_epsilon: float
    end_tokens: frozenset[int]


def read_shape(folder: Path) -> Shape:
    """The shape of the model in a folder. Raises ValueError for another architecture."""
    config = json.loads((folder / "config.json").read_bytes())
    rope = config.get("rope_parameters") or config
    if (
        config.get("model_type") not in ("llama", "smollm3")
        or any(map(config.get, _UNSUPPORTED))
        or rope.get("rope_type") not in (None, "default")
    ):
        raise ValueError("only the plain Llama and SmolLM3 architectures can be embedded")
    end, layers = config["eos_token_id"], config["num_hidden_layers"]
    return Shape(
        layers=layers,
        width=config["hidden_size"],
        heads=config["num_attention_heads"],
        kv_heads=config["num_key_value_heads"],
        head_size=config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"],
        context=config["max_position_embeddings"],
        rope_theta=rope["rope_theta"],
        # Despite its name, this list holds 1 for a layer that does rotate.
        rotates=tuple(map(bool, config.get("no_rope_layers") or [1] * layers)),
        norm_epsilon=config["rms_norm_eps"],
        end_tokens=frozenset(end if isinstance(end, list) else [end]),
    )


class Tensors:
    """The checkpoint's weights, each read from disk when it is asked for."""

    def __init__(self, folder: Path) -> None:
        self._entries: dict[str, tuple[Path, int, dict[str, Any]]] = {}
        for path in folder.glob("*.safetensors"):
            with path.open("rb") as file:
                (size,) = struct.unpack("<Q", file.read(8))
                header = json.loads(file.read(min(size, _HEADER_LIMIT)))
            self._entries |= {name: (path, 8 + size, entry) for name, entry in header.items()}
        if not self._entries:
            raise ValueError("there is no .safetensors file")

    def __iter__(self) -> Iterator[str]:
        return (name for name in self._entries if name != "__metadata__")

    def __contains__(self, name: str) -> bool:
        return name in self._entries

    def __getitem__(self, name: str) -> Floats:
        path, start, entry = self._entries[name]
        offset = start + entry["data_offsets"][0]
        stored = np.memmap(path, _STORED_AS[entry["dtype"]], "r", offset, tuple(entry["shape"]))
        if entry["dtype"] == "BF16":
            widened: Floats = np.left_shift(stored, 16, dtype=np.uint32).view(np.float32)
            return widened
        return np.array(stored, np.float32)
