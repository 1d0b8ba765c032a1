"""Reads the text that a command is given, and tells the user what was guessed about a file."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from mathvote.cli.terminal import printable
from mathvote.domain.errors import BadInput

if TYPE_CHECKING:
    from mathvote.tables.files import TableFile

_LONGEST_INPUT = 2**20


def read_text(name: str, *, limit: int = _LONGEST_INPUT) -> str:
    """The content of a file, or of standard input for "-", of up to `limit` bytes."""
    from mathvote.system.encodings import encoding_of

    shown = "standard input" if name == "-" else name
    try:
        with click.open_file(name, "rb") as file:
            content: bytes = file.read(limit + 1)
        if len(content) > limit:
            raise BadInput(f"{shown} is far too long: it has over {limit:,} bytes")
        encoding = encoding_of(content)
        text = content.decode(encoding)
    except OSError as error:
        raise BadInput(f"cannot read {shown}: {error.strerror}") from None
    except UnicodeError:
        raise BadInput(f"{shown} is not UTF-8 text. Save it as UTF-8") from None
    mention_encoding(shown, encoding, "save it as UTF-8")
    return text.replace("\r\n", "\n")


def mention(message: str) -> None:
    """Prints a remark on standard error."""
    click.echo(printable(f"mathvote: {message}"), err=True)


def mention_encoding(name: str, encoding: str, cure: str) -> None:
    """Says which encoding was guessed, unless it is certain."""
    from mathvote.system.encodings import CERTAIN

    if encoding not in CERTAIN:
        mention(f"reading {name} as {encoding}. If that is wrong, {cure}")


def mention_file(source: "TableFile", out: Path | None) -> None:
    """Prints a file's warnings, and what a copy at `out` would lose. Refuses an unusable `out`."""
    from mathvote.worksheets.copying import check_copy

    for warning in source.warnings():
        mention(f"{source.path}: {warning}")
    if out and (lost := check_copy([source], out)):
        mention(f"{out} cannot keep all of {source.path}: not {', nor '.join(lost)}")
