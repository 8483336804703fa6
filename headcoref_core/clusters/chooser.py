"""The learned choice among a few entities: one hidden layer that corrects the pointer's own log-probabilities."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

# The options that are no entity. An entity goes by the number of its first head.
NOBODY, SOMEONE_NEW = -1, -2
# Given a head, its options and their features, the probability of each. The first feature is the pointer's.
Choose = Callable[[int, Sequence[int], np.ndarray], np.ndarray]
_BIAS, _OUTPUT = "(bias)", "(output)"


@dataclass(frozen=True)
class Chooser:
    hidden: np.ndarray  # [features, units]
    bias: np.ndarray  # [units]
    output: np.ndarray  # [units]

    def __call__(self, head: int, options: Sequence[int], features: np.ndarray, /) -> np.ndarray:
        scores = features[:, 0] + np.maximum(features @ self.hidden + self.bias, 0) @ self.output
        weights = np.exp(scores - scores.max())
        return weights / weights.sum()

    def stored(self, stage: str, features: Sequence[str]) -> dict[str, str]:
        """A line for each feature, by its name, so that a later release can add features."""
        rows = zip([*features, _BIAS, _OUTPUT], [*self.hidden, self.bias, self.output], strict=True)
        return {f"{stage}: {name}": " ".join(f"{weight:.3g}" for weight in row) for name, row in rows}


@lru_cache(maxsize=16)
def _parsed(members: tuple[tuple[str, ...], ...], features: int) -> Chooser:
    tables: list[np.ndarray] = [np.zeros((features + 2, 0), np.float32)]
    for rows in members:
        units = len(rows[-1].split())
        tables.append(np.array([row.split() or ["0"] * units for row in rows], np.float32))
    table = np.concatenate(tables, axis=1)
    return Chooser(table[:-2], table[-2], table[-1] / max(len(members), 1))


def stored_chooser(members: Sequence[Mapping[str, str]], stage: str, features: Sequence[str]) -> Chooser:
    """The mean of an ensemble's members. With none, the pointer decides alone."""
    keys = [f"{stage}: {name}" for name in (*features, _BIAS, _OUTPUT)]
    return _parsed(tuple(tuple(member.get(key, "") for key in keys) for member in members), len(features))
