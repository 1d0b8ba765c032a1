"""Keeps what a model or a program wrote from acting on the terminal."""

import json
import re
import sys
from typing import TYPE_CHECKING, Any

from mathvote.domain.errors import BadInput

if TYPE_CHECKING:
    from rich.console import Console

# Control characters but for tab and newline, and those that reorder text.
_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LONGEST_INPUT = 2**20


def printable(text: str) -> str:
    return _ACTIVE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def console() -> "Console":
    from rich.console import Console

    return Console(
        markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 120
    )


def print_json(value: dict[str, Any]) -> None:
    print(json.dumps(value))


def read_text(name: str) -> str:
    """A file, or standard input for "-"."""
    shown = "standard input" if name == "-" else name
    try:
        with open(0 if name == "-" else name, "rb", closefd=name != "-") as file:
            content = file.read(_LONGEST_INPUT + 1)
        if len(content) > _LONGEST_INPUT:
            raise BadInput(f"{shown} is far too long: it has over {_LONGEST_INPUT:,} bytes")
        text = content.decode(
            "utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
        )
        return text.replace("\r\n", "\n")
    except OSError as error:
        raise BadInput(f"cannot read {shown}: {error.strerror}") from None
    except UnicodeError:
        raise BadInput(f"{shown} is not UTF-8 text. Save it as UTF-8") from None
