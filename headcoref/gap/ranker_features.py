"""The mention ranker's input (Suresh 2019, section 4.1.2, after Clark and Manning 2016)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from headcoref_core.blocks.features import BUCKETS

from .passages import Excerpt, Extent
from .system import buckets

VECTORS_A_MENTION = 11
MEASURES = 3 * (BUCKETS + 1) + 3


def _words(document: Any, span: Extent) -> Any:
    return document.char_span(*span, alignment_mode="expand")


def word_weights(document: Any, spans: Sequence[Extent]) -> np.ndarray:
    """[spans, vectors, words]: the words that each of a mention's vectors is the mean of."""
    weights = np.zeros((len(spans), VECTORS_A_MENTION, len(document)), np.float32)
    for own, span in zip(weights, spans, strict=True):
        words = _words(document, span)
        start, end, head, sentence = words.start, words.end, words.root, words.root.sent
        singles = (start, end - 1, start - 2, start - 1, end, end + 1, head.i, head.head.i)
        stretches = [
            *((at, at + 1) for at in singles),
            (end, end + 5),
            (start - 5, start),
            (sentence.start, sentence.end),
        ]
        for vector, (first, last) in zip(own, stretches, strict=True):
            vector[max(first, 0) : max(last, 0)] = 1
    return weights / weights.sum(-1, keepdims=True).clip(1)


def measures(passage: Excerpt, document: Any, candidates: Sequence[Extent]) -> np.ndarray:
    """[candidates, MEASURES]: distances and length, each as a number and as a bucket, and three flags."""
    pronoun, rows = _words(document, passage.pronoun).start, []
    entities = [Extent(entity.start_char, entity.end_char) for entity in document.ents]
    for span in candidates:
        words = _words(document, span)
        sizes = np.array(
            [max(words.start - pronoun, pronoun - words.end + 1), span.gap_to(passage.pronoun) // 5, len(words)]
        )
        nested = any(other != span and other.start <= span.start and span.end <= other.end for other in entities)
        flags = (nested, span > passage.pronoun, bool(passage.names))
        rows.append(np.r_[np.log1p(sizes.clip(0)), np.eye(BUCKETS)[buckets(sizes)].ravel(), flags])
    return np.array(rows, np.float32).reshape(-1, MEASURES)
