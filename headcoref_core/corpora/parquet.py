"""The rows of a Parquet file, as JSON values."""

import base64
import math
import os
from collections.abc import Callable, Iterator
from typing import Any

from ..errors import InputError

MARK = b"PAR1"
_ROWS_AT_ONCE = 32


def _as_json(value: Any) -> Any:
    match value:
        case dict():
            return {key: _as_json(item) for key, item in value.items()}
        case list() | tuple():
            return list(map(_as_json, value))
        case float():
            return value if math.isfinite(value) else None
        case None | str() | int():
            return value
        case bytes():
            return base64.b64encode(value).decode()
    return value.isoformat() if hasattr(value, "isoformat") else str(value)


def rows(path: str, on_read: Callable[[int], object]) -> Iterator[tuple[Any, str] | InputError]:
    """Each row with its place. `on_read` is told of each row's share of the file's bytes."""
    try:
        import pyarrow.parquet
    except ImportError:
        raise InputError(f"{path}: reading Parquet needs the parquet extra. Run: pip install pyarrow") from None
    number = 0
    try:
        with pyarrow.parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            share = os.path.getsize(path) // max(file.metadata.num_rows, 1)
            for batch in file.iter_batches(_ROWS_AT_ONCE, use_threads=False):
                for at in range(len(batch)):
                    number += 1
                    on_read(share)
                    try:
                        yield _as_json(batch.slice(at, 1).to_pylist()[0]), f"{path}, row {number}"
                    except (ValueError, OverflowError) as error:
                        yield InputError(f"{path}, row {number}: {error}")
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{path}, row {number + 1}: damaged Parquet data ({str(error).strip()})") from None
