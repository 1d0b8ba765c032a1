"""Data sets as they are published: Parquet, and any other format inside gzip."""

import gzip
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from mathvote.domain.errors import BadInput
from mathvote.system.extras import lack_of
from mathvote.tables.rows import MAX_FILE_BYTES, MAX_ROWS, TOO_LARGE, TOO_MANY_ROWS, Row

_CHUNK, _BATCH = 2**20, 256


def unzip(path: Path, folder: "tempfile.TemporaryDirectory[str]") -> Path:
    """Returns the content as a file in `folder`, named as `path` is without its ending."""
    target = Path(folder.name) / (path.stem if path.suffix.lower() == ".gz" else path.name)
    try:
        with gzip.open(path) as packed, target.open("wb") as file:
            while chunk := packed.read(_CHUNK):
                if file.write(chunk) and file.tell() > MAX_FILE_BYTES:
                    raise BadInput(TOO_LARGE)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise BadInput(f"it is damaged or cut short ({error}). Fetch it again") from None
    return target


class Parquet:
    delimiter = None
    columns = None

    def __init__(self, path: Path) -> None:
        self._path = path
        self.shared: dict[str, str] = {}

    def rows(self) -> Iterator[Row]:
        if lack := lack_of("parquet"):
            raise BadInput(f"Parquet needs {lack}")
        import pyarrow.parquet

        try:
            with pyarrow.parquet.ParquetFile(self._path) as file:
                groups = map(file.metadata.row_group, range(file.num_row_groups))
                if file.metadata.num_rows > MAX_ROWS:
                    raise BadInput(TOO_MANY_ROWS)
                if sum(group.total_byte_size for group in groups) > MAX_FILE_BYTES:
                    raise BadInput(TOO_LARGE)
                records = (
                    each for batch in file.iter_batches(_BATCH) for each in batch.to_pylist()
                )
                yield from (Row(line, record) for line, record in enumerate(records, start=1))
        except (pyarrow.ArrowException, OSError, ValueError) as error:
            raise BadInput(f"it is not readable Parquet ({error}). Fetch it again") from None
