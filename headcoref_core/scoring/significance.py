"""How sure a score is. Documents are the unit that is resampled. Counts are [documents, metrics, 4]."""

from typing import Any

import numpy as np

from .metrics import conll_f1

RESAMPLES = 2000


def _is_defined(counts: np.ndarray) -> np.ndarray:
    """For each metric, whether the key or the response has anything for it to count."""
    return counts[..., 1] + counts[..., 3] > 0


def resampled_f1(counts: np.ndarray, seed: int = 0) -> np.ndarray:
    """NaN for a sample of only documents without links: it has no score, which is not a score of 0."""
    # The seed is fixed, so that two systems meet the same samples and a report can be repeated.
    random, size = np.random.default_rng(seed), len(counts)
    draws = (np.bincount(random.integers(size, size=size), minlength=size) for _ in range(RESAMPLES))
    totals = np.array([np.tensordot(draw, counts, 1) for draw in draws])
    return np.where((_is_defined(totals) == _is_defined(counts.sum(0))).all(-1), conll_f1(totals), np.nan)


def middle_95(values: np.ndarray) -> list[float]:
    return np.nanpercentile(values, [2.5, 97.5]).tolist()


def interval(counts: np.ndarray) -> list[float] | None:
    """The 95% bootstrap interval of the CoNLL F1. One document gives none."""
    return middle_95(resampled_f1(counts)) if len(counts) > 1 else None


def compare(first: np.ndarray, second: np.ndarray) -> dict[str, Any]:
    """The first system's lead, its interval, and a two-sided p-value from swapping the systems' answers at random."""
    lead = float(conll_f1(first.sum(0)) - conll_f1(second.sum(0)))
    random, change = np.random.default_rng(0), second - first
    as_large = 0
    for _ in range(RESAMPLES):
        swapped = np.tensordot(random.integers(2, size=len(first)), change, 1)
        as_large += bool(abs(conll_f1(first.sum(0) + swapped) - conll_f1(second.sum(0) - swapped)) >= abs(lead) - 1e-9)
    return {
        "conll_f1": float(conll_f1(second.sum(0))),
        "difference": lead,
        "difference_interval": middle_95(resampled_f1(first) - resampled_f1(second)) if len(first) > 1 else None,
        "p_value": (as_large + 1) / (RESAMPLES + 1),
    }
