"""Turn the network's probabilities, which are too sure of themselves, into how often such links are right."""

from typing import NamedTuple

import numpy as np

_LIMIT = 1e-4


def log_odds(probability: np.ndarray | float) -> np.ndarray:
    clipped = np.clip(probability, _LIMIT, 1 - _LIMIT)
    return np.log(clipped / (1 - clipped))


class Calibration(NamedTuple):
    """A straight line in log-odds (Platt scaling), and how often clusters joined by their words belong together."""

    slope: float
    bias: float
    joined: float

    def scores(self, probabilities: np.ndarray) -> np.ndarray:
        return 1 / (1 + np.exp(-(self.slope * log_odds(probabilities) + self.bias)))

    def probability(self, score: float) -> float:
        """The lowest probability that gets this score. It is infinite for a score that none gets."""
        lowest, highest = self.scores(np.array([0.0, 1.0]))
        if not lowest < score <= highest:
            return 0.0 if score <= lowest else np.inf
        return float(1 / (1 + np.exp(-(log_odds(score) - self.bias) / self.slope)))
