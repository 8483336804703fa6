"""Score clusters that come as plain lists, as they do from the `evaluate` library."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..errors import InputError
from ..text.analysis import Span
from .matching import count_by_head, last_word
from .metrics import COUNTS_SHAPE, summarise


def as_spans(clusters: Any) -> list[list[Span]]:
    """From lists of [start, end], or from the pipeline's result or its `clusters`."""
    clusters = clusters["clusters"] if isinstance(clusters, Mapping) else clusters
    return [
        [(m["start"], m["end"]) for m in cluster["mentions"]]
        if isinstance(cluster, Mapping)
        else list(map(tuple, cluster))
        for cluster in clusters
    ]


def with_words(documents: Sequence[Any], texts: Sequence[str] | None) -> list[list[list[tuple[int, ...]]]]:
    """Each document's clusters. With texts, a mention is its start, its end and the number of its last word."""
    if texts is not None and (isinstance(texts, str) or len(texts) != len(documents)):
        raise InputError(f"texts must be a list with one text for each of the {len(documents)} documents")
    found: list[Any] = []
    for number, clusters in enumerate(map(as_spans, documents)):
        text = None if texts is None else texts[number]
        for span in (span for cluster in clusters for span in cluster):
            if len(span) != 2 or not 0 <= span[0] <= span[1] or (text is not None and span[1] > len(text)):
                raise InputError(f"document {number}: {list(span)} is not a [start, end] inside the text")
        if text is not None:
            word_of = last_word(text)
            found.append([[(*span, word_of(span)) for span in cluster] for cluster in clusters])
        else:
            found.append(clusters)
    return found


def score_lists(
    keys: Sequence[Any], responses: Sequence[Any], texts: Sequence[str] | None, singletons: bool
) -> dict[str, Any]:
    """The documents are as `with_words` gives them. A mention stands for its last word, or without texts its end."""
    if texts is not None:
        spans = (
            [[[m[:2] for m in cluster] for cluster in clusters] for clusters in side] for side in (keys, responses)
        )
        keys, responses = (with_words(side, texts) for side in spans)
    if len({len(m) for side in (keys, responses) for clusters in side for cluster in clusters for m in cluster}) > 1:
        raise InputError("texts came with only some of the documents; give them with all, or with none")
    counts = np.zeros(COUNTS_SHAPE)
    for key, response in zip(keys, responses, strict=True):
        counts += count_by_head(as_spans(key), as_spans(response), lambda mention: mention[-1], singletons)
    return summarise(counts)
