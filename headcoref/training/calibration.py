"""Fit each scheme's calibration to how often its links are right on dev."""

from collections.abc import Iterable

import numpy as np
from scipy.optimize import minimize

from headcoref_core.blocks.layout import Layout
from headcoref_core.calibration import Calibration, log_odds
from headcoref_core.clusters.decoding import Pointers, find_clusters, source_spans
from headcoref_core.corpora import Document
from headcoref_core.scoring.links import judge_links

_FEWEST_LINKS = 100
# Below any threshold that training chooses, so that the line also fits the weakest links.
_LOWEST_PROBABILITY = 0.1


def judged_links(documents: Iterable[tuple[Document, Layout, Pointers]]) -> list[tuple[float, bool, bool]]:
    """Each link's probability, whether words alone made it, and whether it is right."""
    links = []
    for document, layout, pointers in documents:
        clusters = find_clusters(layout, pointers, _LOWEST_PROBABILITY, singletons=False)
        later = (mention for cluster in clusters for mention in cluster[1:])
        verdicts = judge_links(document, source_spans(layout, clusters))
        links += [(mention.score, mention.joined, right) for mention, right in zip(later, verdicts, strict=True)]
    return links


def fit_calibration(links: list[tuple[float, bool, bool]]) -> Calibration | None:
    """None where there are too few links, or too few wrong or right ones, to tell anything."""
    probabilities, joined, right = np.array(links, float).reshape(-1, 3).T
    odds, outcomes = log_odds(probabilities[joined == 0]), right[joined == 0]
    if len(outcomes) < _FEWEST_LINKS or not 0.02 < outcomes.mean() < 0.98:
        return None

    def loss(line: np.ndarray) -> float:
        return np.logaddexp(0, (1 - 2 * outcomes) * (line[0] * odds + line[1])).mean()

    slope, bias = minimize(loss, [1.0, 0.0], bounds=[(0.05, 5), (-10, 10)]).x
    share_of_joins = (right[joined == 1].sum() + 1) / (joined.sum() + 2)
    return Calibration(*(round(float(value), 4) for value in (slope, bias, share_of_joins)))
