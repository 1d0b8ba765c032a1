"""Opens a text file in whichever encoding it was saved."""

import itertools
from collections.abc import Iterator
from pathlib import Path

from mathvote.domain.errors import BadInput
from mathvote.system.encodings import encoding_of
from mathvote.tables.rows import MAX_ROW_CHARACTERS

_SAMPLE_LINES, _SAMPLE_LINE_BYTES = 200, 1_000


def detect_encoding(path: Path) -> str:
    """Goes by the first lines that are not plain ASCII, since the others tell nothing."""
    with path.open("rb") as file:
        pieces = iter(lambda: file.readline(_SAMPLE_LINE_BYTES), b"")
        telling = (piece for piece in pieces if not piece.isascii() or b"\0" in piece)
        sample = b"".join(itertools.islice(telling, _SAMPLE_LINES))
    # In UTF-16 and UTF-32, the sample stops inside its last line ending.
    return encoding_of(sample + bytes(-len(sample) % 4 if b"\0" in sample else 0))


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
