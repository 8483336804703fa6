"""What the LangChain and LlamaIndex integrations share."""

from typing import Any

from ..rewriting.chunks import Chunk

# The text's own place in its document is `start` to `end`. `rewritten` is for showing to a reader or a language model.
METADATA = ("start", "end", "rewritten", "headings", "entities", "entity_types")


def chunks_for_search(
    coref: Any, texts: list[str], parts: list[list[str]] | None, options: dict[str, Any]
) -> list[list[Chunk]]:
    """Dropped subjects are written in wherever the model finds them, unless `options` say otherwise."""
    return coref.chunks(texts, parts, **{"dropped": coref.resolver.config.use_dropped, **options})


def metadata_of(chunk: Chunk) -> dict[str, Any]:
    fields: dict[str, Any] = {**chunk, "rewritten": chunk["text"]}
    return {name: fields[name] for name in METADATA}
