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


def score_lists(
    keys: Sequence[Any], responses: Sequence[Any], texts: Sequence[str] | None, singletons: bool
) -> dict[str, Any]:
    if texts is not None and (isinstance(texts, str) or len(texts) != len(keys)):
        raise InputError(f"texts must be a list with one text for each of the {len(keys)} documents")
    counts = np.zeros(COUNTS_SHAPE)
    for number, sides in enumerate(zip(keys, responses, strict=True)):
        key, response = map(as_spans, sides)
        text = None if texts is None else texts[number]
        for span in (span for cluster in key + response for span in cluster):
            if len(span) != 2 or not 0 <= span[0] <= span[1] or (text is not None and span[1] > len(text)):
                raise InputError(f"document {number}: {list(span)} is not a [start, end] inside the text")
        counts += count_by_head(key, response, (lambda span: span[1]) if text is None else last_word(text), singletons)
    return summarise(counts)
