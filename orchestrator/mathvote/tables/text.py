"""Opens a text file in whichever encoding it was saved."""

import codecs
from collections.abc import Iterator
from pathlib import Path

import charset_normalizer

from mathvote.domain.errors import BadInput
from mathvote.tables.rows import MAX_ROW_CHARACTERS

_CHUNK = 2**20
# What Windows and Excel save when they do not save UTF-8. Guessing among more goes wrong more.
_LEGACY = ["cp1252", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "gb18030", "cp932", "cp1251"]


def detect_encoding(path: Path) -> str:
    decoder = codecs.getincrementaldecoder("utf-8")()
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK):
            try:
                # UTF-16 can pass for UTF-8, but has a NUL beside each digit, space and line end.
                if decoder.decode(chunk, final=len(chunk) < _CHUNK).count("\0") * 4 < len(chunk):
                    continue
            except UnicodeDecodeError:
                pass
            guesses = charset_normalizer.from_bytes(chunk, cp_isolation=_LEGACY)
            if not guesses:
                raise BadInput(
                    "it is not text in a known encoding. Save it as UTF-8, or give --encoding"
                )
            least = min(guess.chaos for guess in guesses)
            likely = {name for g in guesses if g.chaos == least for name in g.could_be_from_charset}
            return min(likely, key=_LEGACY.index)
    return "utf-8"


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
