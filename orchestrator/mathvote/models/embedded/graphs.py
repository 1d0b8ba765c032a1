"""Converts a checkpoint to ONNX graphs with 8-bit weights.

The network is cut at each attention, which differs for every sequence. Stage 0 leads up to the
first attention, stage N from attention N to the next, and the last stage to the logits. A stage
takes the tokens of all sequences at once.

One scale for each token and each column of weights allows the fastest integer kernels, but it
would let a few huge activations drown the rest. So both sides of each product are first turned by
the same rotation, which leaves the product unchanged and spreads the outliers over all entries.
"""

import itertools
import math
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from mathvote.models.embedded.checkpoint import Floats, Shape, Tensors, read_shape
from mathvote.models.embedded.runtimes import Runtime

_COPIED_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json")

# The size of each axis of an input, or a name for one that varies.
Dimensions = tuple[str | int, ...]

# So few rows of weights stay in the CPU's cache while they are rotated and rounded.
_ROWS_AT_ONCE = 128
# The step and the zero of activations that are stored as unsigned bytes.
_AS_BYTES = np.array(1, np.float32), np.array(128, np.uint8)


def convert(source: Path, target: Path, runtime: Runtime) -> Iterator[int]:
    """Writes the graphs into the folder `target`, yielding the number of stages done."""
    shape, tensors = read_shape(source), Tensors(source)
    for name in _COPIED_FILES:
        shutil.copyfile(source / name, target / name)
    if (source / "chat_template.jinja").exists():
        shutil.copyfile(source / "chat_template.jinja", target / "chat_template.jinja")
    np.save(target / "embeddings.npy", tensors["model.embed_tokens.weight"].astype(np.float16))
    _save(_attention(shape, masked=False), target / "attention.onnx", runtime)
    _save(_attention(shape, masked=True), target / "masked_attention.onnx", runtime)
    for index in range(shape.layers + 1):
        _save(_stage(index, shape, tensors), target / f"{index}.onnx", runtime)
        yield index + 1


def _save(graph: onnx.ModelProto, file: Path, runtime: Runtime) -> None:
    weights = file.with_suffix(".weights")
    onnx.save(
        graph, file, save_as_external_data=True, location=weights.name, size_threshold=1 << 17
    )
    if weights.exists():
        shutil.copymode(file, weights)  # A container's user must be able to read a mounted cache.
    runtime.prepare(file)


def quantize(weights: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Each row as integers and one scale, such that no CPU overflows in multiplying by it.

    An x86 CPU without VNNI multiplies neighbouring pairs of weights by activations of up to 255,
    and adds the two products in 16 bits, where a larger sum is silently cut. So a row's scale
    keeps the sum of each pair, as well as each weight, within 127. Rounding can raise a sum to
    128, and 128 * 255 still fits. That costs under half a bit, where 7-bit weights cost a whole
    one, and every CPU computes the same integers with its fastest kernel.
    """
    pairs = weights[:, 0::2] + weights[:, 1::2]
    peaks = np.maximum(np.abs(weights).max(axis=1), np.abs(pairs).max(axis=1))
    scales = np.maximum(peaks, 1e-20) / 127
    return np.rint(weights / scales[:, None]).astype(np.int8), scales


def _rotated(weights: Floats, left: Floats, right: Floats) -> tuple[NDArray[np.int8], Floats]:
    """The weights, with each row turned as the activations are, and then quantised."""
    integers, scales = np.empty(weights.shape, np.int8), np.empty(len(weights), np.float32)
    for start in range(0, len(weights), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        turned = weights[rows].reshape(-1, len(right)) @ right
        turned = left @ turned.reshape(-1, len(left), len(right))
        integers[rows], scales[rows] = quantize(turned.reshape(-1, weights.shape[1]))
    return integers, scales


class _Graph:
    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        self._names = (f"v{number}" for number in itertools.count())

    def op(self, kind: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self._nodes.append(helper.make_node(kind, names, [next(self._names)], **attributes))
        return str(self._nodes[-1].output[0])

    def normalize(self, x: str, gain: Floats, epsilon: float) -> str:
        return self.op("SimplifiedLayerNormalization", x, gain, axis=-1, epsilon=epsilon)

    def linear(self, x: str, *matrices: Floats) -> list[str]:
        """x times the transpose of each matrix of weights, in integers."""
        width = matrices[0].shape[1]
        columns = math.gcd(width, 64)
        left, right = _rotation(width // columns), _rotation(columns)
        x = self.op("Reshape", x, np.array([-1, width // columns, columns], np.int64))
        x = self.op("MatMul", left, self.op("MatMul", x, right))
        x = self.op("Reshape", x, np.array([-1, width], np.int64))
        peak = self.op("ReduceMax", self.op("Abs", x), np.array([1], np.int64))
        scale = self.op("Div", self.op("Max", peak, _float(1e-20)), _float(127))
        x = self.op("QuantizeLinear", self.op("Div", x, scale), *_AS_BYTES)
        products = (self.integer_product(x, *_rotated(each, left, right)) for each in matrices)
        return [self.op("Mul", product, scale) for product in products]

    def integer_product(self, x: str, integers: NDArray[np.int8], scales: Floats) -> str:
        """The bytes x times the transposed weights. A runtime turns this form into one kernel."""
        x = self.op("DequantizeLinear", x, *_AS_BYTES)
        zeros = np.zeros(len(scales), np.int8)
        weights = self.op("DequantizeLinear", integers, scales, zeros, axis=0)
        return self.op("Gemm", x, weights, transB=1)

    def finish(self, inputs: Mapping[str, Dimensions], outputs: list[str]) -> onnx.ModelProto:
        graph = helper.make_graph(
            self._nodes,
            "mathvote",
            [helper.make_tensor_value_info(n, TensorProto.FLOAT, d) for n, d in inputs.items()],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            self._constants,
        )
        opsets = [helper.make_opsetid("", 21)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10)

    def _constant(self, value: NDArray[Any]) -> str:
        self._constants.append(numpy_helper.from_array(value, next(self._names)))
        return self._constants[-1].name


def _stage(index: int, shape: Shape, tensors: Tensors) -> onnx.ModelProto:
    def weights(layer: int, *names: str) -> Floats:
        return np.concatenate([tensors[f"model.layers.{layer}.{name}.weight"] for name in names])

    graph, x, inputs = _Graph(), "residual", {"residual": ("rows", shape.width)}
    if index > 0:
        layer = index - 1
        inputs["attended"] = ("rows", shape.heads * shape.head_size)
        x = graph.op("Add", x, *graph.linear("attended", weights(layer, "self_attn.o_proj")))
        y = graph.normalize(x, weights(layer, "post_attention_layernorm"), shape.norm_epsilon)
        gate, up = graph.linear(y, weights(layer, "mlp.gate_proj"), weights(layer, "mlp.up_proj"))
        y = graph.op("Mul", graph.op("Mul", gate, graph.op("Sigmoid", gate)), up)
        x = graph.op("Add", x, *graph.linear(y, weights(layer, "mlp.down_proj")))
    if index < shape.layers:
        gain = weights(index, "input_layernorm")
        last = weights(index, "self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj")
    else:
        gain = tensors["model.norm.weight"]
        last = tensors[
            "lm_head.weight" if "lm_head.weight" in tensors else "model.embed_tokens.weight"
        ]
    (projected,) = graph.linear(graph.normalize(x, gain, shape.norm_epsilon), last)
    return graph.finish(inputs, [graph.op("Identity", x), projected])


def _attention(shape: Shape, *, masked: bool) -> onnx.ModelProto:
    """Attention to one part of a history, and the logarithm of that part's total weight."""
    inputs: dict[str, Dimensions] = {
        "queries": (shape.kv_heads, "rows", shape.head_size),
        "keys": (shape.kv_heads, shape.head_size, "tokens"),
        "values": (shape.kv_heads, "tokens", shape.head_size),
    }
    graph, last = _Graph(), np.array([-1], np.int64)
    scores = graph.op("MatMul", "queries", "keys")
    if masked:
        inputs["mask"] = ("rows", "tokens")
        scores = graph.op("Add", scores, "mask")
    peak = graph.op("ReduceMax", scores, last)
    shares = graph.op("Exp", graph.op("Sub", scores, peak))
    total = graph.op("ReduceSum", shares, last)
    attended = graph.op("Div", graph.op("MatMul", shares, "values"), total)
    return graph.finish(inputs, [attended, graph.op("Add", peak, graph.op("Log", total))])


def _rotation(size: int) -> Floats:
    """The DCT-IV matrix: orthogonal, with no large entry, and defined for every size."""
    half_steps = np.arange(size) + 0.5
    matrix = np.cos(np.pi / size * np.outer(half_steps, half_steps)) * math.sqrt(2 / size)
    return np.asarray(matrix, np.float32)


def _float(value: float) -> Floats:
    return np.array(value, np.float32)
