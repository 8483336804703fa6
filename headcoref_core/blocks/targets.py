"""Turn labelled spans into the pointers' targets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..settings import Settings
from ..text.analysis import Span
from ..text.annotation import Annotation
from ..text.labels import ROLES, TYPES
from ..text.languages import LANGUAGES
from ..text.morphemes import Morpheme
from ..text.pronouns import HeadKind
from .inputs import BlockInput
from .layout import Layout

NO_MENTION = -1
# A corpus that does not label dropped subjects or speakers is no evidence against them.
UNKNOWN = -2


@dataclass(frozen=True)
class Gold:
    clusters: np.ndarray  # [heads], a cluster number, NO_MENTION or UNKNOWN
    lengths: np.ndarray  # [heads], morphemes from the mention's start to its head
    after: np.ndarray  # [heads], morphemes from its head to its end
    traits: np.ndarray  # [heads, (type, role)], columns of the traits, or negative
    reached: int  # mentions that have a candidate exactly at their head
    # Only some uses of a name are labelled, so names are answers, and are not scored themselves.
    is_partial: bool = False


def _head_for(start: int, end: int, head_ends: np.ndarray, text: str) -> int | None:
    """The last candidate in a span, which trims any particle; failing that, the one that the span ends inside."""
    after = int(np.searchsorted(head_ends, end, "right"))
    if after and head_ends[after - 1] > start and not any(map(str.isspace, text[head_ends[after - 1] : end])):
        return after - 1
    if after < len(head_ends) and text[end - 1 : head_ends[after]].isalnum():
        return after
    return None


def _place_at_ends(layout: Layout, mentions: list[tuple[Span, int]], gold: Gold) -> int:
    written = np.flatnonzero([bool(head.string) for head in layout.analysis.heads])
    head_ends, reached = layout.spans[layout.heads[written], 1], 0
    # One mention ends at a head. The longer comes later here, and so wins.
    for (start, end), number in sorted(mentions, key=lambda mention: -mention[0][0]):
        if (found := _head_for(start, end, head_ends, layout.analysis.clean.text)) is not None:
            head, first = written[found], int(np.searchsorted(layout.spans[:, 1], start, "right"))
            gold.clusters[head], gold.lengths[head] = number, max(layout.heads[head] - first, 0)
            reached += int(head_ends[found] == end)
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


def _answer_questions(layout: Layout, labels: Annotation, gold: Gold) -> None:
    text, kinds = layout.analysis.clean, np.array([head.kind for head in layout.analysis.heads])
    predicates, marks = np.flatnonzero(kinds == HeadKind.PREDICATE), np.flatnonzero(kinds == HeadKind.QUOTATION)
    gold.clusters[predicates] = UNKNOWN if labels.dropped is None else NO_MENTION
    gold.clusters[marks] = UNKNOWN if labels.quotations is None else NO_MENTION
    predicate_starts = layout.spans[layout.heads[predicates], 0]
    for dropped in labels.dropped or []:
        first, last = np.searchsorted(predicate_starts, text.clean_span(dropped.start, dropped.end))
        if last > first:
            gold.clusters[predicates[last - 1]] = dropped.cluster
            gold.traits[predicates[last - 1], 1] = len(TYPES) + ROLES.index(dropped.role)
    mark_at = dict(zip(layout.spans[layout.heads[marks], 0].tolist(), marks, strict=True))
    for spoken in labels.quotations or []:
        if (mark := mark_at.get(text.clean_span(spoken.start, spoken.end)[0])) is not None:
            gold.clusters[mark] = spoken.cluster


def find_gold(layout: Layout, labels: Annotation) -> Gold:
    text, count, clusters = layout.analysis.clean, len(layout.heads), labels.clusters or []
    mentions = [(text.clean_span(*span), number) for number, cluster in enumerate(clusters) for span in cluster]
    mentions = [((start, end), number) for (start, end), number in mentions if start < end]
    gold = Gold(np.full(count, NO_MENTION), np.zeros(count, int), np.zeros(count, int), np.full((count, 2), -1), 0)
    rank = LANGUAGES[layout.analysis.language].heads_by_rank
    reached = _place_at_ends(layout, mentions, gold) if rank is None else _place_by_rank(layout, mentions, gold, rank)
    _answer_questions(layout, labels, gold)
    if labels.types:
        types = np.array([TYPES.index(name) if name in TYPES else -1 for name in labels.types])
        gold.traits[:, 0] = np.where(gold.clusters >= 0, types[gold.clusters.clip(min=0)], -1)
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


def _right_links_by_kind(gold: Gold, block: BlockInput, nearest: bool) -> np.ndarray:
    """As `right_links`, where a noun points back to nouns, and the others to any earlier head or to any noun."""
    heads, candidates, own = block.own_heads[:, None], block.candidates, gold.clusters[block.own_heads, None]
    to_noun = block.places[:, -1] == HeadKind.NOUN
    kinds = block.places[-len(heads) :, -1:]
    links = (own == gold.clusters[candidates]) & (own >= 0)
    earlier = links & (candidates < heads) & (to_noun | (kinds != HeadKind.NOUN))
    if nearest:
        earlier &= earlier.cumsum(1) == earlier.sum(1, keepdims=True)
    links = earlier | (links & (candidates > heads) & to_noun & (kinds != HeadKind.NOUN))
    links |= (candidates == heads) & (own >= 0) & ~links.any(1, keepdims=True) & ~_is_unwritten(kinds)
    return np.concatenate([own == NO_MENTION, links], axis=1)


def _is_unwritten(kinds: np.ndarray) -> np.ndarray:
    return (kinds == HeadKind.PREDICATE) | (kinds == HeadKind.QUOTATION)


class BlockTargets(NamedTuple):
    """Masks of the right columns of each output. A head with an empty row is not scored."""

    links: np.ndarray  # [heads, 1 + candidates]
    starts: np.ndarray  # [heads, start offsets]
    ends: np.ndarray  # [heads, end offsets]
    types: np.ndarray  # [heads, types + roles]
    roles: np.ndarray  # [heads, types + roles]
    # [1 + candidates]: false for those whose entity the corpus does not tell.
    known: np.ndarray


def block_targets(block: BlockInput, gold: Gold | None, config: Settings, nearest: bool = False) -> BlockTargets:
    heads, columns = block.own_heads, np.arange(len(TYPES) + len(ROLES))
    if gold is None:
        shapes = [(len(heads), 1 + len(block.candidates)), block.start_mask.shape, block.end_mask.shape]
        masks = [np.zeros(shape, bool) for shape in [*shapes, *[(len(heads), len(columns))] * 2]]
        return BlockTargets(*masks, np.ones(1 + len(block.candidates), bool))  # type: ignore[call-arg]
    is_mention = gold.clusters[heads, None] >= 0
    if config.use_discourse:
        links = _right_links_by_kind(gold, block, nearest)
        is_mention &= ~_is_unwritten(block.places[-len(heads) :, -1:])
    else:
        links = right_links(gold.clusters, heads, block.candidates, nearest)
    if gold.is_partial:
        links &= block.places[-len(heads) :, -1:] != HeadKind.NOUN if config.use_discourse else False
        is_mention[:] = False
    starts, ends = (
        (lengths[heads, None] == np.arange(mask.shape[1])) & mask & is_mention
        for lengths, mask in (
            (gold.lengths - config.start_offsets.start, block.start_mask),
            (gold.after, block.end_mask),
        )
    )
    types, roles = (gold.traits[heads, side, None] == columns for side in (0, 1))
    return BlockTargets(links, starts, ends, types, roles, np.append(True, gold.clusters[block.candidates] != UNKNOWN))
