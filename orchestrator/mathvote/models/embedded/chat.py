"""Turns messages into tokens with the checkpoint's own template, and tokens back into text."""

import json
import re
from collections.abc import Sequence
from dataclasses import asdict
from datetime import date
from pathlib import Path

import tokenizers
from jinja2.sandbox import ImmutableSandboxedEnvironment

from mathvote.domain.protocols import Message

# Some templates tell the model the date. A fixed one keeps a prompt the same from day to day.
_DATE = date(2026, 1, 1)
# These tags mark the assistant's words for training, and add nothing to a prompt.
_TRAINING_TAG = re.compile(r"(\{%-?)\s*(end)?generation\s*(-?%\})")


class ChatFormat:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        config = json.loads((folder / "tokenizer_config.json").read_bytes())
        separate = folder / "chat_template.jinja"
        source = separate.read_text("utf-8") if separate.exists() else config["chat_template"]
        names = {name: config.get(name) or "" for name in ("bos_token", "eos_token")}
        names |= {"strftime_now": _DATE.strftime}
        self.can_think = "enable_thinking" in source
        self._template = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True
        ).from_string(_TRAINING_TAG.sub(r"\1 \2with \3", source), names)

    def encode(self, messages: Sequence[Message], *, thinking: bool = False) -> list[int]:
        text = self._template.render(
            messages=list(map(asdict, messages)),
            add_generation_prompt=True,
            enable_thinking=thinking,
        )
        return self.encode_text(text)

    def encode_text(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def decode(self, tokens: list[int]) -> str:
        return str(self._tokenizer.decode(tokens, skip_special_tokens=True))
