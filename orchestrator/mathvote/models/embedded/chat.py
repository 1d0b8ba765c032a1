"""Turns messages into tokens with the checkpoint's own template, and tokens back into text."""

import json
import re
import uuid
from collections.abc import Sequence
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
    """A model's chat template and tokenizer. Only the template can write a control token."""

    def __init__(self, folder: Path) -> None:
        self._tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        controls = (each.content for each in self._tokenizer.added_tokens.values())
        starts = (f"{re.escape(c[0])}(?={re.escape(c[1:])})" for c in controls if c.strip()[1:])
        self._control_start = re.compile("|".join(starts) or "(?!)")
        self._cut = uuid.uuid4().hex  # No message holds it.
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
        """The tokens of a prompt.

        A message that spells a control token, such as `<|im_end|>`, is cut after that token's first
        character. The pieces are encoded apart, so the model reads the same characters as text.
        """
        turns = [
            {"role": m.role, "content": self._control_start.sub(rf"\g<0>{self._cut}", m.content)}
            for m in messages
        ]
        text = self._template.render(
            messages=turns, add_generation_prompt=True, enable_thinking=thinking
        )
        return [token for piece in text.split(self._cut) for token in self.encode_text(piece)]

    def encode_text(self, text: str) -> list[int]:
        """The tokens of our own text, in which a control token is one."""
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def decode(self, tokens: list[int]) -> str:
        return str(self._tokenizer.decode(tokens, skip_special_tokens=True))
