"""MUC, B³ and CEAF-φ4, as the CoNLL reference scorer (Pradhan et al. 2014) defines them."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

Clusters = Sequence[Sequence[Hashable]]
METRICS = ("muc", "b_cubed", "ceaf_e", "mentions")
COUNTS_SHAPE = (len(METRICS), 4)


def _best_alignment(rows: np.ndarray, columns: np.ndarray, similarity: np.ndarray) -> float:
    """The largest total similarity of a one-to-one pairing. It is sparse, since a book has thousands of clusters."""
    if not len(rows):
        return 0.0
    # A spare column for each row lets it go unpaired.
    every_row = np.arange(rows.max() + 1)
    places = np.concatenate([rows, every_row]), np.concatenate([columns, columns.max() + 1 + every_row])
    costs = coo_array((np.concatenate([2 - similarity, np.full(len(every_row), 2.0)]), places)).tocsr()
    return float((2 - costs[min_weight_full_bipartite_matching(costs)]).sum())


def count(key: Clusters, response: Clusters) -> np.ndarray:
    """One document's [metric, (precision's numerator and denominator, then recall's)]. Sum these over a corpus."""
    owner = {mention: index for index, cluster in enumerate(key) for mention in cluster}
    shared = Counter((owner[m], index) for index, cluster in enumerate(response) for m in cluster if m in owner)
    rows, columns = np.array(list(shared), int).reshape(-1, 2).T
    overlaps = np.array(list(shared.values()), float)
    key_sizes, response_sizes = (np.array([len(cluster) for cluster in side], float) for side in (key, response))
    in_key, in_response = key_sizes.sum(), response_sizes.sum()

    links, squares = (overlaps - 1).sum(), overlaps**2
    aligned = _best_alignment(rows, columns, 2 * overlaps / (key_sizes[rows] + response_sizes[columns]))
    return np.array(
        [
            [links, in_response - len(response), links, in_key - len(key)],
            [(squares / response_sizes[columns]).sum(), in_response, (squares / key_sizes[rows]).sum(), in_key],
            [aligned, len(response), aligned, len(key)],
            [overlaps.sum(), in_response, overlaps.sum(), in_key],
        ]
    )


def _ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    return numerator / np.where(denominator > 0, denominator, 1)


def _rates(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    precision, recall = 100 * _ratio(counts[..., 0], counts[..., 1]), 100 * _ratio(counts[..., 2], counts[..., 3])
    return precision, recall, _ratio(2 * precision * recall, precision + recall)


def conll_f1(counts: np.ndarray) -> np.ndarray:
    """The mean F1 of the three metrics, from 0 to 100, over any leading axes."""
    return _rates(counts)[2][..., :3].mean(-1)


def summarise(counts: np.ndarray) -> dict[str, Any]:
    scores = {
        metric: {"precision": float(precision), "recall": float(recall), "f1": float(f1)}
        for metric, precision, recall, f1 in zip(METRICS, *_rates(counts), strict=True)
    }
    return {**scores, "conll_f1": float(conll_f1(counts))}
