"""Reads a text file a line at a time."""

from collections.abc import Iterator
from pathlib import Path

from mathvote.domain.errors import BadInput
from mathvote.tables.rows import MAX_ROW_CHARACTERS


def lines(path: Path, encoding: str) -> Iterator[str]:
    """Each line, ending in a plain newline, without a byte order mark."""
    number = 0
    try:
        with path.open(encoding=encoding) as file:
            while line := file.readline(MAX_ROW_CHARACTERS + 1):
                number += 1
                if len(line) > MAX_ROW_CHARACTERS:
                    raise BadInput(f"row {number} is over {MAX_ROW_CHARACTERS:,} characters long")
                yield line.lstrip("\ufeff").rstrip("\x1a")
    except UnicodeError:
        raise BadInput(f"after row {number} it is not {encoding} text. Give --encoding") from None
