"""Measure each attention head as a resolver (Suresh 2019, section 5)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .answers import answer_for, choice
from .attention import head_scores
from .passages import Answer, Ranking, Row, Setting
from .scoring import f1, pair_counts
from .toolkit import Toolkit

# The fewest words between the pronoun and its antecedent, for each band of distance.
DISTANCE_BANDS = (0, 3, 6, 10, 15, 25)


@dataclass
class HeadStudy:
    """Heads are pairs of a layer and a head, from 1."""

    answers: dict[tuple[int, int], list[Answer]]
    f1: dict[tuple[int, int], float]

    @classmethod
    def of(cls, rows: Sequence[Row], setting: Setting, toolkit: Toolkit) -> "HeadStudy":
        passages, answers = [row.passage.as_in(setting) for row in rows], dict[tuple[int, int], list[Answer]]()
        for row, encoding, names in zip(
            rows, toolkit.encode(passages), toolkit.finder.candidates(passages), strict=True
        ):
            options = {name: answer_for(row.passage, name, setting) for name in [None, *names]}
            scores = head_scores(encoding, names)
            for layer, head in np.ndindex(scores.shape[:2]):
                chosen = choice(Ranking(names, scores[layer, head].tolist(), 0.0))
                answers.setdefault((layer + 1, head + 1), []).append(options[chosen])
        return cls(answers, {head: f1(pair_counts(rows, own)) for head, own in answers.items()})

    def best(self, count: int) -> list[tuple[int, int]]:
        return sorted(self.f1, key=self.f1.__getitem__, reverse=True)[:count]

    def agreement(self, heads: Sequence[tuple[int, int]]) -> np.ndarray:
        """[heads, heads]: the percentage of rows that two heads answer alike."""
        answers = np.array([self.answers[head] for head in heads])
        return 100 * (answers[:, None] == answers).all(-1).mean(-1)


def is_right(rows: Sequence[Row], answers: Sequence[Answer]) -> np.ndarray:
    return np.array([row.gold == answer for row, answer in zip(rows, answers, strict=True)])


def distance_bands(rows: Sequence[Row]) -> np.ndarray:
    """Each row's band, or -1 where neither name is the antecedent."""

    def words_between(row: Row) -> int:
        if row.antecedent is None:
            return -1
        earlier, later = sorted((row.antecedent, row.passage.pronoun))
        return sum(any(map(str.isalnum, word)) for word in row.passage.text[earlier.end : later.start].split())

    return np.searchsorted(DISTANCE_BANDS, list(map(words_between, rows)), "right") - 1


def accuracy_by_band(rows: Sequence[Row], answers: Sequence[Answer]) -> dict[int, float]:
    bands, right = distance_bands(rows), is_right(rows, answers)
    return {band: 100 * float(right[bands == band].mean()) for band in sorted(set(bands.tolist()) - {-1})}
