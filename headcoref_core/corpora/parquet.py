"""The rows of a Parquet file, as JSON values."""

from collections.abc import Iterator
from typing import Any

from ..errors import InputError
from .extras import library
from .files import Source
from .records import as_json

_ROWS_AT_ONCE = 32


def rows(source: Source) -> Iterator[tuple[Any, str] | InputError]:
    """Each row with its place."""
    pyarrow, parquet = (library(name, source.name) for name in ("pyarrow", "pyarrow.parquet"))
    number = 0
    try:
        with parquet.ParquetFile(source.seekable(), buffer_size=1 << 20, pre_buffer=False) as file:
            for batch in file.iter_batches(_ROWS_AT_ONCE, use_threads=False):
                source.report_share((number + len(batch)) / file.metadata.num_rows)
                for at in range(len(batch)):
                    number += 1
                    try:
                        yield as_json(batch.slice(at, 1).to_pylist()[0]), f"{source.name}, row {number}"
                    except (ValueError, OverflowError) as error:
                        yield InputError(f"{source.name}, row {number}: {error}")
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{source.name}, row {number + 1}: damaged Parquet data ({str(error).strip()})") from None
