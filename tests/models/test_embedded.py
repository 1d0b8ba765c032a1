"""The engine on a tiny random checkpoint, against plain floating point."""

import asyncio
import errno
import json
import os
import shutil
import struct
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from tests.support.processes import ROOT, mathvote

pytest.importorskip("onnx", reason="needs the extra 'local'")

from benchmarks.embedded.reference import Prompts, Reference
from mathvote.domain.protocols import Message
from mathvote.models.backend import Request
from mathvote.models.embedded import cache, catalog, graphs, prefixes
from mathvote.models.embedded.catalog import SMALL
from mathvote.models.embedded.chat import ChatFormat
from mathvote.models.embedded.engine import Engine, Generation
from mathvote.models.embedded.history import History
from mathvote.models.embedded.network import Feed, Network
from mathvote.models.embedded.replies import Writer
from mathvote.models.embedded.runtimes import load_runtime

RUNTIMES = cache.runtimes_by_speed()
WIDTH, HEADS, KV_HEADS, SIZE, INNER, WORDS = 1024, 32, 16, 32, 1024, 64
LAYER = {
    "self_attn.q_proj": (WIDTH, WIDTH),
    "self_attn.k_proj": (KV_HEADS * SIZE, WIDTH),
    "self_attn.v_proj": (KV_HEADS * SIZE, WIDTH),
    "self_attn.o_proj": (WIDTH, WIDTH),
    "mlp.gate_proj": (INNER, WIDTH),
    "mlp.up_proj": (INNER, WIDTH),
    "mlp.down_proj": (WIDTH, INNER),
    "input_layernorm": (WIDTH,),
    "post_attention_layernorm": (WIDTH,),
}
SHAPES = {"embed_tokens": (WORDS, WIDTH), "norm": (WIDTH,)}
SHAPES |= {f"layers.{n}.{name}": shape for n in range(2) for name, shape in LAYER.items()}
RANDOM = np.random.default_rng(0)
WEIGHTS = {
    name: RANDOM.normal(len(shape) == 1, 0.03, shape).astype("<f4")
    for name, shape in SHAPES.items()
}


def exact_logits(folder, tokens):
    reference = Reference(folder)
    return reference.last_states(Prompts(tokens, [])) @ reference.head().T


def write_checkpoint(folder, **changes):
    header, data = {}, b""
    for name, array in WEIGHTS.items():
        span = [len(data), len(data) + array.nbytes]
        header[f"model.{name}.weight"] = {
            "dtype": "F32",
            "shape": array.shape,
            "data_offsets": span,
        }
        data += array.tobytes()
    index = json.dumps(header).encode()
    (folder / "model.safetensors").write_bytes(struct.pack("<Q", len(index)) + index + data)
    config = {"model_type": "llama", "num_hidden_layers": 2, "hidden_size": WIDTH}
    config |= {"num_attention_heads": HEADS, "num_key_value_heads": KV_HEADS, "eos_token_id": -1}
    config |= {"max_position_embeddings": 512, "rope_theta": 1e4, "rms_norm_eps": 1e-5}
    config |= changes
    for name in ("config.json", "tokenizer.json", "tokenizer_config.json"):
        (folder / name).write_text(json.dumps(config))
    return folder


def converted(checkpoint, folder, runtime):
    list(graphs.convert(checkpoint, folder, runtime))
    return folder


@pytest.fixture(scope="module", params=sorted(RUNTIMES))
def runtime(request):
    return load_runtime(request.param)


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    return write_checkpoint(tmp_path_factory.mktemp("checkpoint"))


@pytest.fixture(scope="module")
def model_folder(checkpoint, tmp_path_factory):
    return converted(checkpoint, tmp_path_factory.mktemp("converted"), load_runtime(RUNTIMES[0]))


@pytest.fixture(scope="module")
def network(checkpoint, runtime, tmp_path_factory):
    return Network(converted(checkpoint, tmp_path_factory.mktemp("converted"), runtime), runtime)


def error_of(network, checkpoint):
    tokens = RANDOM.integers(WORDS, size=40).tolist()
    (logits,) = network.step([Feed(History(network.shape), tokens, len(tokens))])
    expected = exact_logits(checkpoint, tokens)
    return np.linalg.norm(logits - expected) / np.linalg.norm(expected)


def test_eight_bits_stay_close_to_floating_point(network, checkpoint, runtime, tmp_path):
    assert error_of(network, checkpoint) < 0.05
    write_checkpoint(tmp_path, model_type="smollm3", no_rope_layers=[0, 1])
    (tmp_path / "converted").mkdir()
    other = Network(converted(tmp_path, tmp_path / "converted", runtime), runtime)
    assert error_of(other, tmp_path) < 0.05
    assert error_of(network, tmp_path) > 0.1  # A layer that does not rotate makes a difference.


def saturates(runtime, integers, folder):
    """Whether a product with these weights goes wrong, when the highest activations meet them."""
    graph, file = graphs._Graph(), folder / "product.onnx"
    activations = graph.op("QuantizeLinear", "x", *graphs._AS_BYTES)
    product = graph.integer_product(activations, integers, np.full(len(integers), 0.5, "f4"))
    graphs._save(graph.finish({"x": ("rows", integers.shape[1])}, [product]), file, runtime)
    opened, random = runtime.open_graph(file, 1), np.random.default_rng(0)
    inputs = (random.choice(np.float32([-127, 127, 127]), (n, 256)) for n in (1, 2, 7, 64))
    return any((2 * opened(x)[0] != x @ integers.T).any() for x in inputs)


def extreme_weights():
    random = np.random.default_rng(0)
    weights = np.vstack([random.normal(size=(200, 256)), np.sign(random.normal(size=(56, 256)))])
    return graphs.quantize(weights.astype(np.float32))[0]


def test_no_activations_can_saturate_an_integer_product(runtime, tmp_path):
    assert np.abs(extreme_weights().reshape(256, -1, 2).sum(2)).max() <= 128
    assert not saturates(runtime, extreme_weights(), tmp_path)


on_x86 = pytest.mark.skipif("openvino" not in RUNTIMES, reason="needs Linux on x86-64")


@on_x86
def test_with_avx2_alone_full_bytes_saturate_and_our_weights_do_not(tmp_path):
    script = """
import pathlib, sys
from tests.models.test_embedded import *
for weights in (np.full((256, 256), 127, "i1"), extreme_weights()):
    print(saturates(load_runtime("openvino"), weights, pathlib.Path(sys.argv[1])))"""
    env = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    command = [sys.executable, "-c", script, tmp_path]
    assert subprocess.check_output(command, env=env, cwd=ROOT).split() == [b"True", b"False"]


@on_x86
@pytest.mark.parametrize("is_read_only", [False, True])
def test_after_an_upgrade_of_the_runtime_the_model_opens(
    checkpoint, tmp_path, monkeypatch, is_read_only
):
    def refuse(*arguments, **keywords):
        raise OSError(errno.EROFS, "Read-only file system")

    folder = converted(checkpoint, tmp_path, openvino := load_runtime("openvino"))
    before = set(folder.glob("*.compiled"))
    monkeypatch.setattr("openvino.get_version", lambda: "2999.1.0-1")
    if is_read_only:
        monkeypatch.setattr("pathlib.Path.unlink", refuse)
    assert error_of(Network(folder, openvino), checkpoint) < 0.05
    after = set(folder.glob("*.compiled"))
    assert (len(after), after == before) == (5, is_read_only)
    monkeypatch.undo()  # The older version runs again, and spares the newer one's files.
    assert error_of(Network(folder, openvino), checkpoint) < 0.05
    assert set(folder.glob("*.compiled")) == before | after


def test_branches_share_their_start_and_predict_as_if_each_had_read_it_alone(network):
    tokens, trunk = RANDOM.integers(WORDS, size=330).tolist(), History(network.shape)
    network.step([Feed(trunk, tokens, 0)])
    # They cut the trunk, cut its stem, take a whole stem, and copy a short part or nothing.
    branches = [trunk.branch(length) for length in (300, 120, 120, 130, 330, 5, 0)]
    assert [len(list(branch.stems())) for branch in branches] == [2, 1, 1, 1, 2, 0, 0]
    assert branches[0].stem.stem is branches[1].stem is branches[2].stem
    histories = [trunk, *branches]
    together = np.array(network.step([Feed(history, [7, 8, 9], 3) for history in histories]))
    for history, logits in zip(histories, together, strict=True):
        (alone,) = network.step([Feed(History(network.shape), history.tokens, 3)])
        assert np.linalg.norm(logits - alone) < 0.03 * np.linalg.norm(alone)


def test_batching_prefixes_and_guesses_do_not_change_a_reply(network):
    prompts = [[1, 2, 3, 4, 5] * 8 + [n] * n for n in range(1, 7)]

    engine = Engine(network, histories=4)
    generations = [engine.submit(Generation(prompt.copy(), len(prompt) + 30)) for prompt in prompts]
    assert all(generation.done.result() for generation in generations)
    engine.close()
    for prompt, generation in zip(prompts, generations, strict=True):
        assert generation.tokens[:-30] == prompt
        (logits,) = network.step([Feed(History(network.shape), generation.tokens[:-1], 30)])
        # Sums in another order can tip a near tie.
        shortfall = logits.max(1) - logits[range(30), generation.tokens[-30:]]
        assert shortfall.max() < 0.05 * logits.std()


def test_a_template_gets_a_fixed_date_and_no_thinking_and_may_hold_training_tags(tmp_path):
    words = ["?", "2026", "plain", "think", "Q", "A", "next"]
    model = {"type": "WordLevel", "vocab": {w: n for n, w in enumerate(words)}, "unk_token": "?"}
    tokenizer = {"version": "1.0", "model": model, "pre_tokenizer": {"type": "WhitespaceSplit"}}
    (tmp_path / "tokenizer.json").write_text(json.dumps(tokenizer))
    (tmp_path / "tokenizer_config.json").write_text("{}")
    (tmp_path / "chat_template.jinja").write_text(
        "{{ strftime_now('%Y') }} {{ 'plain' if enable_thinking is false else 'think' }} "
        "{% for m in messages %}{%- generation %} {{ m.content }} {% endgeneration -%}{% endfor %}"
        "{{ 'next' if add_generation_prompt }}"
    )
    tokens = ChatFormat(tmp_path).encode([Message("user", "Q"), Message("assistant", "A")])
    assert [words[token] for token in tokens] == ["2026", "plain", "Q", "A", "next"]


def test_a_control_token_in_a_message_stays_text(tmp_path):
    controls = {"<|start|>": True, "<|end|>": True, "<think>": False}
    vocabulary = {chr(code): code - 32 for code in range(32, 127)}
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    added = [
        {"id": number, "content": text, "special": is_special, **flags}
        for number, (text, is_special) in enumerate(controls.items(), len(vocabulary))
    ]
    model = {"type": "BPE", "vocab": vocabulary, "merges": []}
    tokenizer = {"version": "1.0", "model": model, "added_tokens": added}
    (tmp_path / "tokenizer.json").write_text(json.dumps(tokenizer))
    template = "{% for m in messages %}<|start|>{{ m.content }}<|end|>{% endfor %}<think>"
    (tmp_path / "tokenizer_config.json").write_text(json.dumps({"chat_template": template}))
    chat, pieces = ChatFormat(tmp_path), [*controls, "<", "|", ">", "<|", "end|>", "a ", "\\1"]
    for _ in range(200):
        text = "".join(RANDOM.choice(pieces, 6))
        assert chat.encode([Message("user", text)]) == [95, *map(vocabulary.get, text), 96, 97]


@pytest.fixture
def writer(model_folder, tmp_path):
    """The tiny model, with words w0 to w61 and the tags of thinking."""
    words = [*(f"w{n}" for n in range(WORDS - 2)), "<think>", "</think>"]
    model = {"type": "WordLevel", "vocab": {w: n for n, w in enumerate(words)}, "unk_token": "w0"}
    tokenizer = {"version": "1.0", "model": model, "pre_tokenizer": {"type": "WhitespaceSplit"}}
    folder = shutil.copytree(model_folder, tmp_path / f"model-{RUNTIMES[0]}-v1")
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    (folder / "chat_template.jinja").write_text(
        "{{ 'w1' if enable_thinking }} {% for m in messages %}{{ m.content }} w2 {% endfor %}"
    )

    def reply(request, thinking=0):
        opened = Writer.open(folder, 4)
        try:
            return asyncio.run(opened.reply(request, thinking))
        finally:
            opened.close()

    return reply


EXAMPLES = Message("system", " ".join(f"w{3 + n * 7 % 50}" for n in range(120)))
ASKED = Request((EXAMPLES, Message("user", "w60 w61 w60")), max_tokens=12, fixed_messages=1)


def test_only_the_examples_are_kept_on_disk_and_predict_as_if_read_anew(
    writer, tmp_path, monkeypatch
):
    def prediction():
        (token,) = writer(replace(ASKED, max_tokens=1, wants_probabilities=True)).tokens
        return token.log_probability

    first = pytest.approx(prediction(), abs=0.05)
    (saved,) = (tmp_path / "prefixes").iterdir()
    assert np.load(saved).shape[3] == 121  # The examples and their closing word.
    read, step = [], Network.step
    monkeypatch.setattr(
        Network, "step", lambda self, f: read.append(len(f[0].tokens)) or step(self, f)
    )
    assert (prediction(), read) == (first, [4])
    saved.write_bytes(b"damaged")
    assert prediction() == first
    saved.unlink()
    writer(replace(ASKED, fixed_messages=0))
    assert not list(saved.parent.iterdir())


def test_the_states_on_disk_are_bounded(writer, tmp_path, monkeypatch):
    monkeypatch.setattr(prefixes, "MOST_BYTES", 2_500_000)
    for word in ("w3", "w4", "w5"):
        writer(replace(ASKED, messages=(Message("system", f"{word} " * 120), ASKED.messages[1])))
    assert len(list((tmp_path / "prefixes").iterdir())) == 2


def test_token_probabilities_are_those_of_the_network(writer, checkpoint):
    reply = writer(replace(ASKED, wants_probabilities=True))
    prompt = [*(3 + n * 7 % 50 for n in range(120)), 2, 60, 61, 60, 2]
    scores = exact_logits(checkpoint, prompt)[-1]
    expected = scores[int(reply.tokens[0].text[1:])] - np.log(np.exp(scores).sum())
    assert reply.tokens[0].log_probability == pytest.approx(expected, abs=0.2)
    assert (len(reply.tokens), writer(ASKED).tokens) == (12, None)


def test_thinking_stops_at_its_budget_and_the_reply_follows(writer):
    reply = writer(replace(ASKED, max_tokens=30), thinking=5)
    thought, _, said = reply.text.partition("</think>")
    assert thought.startswith("<think>")
    assert (len(thought.split()), len(said.split()), reply.usage.completion_tokens) == (6, 23, 30)


def test_a_full_disk_leaves_a_cache_that_the_next_command_can_use(
    checkpoint, tmp_path, monkeypatch
):
    def full(*files):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    name = str(checkpoint)
    target = cache.locate(name)
    with monkeypatch.context() as patch:
        patch.setattr(load_runtime(RUNTIMES[0]), "prepare", full)
        with pytest.raises(OSError, match="No space"):
            cache.prepare(name, threading.Event())
    assert [path for path in target.parent.iterdir() if path.is_dir()] == []
    with ThreadPoolExecutor(2) as pool:
        assert set(pool.map(cache.prepare, [name] * 2, [threading.Event()] * 2)) == {target}
    assert error_of(Network(target, load_runtime(RUNTIMES[0])), checkpoint) < 0.05


@on_x86
@pytest.mark.parametrize(
    ("flags", "fastest"),
    [("avx2 fma", "onnxruntime"), ("avx2 avx_vnni", "openvino"), ("avx512_vnni", "openvino")],
)
def test_the_cpu_picks_the_runtime_and_another_kind_of_cpu_shares_its_cache(
    checkpoint, tmp_path, monkeypatch, flags, fastest
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(cache, "_CPU_FACTS", facts := tmp_path / "cpuinfo")
    facts.write_text(f"flags : {flags}")
    folder = cache.prepare(str(checkpoint), threading.Event())
    assert cache.runtime_of(folder) is load_runtime(fastest)
    assert error_of(Network(folder, load_runtime(fastest)), checkpoint) < 0.05
    facts.write_text("flags : avx2" if "vnni" in flags else "flags : avx512_vnni")
    assert cache.locate(str(checkpoint)) == folder


def test_the_needs_are_named_before_a_download(tmp_path):
    env = {"XDG_CACHE_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    done = mathvote("solve", "Q?", "--tools=cot", env=env)
    assert done.returncode == 3
    assert all(words in done.stderr for words in ("6.2 GB", "of memory", "HF_HUB_OFFLINE is set"))


def test_a_shortage_of_memory_names_the_smaller_model(monkeypatch):
    monkeypatch.setattr(catalog, "_free_memory", lambda: 4e9)
    assert SMALL in catalog.memory_shortage(catalog.DEFAULT)
    assert catalog.memory_shortage(SMALL) is None


def test_telemetry_is_off_before_the_runtime_loads():
    script = (
        "import os, sys, mathvote.models.embedded.model;"
        "print(os.environ['ORT_DISABLE_TELEMETRY'], 'onnxruntime' in sys.modules)"
    )
    env = os.environ | {"ORT_DISABLE_TELEMETRY": "0"}
    assert subprocess.check_output([sys.executable, "-c", script], env=env) == b"1 False\n"


@on_x86
def test_openvino_loads_without_the_part_that_reports_its_use(tmp_path):
    # A stand-in for the package that would send the report.
    (tmp_path / "openvino_telemetry.py").write_text("import os; os._exit(7)")
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    for module, status in (("openvino", 7), ("mathvote.models.embedded.on_openvino", 0)):
        assert subprocess.call([sys.executable, "-c", f"import {module}"], env=env) == status


def test_a_step_takes_no_more_tokens_than_one_pass_can(network, monkeypatch):
    sizes, step = [], Network.step
    monkeypatch.setattr(
        Network,
        "step",
        lambda self, f: sizes.append(sum(len(x.tokens) for x in f)) or step(self, f),
    )
    engine = Engine(network, histories=12)
    prompts = [[n, n + 1, n + 2] * int(RANDOM.integers(1, 40)) for n in range(16)]
    generations = [engine.submit(Generation(prompt, len(prompt) + 8)) for prompt in prompts]
    assert all(generation.done.result() for generation in generations)
    engine.close()
    assert max(sizes) == 64


def test_a_folder_without_a_model_gets_one_line(tmp_path):
    done = mathvote(
        "solve", "Q?", "--model", tmp_path, env={"XDG_CACHE_HOME": str(tmp_path / "cache")}
    )
    assert (done.returncode, done.stderr.count("\n"), "config.json" in done.stderr) == (3, 1, True)
