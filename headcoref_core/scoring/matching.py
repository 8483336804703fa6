"""Decide which mentions of a key and a response are the same."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..corpora.document import Document, find_words
from ..text.analysis import Span
from .metrics import count

SpanClusters = Sequence[Sequence[Span]]
Match = Literal["head", "exact"]
# Clusters in which equal keys are the same mention. The value is its span.
Matched = list[dict[Hashable, Span]]


def _last_of(units: list[Span]) -> Callable[[Span], int]:
    starts = [start for start, _ in units]
    return lambda span: bisect_right(starts, span[1] - 1) - 1


def last_word(text: str) -> Callable[[Span], int]:
    """A function that gives the number of the word that holds a span's last character."""
    return _last_of(find_words(text))


def _kept(clusters: SpanClusters, singletons: bool) -> SpanClusters:
    return [cluster for cluster in clusters if len(cluster) > (0 if singletons else 1)]


def by_head(clusters: SpanClusters, head_of: Callable[[Span], Hashable], singletons: bool = False) -> Matched:
    """Each cluster as its mentions' heads. Where several mentions share a head, the longest stands for it."""
    kept = _kept(clusters, singletons)
    mentions = sorted((span[0] - span[1], span, index) for index, cluster in enumerate(kept) for span in cluster)
    taken = set()
    result: Matched = [{} for _ in kept]
    for _, span, index in mentions:
        if (head := head_of(span)) not in taken:
            taken.add(head)
            result[index][head] = span
    return [cluster for cluster in result if len(cluster) > (0 if singletons else 1)]


def count_matched(key: Matched, response: Matched) -> np.ndarray:
    return count(list(map(list, key)), list(map(list, response)))


def count_by_head(
    key: SpanClusters, response: SpanClusters, head_of: Callable[[Span], int], singletons: bool
) -> np.ndarray:
    return count_matched(by_head(key, head_of, singletons), by_head(response, head_of, singletons))


def _by_annotated_head(key: Document, response: Document, singletons: bool) -> tuple[Matched, Matched]:
    """CorefUD's head match. Mentions that share a head pair off: equal ones first, then by greatest overlap."""
    token_of = _last_of([token for sentence in key.tokens or [find_words(key.text)] for token in sentence])
    sides = [_kept(document.clusters or [], singletons) for document in (key, response)]
    groups: dict[int, tuple[list[Span], list[Span]]] = defaultdict(lambda: ([], []))
    for side, (document, clusters) in enumerate(zip((key, response), sides, strict=True)):
        for span in (span for cluster in clusters for span in cluster):
            groups[token_of(document.heads.get(span, span))][side].append(span)

    def tokens(span: Span) -> set[int]:
        return set(range(token_of((span[0], span[0] + 1)), token_of(span) + 1))

    partner: dict[Span, Span] = {}
    for wanted, found in groups.values():
        if wanted and found:
            gains = [
                [len(a & b) / len(a) + len(wanted) * (a == b) for b in map(tokens, found)] for a in map(tokens, wanted)
            ]
            partner |= {found[b]: wanted[a] for a, b in zip(*linear_sum_assignment(gains, maximize=True), strict=True)}
    return (
        [{span: span for span in cluster} for cluster in sides[0]],
        [{partner.get(span, ("unmatched", span)): span for span in cluster} for cluster in sides[1]],
    )


def match_mentions(
    key: Document, response: Document, match: Match = "head", singletons: bool = False
) -> tuple[Matched, Matched]:
    """Both documents' offsets must be in the key's text."""
    if match == "head" and (key.heads or response.heads):
        return _by_annotated_head(key, response, singletons)
    head_of = last_word(key.text) if match == "head" else lambda span: span
    return by_head(key.clusters or [], head_of, singletons), by_head(response.clusters or [], head_of, singletons)


def match_response(key: Document, clusters: SpanClusters, match: Match = "head") -> tuple[Matched, Matched]:
    """For a system's own clusters, which have no annotated heads."""
    return match_mentions(key, replace(key, clusters=list(map(list, clusters)), heads={}), match)


def count_response(key: Document, clusters: SpanClusters, match: Match = "head") -> np.ndarray:
    return count_matched(*match_response(key, clusters, match))


def last_unit(document: Document) -> Callable[[Span], int]:
    """As `last_word`, but by the corpus's tokens where it marks heads, since Japanese has no spaces."""
    tokens = [token for sentence in document.tokens or [] for token in sentence]
    return _last_of(tokens) if document.heads and tokens else last_word(document.text)
