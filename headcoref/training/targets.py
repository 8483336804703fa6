"""Turn labelled spans into the pointers' targets."""

from dataclasses import dataclass

import numpy as np

from ..model.analysis import Span
from ..model.layout import Layout

NO_MENTION = -1


@dataclass(frozen=True)
class Gold:
    clusters: np.ndarray  # [heads], a cluster number or NO_MENTION
    lengths: np.ndarray  # [heads], morphemes from the mention's start to its head
    reached: int  # mentions that end exactly at a candidate


def _head_for(start: int, end: int, head_ends: np.ndarray, text: str) -> int | None:
    """The last candidate in a span, which trims any particle; failing that, the one that the span ends inside."""
    after = int(np.searchsorted(head_ends, end, "right"))
    if after and head_ends[after - 1] > start and not any(map(str.isspace, text[head_ends[after - 1] : end])):
        return after - 1
    if after < len(head_ends) and text[end - 1 : head_ends[after]].isalnum():
        return after
    return None


def find_gold(layout: Layout, clusters: list[list[Span]]) -> Gold:
    text = layout.analysis.clean
    head_ends = layout.spans[layout.heads, 1]
    numbers, lengths = np.full(len(head_ends), NO_MENTION), np.zeros(len(head_ends), int)
    mentions = [(text.clean_span(*span), number) for number, cluster in enumerate(clusters) for span in cluster]
    reached = 0
    # One mention ends at a head. The longer comes later here, and so wins.
    for (start, end), number in sorted(mentions, key=lambda mention: -mention[0][0]):
        head = _head_for(start, end, head_ends, text.text) if start < end else None
        if head is not None:
            first = int(np.searchsorted(layout.spans[:, 1], start, "right"))
            numbers[head], lengths[head] = number, max(layout.heads[head] - first, 0)
            reached += int(head_ends[head] == end)
    return Gold(numbers, lengths, reached)


def right_links(clusters: np.ndarray, heads: np.ndarray, candidates: np.ndarray, nearest: bool = False) -> np.ndarray:
    """[heads, 1 + candidates]: true where a head may point.

    That is column 0 for no mention, else its antecedents, else itself.
    """
    own = clusters[heads, None]
    links = (own == clusters[candidates]) & (own != NO_MENTION) & (candidates < heads[:, None])
    if nearest:
        links &= links.cumsum(1) == links.sum(1, keepdims=True)
    links |= (candidates == heads[:, None]) & (own != NO_MENTION) & ~links.any(1, keepdims=True)
    return np.concatenate([own == NO_MENTION, links], axis=1)
