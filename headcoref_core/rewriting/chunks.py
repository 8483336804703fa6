"""Parts of a text that can be read, or indexed, without the rest."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import TypedDict

from ..text.edits import Edit, apply_edits, edits_inside
from .rewriter import Rewriter


class Chunk(TypedDict):
    start: int
    end: int
    text: str
    entities: list[str]
    edits: list[Edit]  # in the offsets of `source[start:end]`


def cut_chunks(rewriter: Rewriter, spans: Sequence[tuple[int, int]]) -> list[Chunk]:
    clean, edits = rewriter.clean, rewriter.edits()
    names = [rewriter.name_of(cluster) for cluster in range(len(rewriter.clusters))]
    # A mention belongs to the chunks that hold its head, which is its end.
    heads = sorted(
        (clean.source_span(phrase.start, phrase.end)[1] - 1, name.text)
        for name, phrases in zip(names, rewriter.clusters, strict=True)
        for phrase in phrases
        if name is not None
    )
    chunks = []
    for start, end in spans:
        own = edits_inside(edits, start, end)
        first, last = (bisect_left(heads, (at, "")) for at in (start, end))
        chunks.append(
            Chunk(
                start=start,
                end=end,
                text=apply_edits(clean.source, own, start, end),
                entities=list(dict.fromkeys(name for _, name in heads[first:last])),
                edits=[Edit(start=e["start"] - start, end=e["end"] - start, replacement=e["replacement"]) for e in own],
            )
        )
    return chunks
