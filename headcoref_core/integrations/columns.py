"""Results as table columns. Their types are stated, since a batch without clusters could not show them."""

from collections.abc import Sequence
from typing import Any

from ..errors import InputError


def result_schema(coref: Any) -> Any:
    """The columns that a `Coref` gives with its default options."""
    import pyarrow as pa

    def records(*fields: tuple[str, Any]) -> Any:
        return pa.list_(pa.struct(fields))

    options, text, score = coref.defaults, pa.string(), ("score", pa.float64())
    span, cluster = [("start", pa.int64()), ("end", pa.int64())], ("cluster", pa.int64())
    kind = [("type", text)] if coref.resolver.config.use_types else []
    columns = [("clusters", records(("name", text), *kind, ("mentions", records(("text", text), *span, score))))]
    if options.dropped:
        columns.append(("dropped", records(*span, ("role", text), cluster, score)))
    if options.speakers:
        columns.append(("quotations", records(*span, cluster, score)))
    if options.rewrite:
        columns += [("rewritten", text), ("edits", records(*span, ("replacement", text)))]
    return pa.schema(columns)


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
