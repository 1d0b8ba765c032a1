"""Turns messages into tokens with the checkpoint's own template, and tokens back into text."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import tokenizers
from jinja2.sandbox import ImmutableSandboxedEnvironment

from mathvote.protocols import Message


class ChatFormat:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        config = json.loads((folder / "tokenizer_config.json").read_bytes())
        separate = folder / "chat_template.jinja"
        source = separate.read_text("utf-8") if separate.exists() else config["chat_template"]
        self._template = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True
        ).from_string(source, {name: config.get(name) or "" for name in ("bos_token", "eos_token")})

    def encode(self, messages: Sequence[Message]) -> list[int]:
        text = self._template.render(
            messages=list(map(asdict, messages)), add_generation_prompt=True
        )
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def decode(self, tokens: list[int]) -> str:
        return str(self._tokenizer.decode(tokens, skip_special_tokens=True))
