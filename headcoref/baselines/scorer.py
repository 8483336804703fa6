"""Give a span ranker's answers in the pointer model's terms, so that both share the decoding and the pipeline."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from torch import Tensor

from headcoref_core.blocks.inputs import BlockScores, block_input
from headcoref_core.blocks.layout import Layout
from headcoref_core.blocks.subwords import SubwordCutter
from headcoref_core.clusters.decoding import Pointers
from headcoref_core.runtime.scorer import Scorer

from ..network.torch_backend import running, weights_fingerprint
from .inputs import NO_HEAD, SpanBatch

_NEGLIGIBLE = 1e-3


class RankedSpans(NamedTuple):
    """One document's output."""

    mention_scores: Tensor  # [starts, widths], log-odds
    starts: Tensor  # [spans]
    ends: Tensor  # [spans]
    earlier: Tensor  # [spans, candidates], as spans
    links: Tensor  # [spans, 1 + candidates], log-probabilities


def _as_pointers(ranking: RankedSpans, head_at: np.ndarray, layout: Layout) -> Pointers:
    """Of the spans that end at one noun, the likeliest mention stands for it. Those that end at no noun are dropped."""
    chances = ranking.mention_scores[ranking.starts, ranking.ends - ranking.starts].sigmoid().cpu().numpy()
    lengths, earlier = (ranking.ends - ranking.starts).tolist(), ranking.earlier.cpu().numpy()
    heads, links = head_at[ranking.ends.cpu().numpy()], ranking.links[:, 1:].exp().cpu().numpy()
    chances = np.maximum(chances, links.sum(1))
    best = {int(heads[span]): span for span in chances.argsort(kind="stable").tolist() if heads[span] != NO_HEAD}
    antecedents: dict[int, list[tuple[int, float]]] = {}
    pointers = Pointers(layout.heads.copy(), np.zeros(len(layout.heads)), antecedents)
    for head, span in sorted(best.items()):
        pointers.starts[head] -= lengths[span]
        pointers.is_mention[head] = chances[span]
        others = heads[earlier[span]]
        if (likely := (links[span] > _NEGLIGIBLE) & (others != NO_HEAD) & (others < head)).any():
            antecedents[head] = list(zip(others[likely].tolist(), links[span, likely].tolist(), strict=True))
    return pointers


class SpanRankerScorer(Scorer):
    def __init__(self, model: Any, tokenizer: Any, threads: int | None) -> None:
        self.model, self.config, self.threads = model, model.config, threads
        self.cutter = SubwordCutter(tokenizer, model.config)

    def fingerprint(self) -> str:
        return weights_fingerprint(self.model)

    def score(self, layouts: Iterable[Layout], scheme: str | None) -> Iterator[BlockScores]:
        raise ValueError("A span ranker cannot be part of an ensemble.")

    def _point(self, layout: Layout, scheme: int) -> Pointers:
        if not layout.blocks:
            return Pointers(layout.heads, np.zeros(0), {})
        blocks = [block_input(layout, block, self.cutter, self.config, scheme) for block in layout.blocks]
        with running(self.model, self.threads):
            batch = SpanBatch.of([blocks], self.model.device)
            return _as_pointers(self.model(batch)[0], batch.documents[0].heads.cpu().numpy(), layout)

    def point(self, layouts: Iterable[Layout], scheme: str | None) -> Iterator[Pointers]:
        return (self._point(layout, self.config.scheme_index(scheme)) for layout in layouts)
