"""The rule that needs no training: choose the name that the pronoun attends to most."""

from collections.abc import Callable, Sequence

import numpy as np

from headcoref_core.errors import InputError

from .answers import by_name
from .passages import Excerpt, Extent, Ranking
from .toolkit import Encoding, Toolkit

# Layer and head, from 1. `headcoref gap-study` finds it the best on GAP's validation file in both settings.
BEST_HEAD = (10, 2)
PAPER_HEAD = (9, 11)
# From [layers, heads, candidates] to [candidates]
Rule = Callable[[np.ndarray], np.ndarray]


def head_scores(encoding: Encoding, candidates: Sequence[Extent]) -> np.ndarray:
    """[layers, heads, candidates]. A subword gets the attention to all its occurrences, and a name their mean."""
    ids, inside = encoding.tokens.ids, encoding.tokens.inside(candidates)
    weights = (ids[:, None] == ids).astype(np.float32) @ (inside / inside.sum(1, keepdims=True).clip(1)).T
    return encoding.attention.float().numpy() @ weights


def one_head(layer: int, head: int) -> Rule:
    def rule(scores: np.ndarray) -> np.ndarray:
        layers, heads = scores.shape[:2]
        if not (1 <= layer <= layers and 1 <= head <= heads):
            raise InputError(f"no head {head} in layer {layer}: the encoder has {layers} layers of {heads} heads")
        return scores[layer - 1, head - 1]

    return rule


VARIANTS: dict[str, Rule] = {
    "attention-mode": lambda scores: np.bincount(scores.argmax(-1).ravel(), minlength=scores.shape[-1]),
    "attention-last-four": lambda scores: scores[-4:].mean((0, 1)),
    "attention-last-layer": lambda scores: scores[-1].mean(0),
}


class AttentionRule:
    """Its scores are shares of the attention that goes to names, so it cannot answer "neither"."""

    def __init__(self, toolkit: Toolkit, rule: Rule) -> None:
        self.toolkit, self.rule = toolkit, rule

    def _rank(self, passage: Excerpt, encoding: Encoding, candidates: list[Extent]) -> Ranking:
        scores = self.rule(head_scores(encoding, candidates)).tolist() if candidates else []
        names = by_name(passage, Ranking(candidates, scores, 0.0), shares=False)
        total = sum(names.scores) or 1.0
        return names._replace(scores=[score / total for score in names.scores])

    def rank(self, passages: Sequence[Excerpt]) -> list[Ranking]:
        candidates = self.toolkit.finder.candidates(passages)
        return list(map(self._rank, passages, self.toolkit.encode(passages), candidates))
