"""Turns a request into work for the engine, and its tokens into a reply."""

import asyncio
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np

from mathvote.domain.errors import model_unavailable
from mathvote.domain.protocols import Message
from mathvote.domain.results import Usage
from mathvote.models.backend import Reply, Request, Token
from mathvote.models.embedded.cache import runtime_of
from mathvote.models.embedded.chat import ChatFormat
from mathvote.models.embedded.engine import Engine, Generation, shared_length
from mathvote.models.embedded.network import Network
from mathvote.models.embedded.prefixes import Prefixes

DEFAULT_MAX_TOKENS = 512


class Writer:
    """A loaded model that answers requests."""

    def __init__(self, chat: ChatFormat, engine: Engine) -> None:
        self._chat, self._engine = chat, engine

    @classmethod
    def open(cls, folder: Path, histories: int) -> Self:
        """Loads a converted model, for up to `histories` requests at once."""
        with ThreadPoolExecutor(1) as pool:
            chat = pool.submit(ChatFormat, folder)
            network = Network(folder, runtime_of(folder))
        # The time tells apart two conversions of one hub name, whose weights may have changed.
        model = f"{folder.name} {(folder / '0.onnx').stat().st_mtime_ns}"
        prefixes = Prefixes(folder.with_name("prefixes"), model, network.shape)
        return cls(chat.result(), Engine(network, histories, prefixes))

    def close(self) -> None:
        self._engine.close()

    async def reply(self, request: Request, thinking_tokens: int) -> Reply:
        """The model's reply, after a thought of up to `thinking_tokens`.

        Thinking comes on top of the default limit, or takes up to half of a given one.
        """
        if thinking_tokens and not self._chat.can_think:
            message = "this model cannot think aloud. Leave out thinking_token_budget"
            raise model_unavailable(message, permanent=True)
        thinking = thinking_tokens > 0
        prompt = self._chat.encode(request.messages, thinking=thinking)
        if len(prompt) >= self._engine.context:
            return Reply("", Usage(), "overflow")
        # What the prompt shares with one that has no question holds nothing of the question.
        unasked = (*request.messages[: request.fixed_messages], Message("user", ""))
        fixed = shared_length(prompt[:-1], self._chat.encode(unasked, thinking=thinking))
        seed = None if request.seed is None else (request.seed + request.sample) % 2**64
        generation = Generation(
            prompt.copy(),
            len(prompt) + (request.max_tokens or DEFAULT_MAX_TOKENS + thinking_tokens),
            request.temperature,
            np.random.default_rng(seed),
            fixed=fixed if request.fixed_messages else 0,
        )
        if thinking:
            budget = min(thinking_tokens, (request.max_tokens or 2 * thinking_tokens) // 2)
            generation.tokens = await self._think(generation, budget)
        start = len(generation.tokens)
        generation.log_probabilities = [] if request.wants_probabilities else None
        cut_off = start >= self._engine.context or await self._run(generation)
        written, chances = generation.tokens[start:], generation.log_probabilities
        thought = self._chat.decode(generation.tokens[len(prompt) : start])
        return Reply(
            thought + self._chat.decode(written),
            Usage(1, len(prompt), len(generation.tokens) - len(prompt)),
            "cut_off" if cut_off else "complete",
            tokens=None
            if chances is None
            else tuple(
                Token(self._chat.decode([t]), p) for t, p in zip(written, chances, strict=True)
            ),
        )

    async def _think(self, generation: Generation, budget: int) -> list[int]:
        """The prompt with a thought after it, which is closed for the model if it runs too long."""
        opened = generation.tokens + self._chat.encode_text("<think>\n")
        thought = replace(
            generation,
            tokens=opened,
            max_length=len(opened) + budget,
            stop=self._chat.encode_text("</think>")[-1],
            done=Future(),
        )
        cut_off = await self._run(thought)
        return (opened if cut_off else opened[:-1]) + self._chat.encode_text(
            "\n" * cut_off + "</think>\n"
        )

    async def _run(self, generation: Generation) -> bool:
        try:
            return await asyncio.wrap_future(self._engine.submit(generation).done)
        except Exception as error:
            raise model_unavailable(f"the embedded model failed: {error!r}") from error
