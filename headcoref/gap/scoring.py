"""GAP's measure (Webster et al. 2018): F1 over pairs of a pronoun and a name."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from headcoref_core.scoring.significance import RESAMPLES, middle_95

from .passages import Answer, Row


def pair_counts(rows: Sequence[Row], answers: Sequence[Answer | None]) -> np.ndarray:
    """[rows, 3]: true positives, false positives, false negatives."""
    counts = np.zeros((len(rows), 3), int)
    for own, row, answer in zip(counts, rows, answers, strict=True):
        if answer is None:
            own[2] = 2  # As in GAP's own scorer, a missing answer is a false negative for both names.
            continue
        for gold, said in zip(row.labels, answer, strict=True):
            own += (gold and said, said and not gold, gold and not said)
    return counts


def _percent(part: float, whole: float) -> float:
    return float(100 * part / whole) if whole else 0.0


def f1(counts: np.ndarray) -> float:
    right, spurious, missed = counts.sum(0)
    return _percent(2 * right, 2 * right + spurious + missed)


def score_answers(rows: Sequence[Row], answers: Sequence[Answer | None]) -> dict[str, Any]:
    """F1 by gender and overall. The bias is feminine over masculine, and None unless both are above 0."""
    counts, genders = pair_counts(rows, answers), np.array([row.passage.gender for row in rows])
    masculine, feminine = f1(counts[genders == "masculine"]), f1(counts[genders == "feminine"])
    right, spurious, missed = counts.sum(0)
    return {
        "masculine": masculine,
        "feminine": feminine,
        "bias": feminine / masculine if masculine and feminine else None,
        "overall": f1(counts),
        "precision": _percent(right, right + spurious),
        "recall": _percent(right, right + missed),
    }


def overall_interval(rows: Sequence[Row], answers: Sequence[Answer | None]) -> list[float]:
    """The 95% bootstrap interval, over rows."""
    counts, random = pair_counts(rows, answers), np.random.default_rng(0)
    return middle_95(np.array([f1(random.choice(counts, len(counts))) for _ in range(RESAMPLES)]))
