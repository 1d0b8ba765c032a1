"""Reads the text that a command is given, and says so where its encoding was guessed."""

import click

from mathvote.cli.terminal import printable
from mathvote.domain.errors import BadInput

_LONGEST_INPUT = 2**20


def read_text(name: str) -> str:
    """The content of a file, or of standard input for "-"."""
    from mathvote.system.encodings import encoding_of

    shown = "standard input" if name == "-" else name
    try:
        with click.open_file(name, "rb") as file:
            content: bytes = file.read(_LONGEST_INPUT + 1)
        if len(content) > _LONGEST_INPUT:
            raise BadInput(f"{shown} is far too long: it has over {_LONGEST_INPUT:,} bytes")
        encoding = encoding_of(content)
        text = content.decode(encoding)
    except OSError as error:
        raise BadInput(f"cannot read {shown}: {error.strerror}") from None
    except UnicodeError:
        raise BadInput(f"{shown} is not UTF-8 text. Save it as UTF-8") from None
    mention_encoding(shown, encoding, "save it as UTF-8")
    return text.replace("\r\n", "\n")


def mention_encoding(name: str, encoding: str, cure: str) -> None:
    """Says on standard error which encoding was guessed, unless it is certain."""
    from mathvote.system.encodings import CERTAIN

    if encoding not in CERTAIN:
        message = f"mathvote: reading {name} as {encoding}. If that is wrong, {cure}"
        click.echo(printable(message), err=True)
