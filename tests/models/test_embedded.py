"""The engine on a tiny random checkpoint, against plain floating point; then the real model."""

import json
import struct
import threading

import numpy as np
import pytest

from tests.support.needs import need, required
from tests.support.processes import MATHVOTE, Service, mathvote, start_executor

pytest.importorskip("onnxruntime", reason="needs the extra 'local'")

from mathvote import Client
from mathvote.domain.protocols import Message
from mathvote.models.embedded import cache
from mathvote.models.embedded.catalog import SMALL
from mathvote.models.embedded.chat import ChatFormat
from mathvote.models.embedded.engine import Engine
from mathvote.models.embedded.history import History
from mathvote.models.embedded.network import Feed, Network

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


def reference(tokens, rotates):
    def normed(x, name):
        return x / np.sqrt((x**2).mean(-1, keepdims=True) + 1e-5) * WEIGHTS[name]

    def turned(x):
        angles = np.arange(len(tokens))[:, None] / 1e4 ** (np.arange(0, SIZE, 2) / SIZE)
        z = (x[..., : SIZE // 2] + 1j * x[..., SIZE // 2 :]) * np.exp(1j * angles)
        return np.concatenate([z.real, z.imag], -1)

    state = WEIGHTS["embed_tokens"][tokens]
    for layer, rotate in zip(("layers.0.", "layers.1."), rotates, strict=True):
        x = normed(state, f"{layer}input_layernorm")
        q, k, v = (
            (x @ WEIGHTS[f"{layer}self_attn.{n}_proj"].T)
            .reshape(len(tokens), -1, SIZE)
            .swapaxes(0, 1)
            for n in "qkv"
        )
        k, v = (each.repeat(HEADS // KV_HEADS, 0) for each in (k, v))
        q, k = (turned(q), turned(k)) if rotate else (q, k)
        shares = np.tril(np.exp(q @ k.swapaxes(1, 2) / SIZE**0.5))
        attended = (shares / shares.sum(-1, keepdims=True) @ v).swapaxes(0, 1)
        state = state + attended.reshape(-1, WIDTH) @ WEIGHTS[f"{layer}self_attn.o_proj"].T
        x = normed(state, f"{layer}post_attention_layernorm")
        gate, up = (x @ WEIGHTS[f"{layer}mlp.{n}_proj"].T for n in ("gate", "up"))
        state = state + (gate / (1 + np.exp(-gate)) * up) @ WEIGHTS[f"{layer}mlp.down_proj"].T
    return normed(state, "norm") @ WEIGHTS["embed_tokens"].T


@pytest.fixture
def network(tmp_path, monkeypatch, request):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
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
    (tmp_path / "model.safetensors").write_bytes(struct.pack("<Q", len(index)) + index + data)
    config = {"model_type": "llama", "num_hidden_layers": 2, "hidden_size": WIDTH}
    config |= {"num_attention_heads": HEADS, "num_key_value_heads": KV_HEADS, "eos_token_id": -1}
    config |= {"max_position_embeddings": 512, "rope_theta": 1e4, "rms_norm_eps": 1e-5}
    config |= getattr(request, "param", {})
    for name in ("config.json", "tokenizer.json", "tokenizer_config.json"):
        (tmp_path / name).write_text(json.dumps(config))
    return Network(cache.prepare(str(tmp_path), threading.Event()))


@pytest.mark.parametrize(
    ("network", "rotates"),
    [({}, [True, True]), ({"model_type": "smollm3", "no_rope_layers": [0, 1]}, [False, True])],
    indirect=["network"],
)
def test_eight_bits_stay_close_to_floating_point(network, rotates):
    tokens = RANDOM.integers(WORDS, size=40).tolist()
    (logits,) = network.step([Feed(History(network.shape), tokens, len(tokens))])
    expected = reference(tokens, rotates)
    assert np.linalg.norm(logits - expected) < 0.1 * np.linalg.norm(expected)


def test_branches_share_their_start_and_predict_as_if_each_had_read_it_alone(network):
    tokens, trunk = RANDOM.integers(WORDS, size=330).tolist(), History(network.shape)
    network.step([Feed(trunk, tokens, 0)])
    # They cut the trunk, cut its stem, take a whole stem, and copy a short part or nothing.
    branches = [trunk.branch(length) for length in (300, 120, 120, 130, 330, 5, 0)]
    assert [len(list(branch.stems())) for branch in branches] == [2, 1, 1, 1, 2, 0, 0]
    assert branches[0].stem.stem is branches[1].stem is branches[2].stem
    histories = [trunk, *branches]
    together = network.step([Feed(history, [7, 8, 9], 3) for history in histories])
    for history, logits in zip(histories, together, strict=True):
        (alone,) = network.step([Feed(History(network.shape), history.tokens, 3)])
        assert np.linalg.norm(logits - alone) < 0.03 * np.linalg.norm(alone)


def test_batching_prefixes_and_guesses_do_not_change_a_reply(network):
    prompts = [[1, 2, 3, 4, 5] * 8 + [n] * n for n in range(1, 7)]

    def token_by_token(prompt):
        history, tokens = History(network.shape), list(prompt)
        while len(tokens) < len(prompt) + 30:
            (logits,) = network.step([Feed(history, tokens[len(history.tokens) :], 1)])
            tokens.append(int(logits[0].argmax()))
        return tokens

    engine = Engine(network, histories=4)
    generations = [engine.submit(prompt, 30, 0, None) for prompt in prompts]
    assert all(generation.done.result() for generation in generations)
    engine.close()
    assert [generation.tokens for generation in generations] == list(map(token_by_token, prompts))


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


def test_a_folder_without_a_model_gets_one_line(tmp_path):
    done = mathvote(
        "solve", "Q?", "--model", tmp_path, env={"XDG_CACHE_HOME": str(tmp_path / "cache")}
    )
    assert (done.returncode, done.stderr.count("\n"), "config.json" in done.stderr) == (3, 1, True)


@pytest.mark.timeout(1200)
def test_the_real_model_solves_a_problem_through_both_services():
    present = required("model") or cache.is_present(SMALL)
    need("model", present, "needs the embedded model (3.4 GB); any `mathvote solve` fetches it")
    with (
        start_executor() as executor,
        Service.start([*MATHVOTE, "serve", "--executor", executor.address], None) as server,
        Client(server.address, strategy="paper", shots=2, request_timeout=1100) as client,
    ):
        solution = client.solve("A crate holds 13 rows of 7 pears. How many pears does it hold?")
        runs = executor.metric("mathvote_executor_runs_total", '"ok"')
    # Each tool must reach the answer by its own work, and the program must run in that executor.
    assert [(each.tool, each.answer) for each in solution.attempts] == [
        ("math", "91"),
        ("code", "91"),
        ("cot", "91"),
    ]
    assert all("13" in each.work[0].text for each in solution.attempts)
    assert (solution.decision, solution.usage.model_calls, runs) == ("unanimous", 4, 1)
