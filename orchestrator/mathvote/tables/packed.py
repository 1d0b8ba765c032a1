"""Unpacks a file that was published inside gzip."""

import gzip
import zlib
from pathlib import Path

from mathvote.domain.errors import BadInput
from mathvote.tables.rows import MAX_FILE_BYTES, TOO_LARGE

_CHUNK = 2**20


def unzip(path: Path, folder: Path) -> Path:
    """Returns the content as a file in `folder`, named as `path` is without its ending."""
    target = folder / (path.stem if path.suffix.lower() == ".gz" else path.name)
    try:
        with gzip.open(path) as packed, target.open("wb") as file:
            while chunk := packed.read(_CHUNK):
                if file.write(chunk) and file.tell() > MAX_FILE_BYTES:
                    raise BadInput(TOO_LARGE)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise BadInput(f"it is damaged or cut short ({error}). Fetch it again") from None
    return target
