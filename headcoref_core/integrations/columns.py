"""Results as table columns. Their types are stated, since a batch without clusters could not show them."""

from collections.abc import Sequence
from typing import Any

from ..errors import InputError


def result_schema(rewrite: bool) -> Any:
    import pyarrow as pa

    span = [("start", pa.int64()), ("end", pa.int64())]
    mention = pa.struct([("text", pa.string()), *span, ("score", pa.float64())])
    columns = [("clusters", pa.list_(pa.struct([("name", pa.string()), ("mentions", pa.list_(mention))])))]
    edits = pa.list_(pa.struct([*span, ("replacement", pa.string())]))
    return pa.schema(columns + ([("rewritten", pa.string()), ("edits", edits)] if rewrite else []))


def check_columns(present: Sequence[str], column: str, schema: Any) -> None:
    if column not in present:
        raise InputError(f"There is no column {column!r}. Choose one with column=: {', '.join(present)}.")
    for name in set(present) & set(schema.names):
        raise InputError(f"The column {name!r} would be overwritten. Rename or remove it first.")


def result_columns(texts: Sequence[str | None], coref: Any, names: Sequence[str]) -> dict[str, list[Any]]:
    """A missing text gets missing results."""
    found = iter(coref([text for text in texts if text is not None]))
    results = [dict.fromkeys(names) if text is None else next(found) for text in texts]
    return {name: [result[name] for result in results] for name in names}
