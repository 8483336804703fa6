"""Represent, score and prune every span of a document (Lee et al. 2017, sections 4 and 5)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from headcoref_core.blocks.inputs import MASKED

from ..hub.span_ranker_config import SpanRankerConfig


def _bands(values: Tensor, widths: int, fill: float = 0) -> Tensor:
    """[steps, size] to [steps, widths, size]: each step with those that follow it."""
    return functional.pad(values, (0, 0, 0, widths - 1), value=fill).unfold(0, widths, 1).transpose(1, 2)


class SpanScorer(nn.Module):
    """A span is its first state, its last, an attended head, and its width.

    The mention scorer's first layer is linear in those parts, so it is applied to morphemes and not to spans. Only the
    spans that survive pruning are ever built in full.
    """

    def __init__(self, width: int, config: SpanRankerConfig) -> None:
        super().__init__()
        self.widths, self.size = config.max_mention_length, 3 * width + config.feature_size
        self.attention = nn.Linear(width, 1)
        self.width_embedding = nn.Embedding(self.widths, config.feature_size)
        self.parts = nn.Linear(width, 3 * config.scorer_size, bias=False)
        self.width_part = nn.Linear(config.feature_size, config.scorer_size)
        self.output = nn.Linear(config.scorer_size, 1)

    def _weights(self, states: Tensor) -> Tensor:
        # Bounded, so that the running sums below neither overflow nor lose a short span to a later, louder word.
        return (4 * torch.tanh(self.attention(states).float() / 4)).exp()

    def scores(self, states: Tensor, sentences: Tensor) -> Tensor:
        """[starts, widths]. A span that leaves its sentence is masked."""
        first, last, head = self.parts(states).float().chunk(3, dim=-1)
        weights = self._weights(states)
        attended = _bands(weights * head, self.widths).cumsum(1) / _bands(weights, self.widths).cumsum(1)
        hidden = first[:, None] + _bands(last, self.widths) + attended + self.width_part(self.width_embedding.weight)
        inside = _bands(sentences[:, None], self.widths, -1)[..., 0] == sentences[:, None]
        return self.output(hidden.relu())[..., 0].float().masked_fill(~inside, MASKED)

    def represent(self, states: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
        """[spans, size]"""
        inside = starts[:, None] + torch.arange(self.widths, device=starts.device)
        shown = inside.clamp(max=len(states) - 1).flatten()
        weights = self._weights(states).index_select(0, shown).view_as(inside) * (inside <= ends[:, None])
        words = states.index_select(0, shown).unflatten(0, inside.shape)
        head = ((weights / weights.sum(1, keepdim=True))[:, None] @ words)[:, 0]
        edges = (states.index_select(0, edge) for edge in (starts, ends))
        return torch.cat([*edges, head, self.width_embedding(ends - starts)], dim=-1)


def best_spans(scores: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The starts and ends of the best spans that do not cross a better one, in the order of the text."""
    widths, flat = scores.shape[1], scores.detach().flatten()
    latest_end, earliest_start = [-1] * len(scores), [len(scores)] * len(scores)
    kept: list[tuple[int, int]] = []
    for index in flat.argsort(descending=True, stable=True)[: int((flat > MASKED).sum())].tolist():
        start = index // widths
        end = start + index % widths
        if (
            max(latest_end[start + 1 : end + 1], default=-1) > end
            or min(earliest_start[start:end], default=end) < start
        ):
            continue
        kept.append((start, end))
        latest_end[start], earliest_start[end] = max(latest_end[start], end), min(earliest_start[end], start)
        if len(kept) == count:
            break
    starts, ends = torch.tensor(sorted(kept), device=scores.device).unbind(1)
    return starts, ends
