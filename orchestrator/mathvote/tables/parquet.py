"""Reads Parquet. This module needs pyarrow, which is an extra."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.compute
import pyarrow.parquet
from pyarrow import types

from mathvote.domain.errors import BadInput
from mathvote.tables.rows import MAX_FILE_BYTES, MAX_ROWS, TOO_LARGE, TOO_MANY_ROWS, Row

_BATCH, _MEASURED_BATCH = 256, 2**16
# What one value costs in memory, besides its text.
_VALUE_BYTES = 8
# The encodings of text that pyarrow cannot read as a dictionary.
_DELTAS = {"DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"}


class Parquet:
    """A Parquet file as a table. One that expands past the limit is refused on opening."""

    delimiter = None
    columns = None

    def __init__(self, path: Path) -> None:
        self._path = path
        self.shared: dict[str, str] = {}
        with _naming_damage():
            _refuse_if_too_large(path)

    def rows(self) -> Iterator[Row]:
        with _naming_damage(), pyarrow.parquet.ParquetFile(self._path) as file:
            readable = pyarrow.schema(map(_readable_field, file.schema_arrow))
            batches = (each.cast(readable, safe=False) for each in file.iter_batches(_BATCH))
            records = (each for batch in batches for each in batch.to_pylist())
            for line, record in enumerate(records, start=1):
                yield Row(line, _without_nan(record))


@contextmanager
def _naming_damage() -> Iterator[None]:
    try:
        yield
    except BadInput:
        raise
    except OverflowError:
        raise BadInput("it has a date or time out of range. Remove that column") from None
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise BadInput(f"it is not readable Parquet ({error}). Fetch it again") from None


def _refuse_if_too_large(path: Path) -> None:
    """Adds up the size of the values. A few bytes can stand for a long text a million times."""
    metadata = pyarrow.parquet.read_metadata(path)
    if metadata.num_rows > MAX_ROWS:
        raise BadInput(TOO_MANY_ROWS)
    groups = [metadata.row_group(n) for n in range(metadata.num_row_groups)]
    size, texts = 0, {}
    for place in range(metadata.num_columns):
        column, chunks = metadata.schema.column(place), [each.column(place) for each in groups]
        size += sum(each.num_values for each in chunks) * max(column.length, _VALUE_BYTES)
        if column.physical_type == "BYTE_ARRAY":
            texts[column.path] = chunks
    if max(size, sum(group.total_byte_size for group in groups)) > MAX_FILE_BYTES:
        raise BadInput(TOO_LARGE)
    for name, chunks in texts.items():
        for batch in _measurable_batches(path, name, chunks):
            if (size := size + _text_bytes(batch.column(0))) > MAX_FILE_BYTES:
                raise BadInput(TOO_LARGE)


def _measurable_batches(path: Path, name: str, chunks: list[Any]) -> Iterator[Any]:
    """One column of text, read so that a text that is repeated is not copied, or only a little."""
    rows, as_dictionary = _MEASURED_BATCH, [name]
    if any(_DELTAS.intersection(chunk.encodings) for chunk in chunks):
        longest = max(chunk.total_uncompressed_size for chunk in chunks)
        rows, as_dictionary = max(min(MAX_FILE_BYTES // 4 // (longest + 1), _BATCH), 1), []
    with pyarrow.parquet.ParquetFile(path, read_dictionary=as_dictionary) as file:
        # pyarrow cannot join the dictionaries of several row groups in a nested column.
        for group in range(file.num_row_groups):
            yield from file.iter_batches(rows, row_groups=[group], columns=[name])


def _text_bytes(array: Any) -> int:
    """How many bytes the texts of an array take once each is a value of its own."""
    if types.is_dictionary(array.type):
        lengths = pyarrow.compute.binary_length(array.dictionary).take(array.indices)
        return int(pyarrow.compute.sum(lengths).as_py() or 0)
    if types.is_struct(array.type):
        return sum(map(_text_bytes, array.flatten()))
    return _text_bytes(array.values) if types.is_nested(array.type) else int(array.nbytes)


def _readable_field(field: Any) -> Any:
    """The field in a type that Python and a sheet can hold: neither has nanoseconds."""
    kind = field.type
    if types.is_timestamp(kind) and (kind.unit == "ns" or kind.tz):
        kind = pyarrow.string()
    elif types.is_time64(kind):
        kind = pyarrow.time64("us")
    elif types.is_duration(kind) and kind.unit == "ns":
        kind = pyarrow.duration("us")
    elif types.is_struct(kind):
        kind = pyarrow.struct(map(_readable_field, kind))
    elif types.is_map(kind):
        kind = pyarrow.map_(kind.key_field, _readable_field(kind.item_field))
    elif types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind):
        kind = pyarrow.large_list(_readable_field(kind.value_field))
    return field.with_type(kind)


def _without_nan(value: Any) -> Any:
    """pandas writes NaN for a missing number. JSON has neither that nor infinity."""
    match value:
        case float() if not math.isfinite(value):
            return None if math.isnan(value) else str(value)
        case dict():
            return {name: _without_nan(each) for name, each in value.items()}
        case list() | tuple():
            return [_without_nan(each) for each in value]
    return value
