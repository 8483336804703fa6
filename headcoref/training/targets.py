"""Turn labelled spans into the pointers' targets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from headcoref_core.blocks.layout import Layout
from headcoref_core.text.analysis import Span
from headcoref_core.text.languages import LANGUAGES
from headcoref_core.text.morphemes import Morpheme

NO_MENTION = -1


@dataclass(frozen=True)
class Gold:
    clusters: np.ndarray  # [heads], a cluster number or NO_MENTION
    lengths: np.ndarray  # [heads], morphemes from the mention's start to its head
    after: np.ndarray  # [heads], morphemes from its head to its end
    reached: int  # mentions that have a candidate exactly at their head


def _head_for(start: int, end: int, head_ends: np.ndarray, text: str) -> int | None:
    """The last candidate in a span, which trims any particle; failing that, the one that the span ends inside."""
    after = int(np.searchsorted(head_ends, end, "right"))
    if after and head_ends[after - 1] > start and not any(map(str.isspace, text[head_ends[after - 1] : end])):
        return after - 1
    if after < len(head_ends) and text[end - 1 : head_ends[after]].isalnum():
        return after
    return None


def _place_at_ends(layout: Layout, mentions: list[tuple[Span, int]], gold: Gold) -> int:
    head_ends, reached = layout.spans[layout.heads, 1], 0
    # One mention ends at a head. The longer comes later here, and so wins.
    for (start, end), number in sorted(mentions, key=lambda mention: -mention[0][0]):
        if (head := _head_for(start, end, head_ends, layout.analysis.clean.text)) is not None:
            first = int(np.searchsorted(layout.spans[:, 1], start, "right"))
            gold.clusters[head], gold.lengths[head] = number, max(layout.heads[head] - first, 0)
            reached += int(head_ends[head] == end)
    return reached


def _place_by_rank(
    layout: Layout, mentions: list[tuple[Span, int]], gold: Gold, rank: Callable[[Sequence[Morpheme]], list[int]]
) -> int:
    """Shorter mentions choose their heads first."""
    free = {morpheme: head for head, morpheme in enumerate(layout.heads.tolist())}
    for (start, end), number in sorted(mentions, key=lambda mention: mention[0][1] - mention[0][0]):
        first = int(np.searchsorted(layout.spans[:, 1], start, "right"))
        words = layout.analysis.morphemes[first : np.searchsorted(layout.spans[:, 0], end)]
        if (at := next((at for at in rank(words) if first + at in free), None)) is not None:
            head = free.pop(first + at)
            gold.clusters[head], gold.lengths[head], gold.after[head] = number, at, len(words) - 1 - at
    return len(layout.heads) - len(free)


def find_gold(layout: Layout, clusters: list[list[Span]]) -> Gold:
    text, count = layout.analysis.clean, len(layout.heads)
    mentions = [(text.clean_span(*span), number) for number, cluster in enumerate(clusters) for span in cluster]
    mentions = [((start, end), number) for (start, end), number in mentions if start < end]
    gold = Gold(np.full(count, NO_MENTION), np.zeros(count, int), np.zeros(count, int), 0)
    rank = LANGUAGES[layout.analysis.language].heads_by_rank
    reached = _place_at_ends(layout, mentions, gold) if rank is None else _place_by_rank(layout, mentions, gold, rank)
    return replace(gold, reached=reached)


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
