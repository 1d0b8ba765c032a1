"""How closely the embedded model's 8-bit arithmetic follows its unquantised weights.

The engine answers each tool's real prompt for some questions. Then the engine and a floating-point
reference each read those prompts and replies, and their predictions of every next token are
compared. It needs the checkpoint beside the converted model, and five CPU-minutes a tool.
"""

import argparse
import contextlib
import functools
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import huggingface_hub
import numpy as np
from numpy.typing import NDArray

from benchmarks.embedded.calls import Rounds
from benchmarks.embedded.reference import Prompts, Reference
from mathvote import Message, Solver
from mathvote.models.embedded import cache, catalog
from mathvote.models.embedded.chat import ChatFormat
from mathvote.models.embedded.checkpoint import Floats
from mathvote.models.embedded.engine import Engine, Generation, shared_length
from mathvote.models.embedded.history import History
from mathvote.models.embedded.network import Feed, Network
from tests.support.scripted import ScriptedModel

QUESTIONS = (
    "A baker fills 14 trays with 18 rolls each and sells 197 rolls. How many are left?",
    "A jacket costs $84 after a 30% discount. What did it cost before?",
    "Nia cycles 27 km in 1.5 hours, rests, and then cycles 16 km at 12 km/h. "
    "For how many minutes does she cycle in all?",
    "Two pipes fill a pool in 6 hours and 9 hours. How long do they take together?",
    "Omar is 4 times as old as his son. In 6 years he will be 3 times as old. How old is Omar?",
    "A recipe for 6 people needs 2 1/4 cups of flour. How many cups are needed for 10 people?",
    "Three friends split a bill of $73.50 and add a tip of 12%. How much does each pay?",
    "A garden is 3 m longer than it is wide, and its fence is 46 m long. What is its area?",
)
TOOLS = ("math", "code", "cot")
LONGEST_REPLY, READ_AT_ONCE = 160, 96


def checkpoint_of(model: str) -> Path:
    """The folder of a model's unquantised weights, which are downloaded if need be."""
    if Path(model).is_dir():
        return Path(model)
    revision, files = catalog.revision_of(model), ["*.json", "*.jinja", "model*.safetensors"]
    return Path(huggingface_hub.snapshot_download(model, revision=revision, allow_patterns=files))


def top_token_shares(
    model: str, problems: list[Rounds], replies: dict[str, list[list[str]]]
) -> dict[str, tuple[float, int]]:
    """For each engine, the share of its tokens that the reference would write, and their count.

    It takes the replies to each problem's first round, so it needs no logits from the engine.
    """
    checkpoint = checkpoint_of(model)
    chat, reference = ChatFormat(checkpoint), Reference(checkpoint)
    head = reference.head()
    agreeing: dict[str, list[bool]] = {engine: [] for engine in replies}
    for place in range(len(problems[0][0])):
        prompts = [chat.encode(rounds[0][place].request.messages) for rounds in problems]
        opened = min(shared_length(prompts[0][:-1], prompt) for prompt in prompts)
        # Engines often write the same reply, which is then read once.
        writers: dict[tuple[int, str], list[str]] = defaultdict(list)
        for engine, texts in replies.items():
            for number in range(len(problems)):
                writers[number, texts[number][place]].append(engine)
        written = [chat.encode_text(text) for _, text in writers]
        endings = [prompts[n][opened:] + own for (n, _), own in zip(writers, written, strict=True)]
        states = reference.last_states(Prompts(prompts[0][:opened], endings))
        ends = opened + np.cumsum([len(ending) for ending in endings])
        for engines, own, end in zip(writers.values(), written, ends, strict=True):
            top = (states[end - len(own) - 1 : end - 1] @ head.T).argmax(1)
            for engine in engines:
                agreeing[engine] += (top == own).tolist()
    return {engine: (float(np.mean(each)), len(each)) for engine, each in agreeing.items()}


def conversations() -> dict[str, list[list[Message]]]:
    """For each tool, the messages that it sends for each question."""
    sent: dict[str, list[list[Message]]] = {}
    with (
        contextlib.closing(ScriptedModel()) as model,
        Solver(base_url=model.url, model="scripted", min_agreement=3) as solver,
    ):
        for question in QUESTIONS:
            solver.solve(question)
    for call in model.calls:
        if call.last in QUESTIONS:
            sent.setdefault(call.tool, []).append([Message(**m) for m in call.body["messages"]])
    return sent


def with_replies(
    network: Network, prompts: Sequence[list[int]]
) -> tuple[Prompts, NDArray[np.bool_]]:
    """The prompts with the engine's replies, and which tokens are followed by one of a reply."""
    with contextlib.closing(Engine(network, len(prompts))) as engine:
        writing = [engine.submit(Generation(p.copy(), len(p) + LONGEST_REPLY)) for p in prompts]
        for generation in writing:
            generation.done.result()
    opened = min(shared_length(prompts[0][:-1], prompt) for prompt in prompts)
    endings = [generation.tokens[opened:-1] for generation in writing]
    in_reply = [
        opened + np.arange(len(ending)) >= len(prompt) - 1
        for prompt, ending in zip(prompts, endings, strict=True)
    ]
    opening = prompts[0][:opened]
    return Prompts(opening, endings), np.concatenate([np.zeros(opened, bool), *in_reply])


def engine_logits(network: Network, prompts: Prompts) -> Iterator[Floats]:
    """The logits after each of `prompts.tokens`, some rows at a time."""

    def read(history: History, tokens: list[int]) -> Iterator[Floats]:
        for start in range(0, len(tokens), READ_AT_ONCE):
            piece = tokens[start : start + READ_AT_ONCE]
            yield from network.step([Feed(history, piece, len(piece))])

    opening = History(network.shape)
    yield from read(opening, prompts.opening)
    for ending in prompts.endings:
        yield from read(opening.branch(len(prompts.opening)), ending)


def compare(network: Network, prompts: Prompts, states: Floats, head: Floats) -> Floats:
    """For each token, whether the two top tokens agree, and KL(reference, engine) in nats."""
    rows, done = [], 0
    for logits in engine_logits(network, prompts):
        ours, exact = map(log_softmax, (logits, states[done : done + len(logits)] @ head.T))
        divergence = (np.exp(exact) * (exact - ours)).sum(1, dtype=np.float64)
        rows.append(np.column_stack([ours.argmax(1) == exact.argmax(1), divergence]))
        done += len(logits)
    return np.concatenate(rows)


def log_softmax(logits: Floats) -> Floats:
    shifted = logits - logits.max(1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(1, keepdims=True)))


def print_table(rows: Floats, in_reply: NDArray[np.bool_]) -> None:
    print("| Tokens | Count | Top token agrees | Mean KL divergence | 99th percentile |")
    print("|---|---|---|---|---|")
    for name, chosen in (("All", rows), ("Prompts", rows[~in_reply]), ("Replies", rows[in_reply])):
        agrees, divergence = chosen.T
        figures = f"{agrees.mean():.1%} | {divergence.mean():.4f}"
        print(f"| {name} | {len(chosen):,} | {figures} | {np.quantile(divergence, 0.99):.3f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=catalog.DEFAULT, help="a hub name or a folder")
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=TOOLS)
    options = parser.parse_args()
    model = options.model
    checkpoint = checkpoint_of(model)
    converted = cache.prepare(model, threading.Event())
    network = Network(converted, cache.runtime_of(converted))
    chat, reference = ChatFormat(converted), Reference(checkpoint)
    head, rows, in_reply = functools.cache(reference.head), [], []
    for messages in map(conversations().__getitem__, options.tools):
        prompts, replied = with_replies(network, [chat.encode(each) for each in messages])
        rows.append(compare(network, prompts, reference.last_states(prompts), head()))
        in_reply.append(replied)
    print_table(np.concatenate(rows), np.concatenate(in_reply))


if __name__ == "__main__":
    main()
