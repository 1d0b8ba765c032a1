"""CTranslate2: the requests that share their examples go in one batch, after a cached prefix."""

import asyncio
import json
import os
import subprocess
from pathlib import Path

import ctranslate2

from mathvote import Message, Usage
from mathvote.models.backend import Reply, Request
from mathvote.models.embedded.chat import ChatFormat
from mathvote.models.embedded.checkpoint import read_shape
from mathvote.models.embedded.engine import shared_length


def convert(source: Path, target: Path, precision: str) -> None:
    packages = [f"--with={name}" for name in ("ctranslate2", "transformers>=4.56", "torch")]
    command = ["ct2-transformers-converter", f"--model={source}", f"--output_dir={target}"]
    isolated = ["uv", "run", "--quiet", "--no-project", "--isolated", *packages]
    subprocess.run([*isolated, *command, f"--quantization={precision}", "--force"], check=True)


class Peer:
    def __init__(self, source: Path, converted: Path) -> None:
        self._chat, self._ends = ChatFormat(source), list(read_shape(source).end_tokens)
        self._generator = ctranslate2.Generator(
            str(converted), intra_threads=len(os.sched_getaffinity(0))
        )
        vocabulary = json.loads((source / "tokenizer.json").read_bytes())["model"]["vocab"]
        self._words = sorted(vocabulary, key=vocabulary.get)
        self._waiting: dict[tuple[object, ...], list[tuple[Request, asyncio.Future[Reply]]]] = {}
        self._turn = asyncio.Lock()

    async def complete(self, request: Request) -> Reply:
        reply = asyncio.get_running_loop().create_future()
        group = (request.messages[0], request.temperature)
        self._waiting.setdefault(group, []).append((request, reply))
        async with self._turn:
            await asyncio.sleep(0.05)  # For the others of this round to arrive.
            if batch := self._waiting.pop(group, []):
                replies = await asyncio.to_thread(self._generate, [each for each, _ in batch])
                for (_, future), each in zip(batch, replies, strict=True):
                    future.set_result(each)
        done: Reply = await reply
        return done

    async def close(self) -> None:
        pass

    def _generate(self, requests: list[Request]) -> list[Reply]:
        first, most = requests[0], requests[0].max_tokens or 512
        prompts = [self._chat.encode(each.messages) for each in requests]
        without_question = self._chat.encode(
            (*first.messages[: first.fixed_messages], Message("user", ""))
        )
        shared = min(shared_length(without_question, prompt) for prompt in prompts)
        results = self._generator.generate_batch(
            [[self._words[token] for token in prompt[shared:]] for prompt in prompts],
            static_prompt=[self._words[token] for token in prompts[0][:shared]],
            include_prompt_in_result=False,
            max_length=most,
            end_token=self._ends,
            sampling_topk=0 if first.temperature else 1,
            sampling_temperature=first.temperature or 1,
        )
        replies = []
        shortest = min(map(len, prompts))
        for prompt, result in zip(prompts, results, strict=True):
            # In a batch, the result starts where the shortest prompt ends.
            tokens, rest = result.sequences_ids[0], prompt[shortest:]
            tokens = tokens[len(rest) :] if tokens[: len(rest)] == rest else tokens
            ending = "cut_off" if len(result.sequences_ids[0]) >= most else "complete"
            replies.append(
                Reply(self._chat.decode(tokens), Usage(1, len(prompt), len(tokens)), ending)
            )
        return replies
