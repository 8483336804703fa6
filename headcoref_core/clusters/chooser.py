"""The learned choice among a few entities: one hidden layer that corrects the pointer's own log-probabilities."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import exp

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

    @cached_property
    def _folded(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The same network in three steps, since each step costs more than its arithmetic.

        max(x + bias, 0) is max(x, -bias) and a constant, which the softmax cancels. One more unit, with no floor,
        carries the pointer's own score.
        """
        hidden = np.column_stack([self.hidden, np.arange(len(self.hidden)) == 0])
        return hidden, np.append(-self.bias, np.float32("-inf"))[None], np.append(self.output, np.float32(1))

    def __call__(self, head: int, options: Sequence[int], features: np.ndarray, /) -> np.ndarray:
        hidden, floors, output = self._folded
        scores = np.maximum(features.dot(hidden), floors).dot(output).tolist()
        best = max(scores)
        total = sum(weights := [exp(score - best) for score in scores])
        return np.array([weight / total for weight in weights])

    def stored(self, stage: str, features: Sequence[str]) -> dict[str, str]:
        """A line for each feature, by its name, so that a later release can add features."""
        rows = zip([*features, _BIAS, _OUTPUT], [*self.hidden, self.bias, self.output], strict=True)
        return {f"{stage}: {name}": " ".join(f"{weight:.3g}" for weight in row) for name, row in rows}


def stored_chooser(members: Sequence[Mapping[str, str]], stage: str, features: Sequence[str]) -> Chooser:
    """The mean of an ensemble's members. With none, the pointer decides alone."""
    tables: list[np.ndarray] = [np.zeros((len(features) + 2, 0), np.float32)]
    for member in members:
        rows = [member.get(f"{stage}: {name}", "").split() for name in (*features, _BIAS, _OUTPUT)]
        tables.append(np.array([row or ["0"] * len(rows[-1]) for row in rows], np.float32))
    table = np.concatenate(tables, axis=1)
    return Chooser(table[:-2], table[-2], table[-1] / max(len(members), 1))
