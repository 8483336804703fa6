"""From the pointers' probabilities to clusters of mentions."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .configuration_headcoref import HeadCorefConfig
from .inputs import BlockScores
from .layout import Layout

_NEGLIGIBLE = np.log(1e-3)


class Mention(NamedTuple):
    """The morphemes from `first` to `last`, which is the head."""

    first: int
    last: int
    score: float


@dataclass(frozen=True)
class Pointers:
    """The little that decoding needs of a document's scores."""

    starts: np.ndarray  # [heads], as morphemes
    is_mention: np.ndarray  # [heads], probabilities
    antecedents: dict[int, list[tuple[int, float]]]  # for a head, in order: its likely antecedents


def gather_pointers(layout: Layout, scores: Iterable[BlockScores], config: HeadCorefConfig) -> Pointers:
    starts, is_mention = layout.heads.copy(), np.zeros(len(layout.heads))
    antecedents: dict[int, list[tuple[int, float]]] = {}
    for block, score in zip(layout.blocks, scores, strict=True):
        starts[block.heads] -= (score.starts.argmax(1) + config.start_offsets.start).clip(min=0)
        is_mention[block.heads] = 1 - np.exp(score.links[:, 0])
        rows, columns = np.nonzero(score.links[:, 1:] > _NEGLIGIBLE)
        heads, earlier = rows + block.heads.start, block.candidates[columns]
        chances = np.exp(score.links[rows, columns + 1])
        for head, antecedent, chance in zip(heads.tolist(), earlier.tolist(), chances.tolist(), strict=True):
            if antecedent < head:
                antecedents.setdefault(head, []).append((antecedent, chance))
    if not config.use_start_pointer:
        lengths = [len(head.string) for head in layout.analysis.heads]
        places = layout.spans[:, 0].tolist()
        starts[:] = [
            min(bisect_left(places, layout.spans[head, 1] - length), head)
            for head, length in zip(layout.heads, lengths, strict=True)
        ]
    return Pointers(starts, is_mention, antecedents)


def find_clusters(layout: Layout, pointers: Pointers, threshold: float, singletons: bool) -> list[list[Mention]]:
    """Join each head to the cluster that holds most of its probability, if that reaches the threshold.

    Training rewards the summed probability of all right antecedents, so a cluster's sum is the calibrated quantity.
    """
    founder_of: dict[int, int] = {}
    clusters: dict[int, dict[int, float]] = {}
    for head, antecedents in pointers.antecedents.items():
        sums: dict[int, float] = {}
        for antecedent, chance in antecedents:
            founder = founder_of.get(antecedent, antecedent)
            sums[founder] = sums.get(founder, 0.0) + chance
        founder = max(sums, key=sums.__getitem__)
        if sums[founder] >= threshold:
            founder_of[head] = founder
            clusters.setdefault(founder, {founder: max(pointers.is_mention[founder], sums[founder])})[head] = sums[
                founder
            ]
    if singletons:
        for head in np.flatnonzero(pointers.is_mention >= max(threshold, 0.5)).tolist():
            if head not in founder_of:
                clusters.setdefault(head, {head: pointers.is_mention[head]})
    return [
        [
            Mention(int(pointers.starts[head]), int(layout.heads[head]), min(float(score), 1.0))
            for head, score in clusters[founder].items()
        ]
        for founder in sorted(clusters)
    ]
