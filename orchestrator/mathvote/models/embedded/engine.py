"""Generates for many requests at once, on a thread of its own.

A step reads all the weights, however few its tokens are. So every running request takes part in
every step, with its next token and with guesses at those that follow.
"""

import contextlib
import threading
from collections import Counter
from concurrent.futures import Future, InvalidStateError
from dataclasses import dataclass, field

import numpy as np

from mathvote.models.embedded.checkpoint import Floats
from mathvote.models.embedded.guesses import guess
from mathvote.models.embedded.history import History
from mathvote.models.embedded.network import Feed, Network
from mathvote.models.embedded.prefixes import Prefixes

# The kernels multiply this many tokens in one pass over the weights. One more takes a second pass.
_TOKENS_IN_A_STEP = 64
_SHORTEST_SAVED = 96
# Two prompts that share fewer tokens than this are unrelated.
_RELATED = 24


@dataclass(eq=False)
class Generation:
    """One reply in the making.

    Attributes:
        tokens: The prompt, and then the reply as it grows.
        fixed: How many of the first tokens are our own, and may be kept on disk.
        stop: One more token that ends the reply.
        log_probabilities: If it is a list, it gets that of each token written.
        done: Tells whether the reply was cut off. Cancel it to stop the work.
    """

    tokens: list[int]
    max_length: int
    temperature: float = 0.0
    random: np.random.Generator = field(default_factory=np.random.default_rng)
    fixed: int = 0
    stop: int | None = None
    log_probabilities: list[float] | None = None
    done: Future[bool] = field(default_factory=Future)


class Engine:
    """Runs generations in batches, and keeps what it has read for later prompts."""

    def __init__(self, network: Network, histories: int, prefixes: Prefixes | None = None) -> None:
        """`histories` bounds the requests that run at once, and so the memory."""
        self.context = network.shape.context
        self._network, self._prefixes = network, prefixes
        self._unsaved: set[Generation] = set()
        self._limit = histories
        self._idle: list[History] = []  # Oldest first.
        self._running: dict[Generation, History] = {}
        self._waiting: list[Generation] = []
        self._changed = threading.Condition()
        self._closed = False
        self._thread = threading.Thread(target=self._work, name="mathvote-model", daemon=True)
        self._thread.start()

    def submit(self, generation: Generation) -> Generation:
        """Queues the generation, and returns it. Wait for its `done`."""
        generation.max_length = min(generation.max_length, self.context)
        with self._changed:
            self._waiting.append(generation)
            self._changed.notify()
        return generation

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._thread.join()

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._closed or self._waiting or self._running)
                if self._closed:
                    return
                waiting = self._waiting.copy()
            try:
                for generation in waiting:
                    if generation.done.done() or self._admit(generation):
                        self._waiting.remove(generation)
                self._step()
            except Exception as error:
                for generation in (*waiting, *self._running):
                    with contextlib.suppress(InvalidStateError):
                        generation.done.set_exception(error)
                self._running.clear()

    def _admit(self, generation: Generation) -> bool:
        """Starts `generation` from the longest part of its prompt that has been read before."""
        if len(self._running) >= self._limit:
            return False
        prompt = generation.tokens[:-1]
        known = {h: shared_length(h.tokens, prompt) for h in (*self._idle, *self._running.values())}
        best = max(known.values(), default=0)
        prefixes = self._prefixes if best < generation.fixed >= _SHORTEST_SAVED else None
        if prefixes and (stored := prefixes.load(prompt[: generation.fixed])):
            known[stored] = best = generation.fixed
            self._idle.append(stored)
        if any(shared_length(other.tokens, prompt) > best + _RELATED for other in self._running):
            return False  # Another request is about to read what this one needs.
        source = max(known, key=known.__getitem__, default=History(self._network.shape))
        self._running[generation] = source.branch(best)
        if prefixes and best < generation.fixed:
            self._unsaved.add(generation)
        while self._idle and len(self._idle) + len(self._running) > self._limit:
            self._forget_one()
        return True

    def _forget_one(self) -> None:
        """Drops the oldest idle history, but spares the last one that has read a prompt's start."""
        starts = Counter(
            tuple(history.tokens[:_RELATED]) for history in (*self._idle, *self._running.values())
        )
        spare = (history for history in self._idle if starts[tuple(history.tokens[:_RELATED])] > 1)
        forgotten = next(spare, self._idle[0])
        self._idle.remove(forgotten)
        self._network.buffers.give_back(forgotten.cache)

    def _step(self) -> None:
        for generation in [g for g in self._running if g.done.done()]:
            self._idle.append(self._running.pop(generation))
        self._unsaved &= self._running.keys()
        feeds = self._plan()
        if not feeds:
            return
        for (generation, feed), logits in zip(
            feeds.items(), self._network.step(list(feeds.values())), strict=True
        ):
            self._advance(generation, feed, logits)
            if generation in self._unsaved and len(feed.history.tokens) >= generation.fixed:
                self._unsaved.remove(generation)
                if self._prefixes:
                    self._prefixes.save(feed.history, generation.fixed)

    def _plan(self) -> dict[Generation, Feed]:
        """Each request that is writing gets a token. The room that is left goes to the oldest."""
        unread = {g: g.tokens[len(history.tokens) :] for g, history in self._running.items()}
        feeds, room = {}, _TOKENS_IN_A_STEP - sum(len(tokens) == 1 for tokens in unread.values())
        for generation, tokens in unread.items():
            history, room = self._running[generation], max(room, 0) + (len(tokens) == 1)
            if len(tokens) <= room:
                most = min(room - len(tokens), generation.max_length - len(generation.tokens) - 1)
                ahead = guess(generation.tokens, generation.fixed, len(unread))[:most]
                feeds[generation] = Feed(history, tokens + ahead, 1 + len(ahead))
                room -= len(tokens) + len(ahead)
            elif room:
                feeds[generation], room = Feed(history, tokens[:room], 0), 0
        return feeds

    def _advance(self, generation: Generation, feed: Feed, logits: Floats) -> None:
        tokens, read = generation.tokens, feed.history.tokens
        for scores in logits:
            tokens.append(_sample(scores, generation))
            if generation.log_probabilities is not None:
                total = np.log(np.exp(scores - scores.max()).sum()) + scores.max()
                generation.log_probabilities.append(float(scores[tokens[-1]] - total))
            ended = tokens[-1] in self._network.shape.end_tokens or tokens[-1] == generation.stop
            if ended or len(tokens) >= generation.max_length:
                del read[len(tokens) - 1 :]
                self._idle.append(self._running.pop(generation))
                with contextlib.suppress(InvalidStateError):
                    generation.done.set_result(not ended)
                return
            if len(read) < len(tokens) or read[len(tokens) - 1] != tokens[-1]:
                del read[len(tokens) - 1 :]
                return


def shared_length(first: list[int], second: list[int]) -> int:
    """How many tokens the two have in common at their start."""
    pairs = enumerate(zip(first, second, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(first), len(second)))


def _sample(scores: Floats, generation: Generation) -> int:
    if generation.temperature == 0:
        return int(scores.argmax())
    weights = np.cumsum(np.exp((scores - scores.max()) / generation.temperature), dtype=np.float64)
    return int(np.searchsorted(weights, generation.random.random() * weights[-1], "right"))
