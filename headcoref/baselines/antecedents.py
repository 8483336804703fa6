"""Rank each span's antecedents (Lee et al. 2017), from coarse to fine and with refinement (Lee et al. 2018)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from headcoref_core.blocks.features import BUCKET_OF_DISTANCE, BUCKETS
from headcoref_core.blocks.inputs import MASKED
from headcoref_core.blocks.matching import STRING_RELATIONS

from ..hub.span_ranker_config import SpanRankerConfig
from .inputs import SpanDocument

# Bounds the memory of the pair tensors on a long document.
_SPANS_AT_ONCE = 512


def _rows(values: Tensor, indexes: Tensor) -> Tensor:
    return values.index_select(0, indexes.flatten()).unflatten(0, indexes.shape)


def _buckets(distances: Tensor) -> Tensor:
    return torch.as_tensor(BUCKET_OF_DISTANCE, device=distances.device)[distances.clamp(0, len(BUCKET_OF_DISTANCE) - 1)]


def with_no_antecedent(scores: Tensor) -> Tensor:
    """Log-probabilities, with column 0 for the dummy antecedent, whose score is always 0."""
    return functional.pad(scores, (1, 0)).log_softmax(-1)


class AntecedentRanker(nn.Module):
    def __init__(self, size: int, config: SpanRankerConfig) -> None:
        super().__init__()
        hidden = config.scorer_size
        self.most, self.refinements = config.max_antecedents, config.refinements
        self.dropout = nn.Dropout(config.dropout)
        self.coarse = nn.Linear(size, size) if config.use_coarse_to_fine else None
        self.coarse_distance = nn.Embedding(BUCKETS, 1) if config.use_coarse_to_fine else None
        self.gate = nn.Linear(2 * size, size) if config.refinements else None
        # The fine scorer's first layer, in parts, so that only the product is worked out for each pair.
        self.sides = nn.Linear(size, 2 * hidden)
        self.product = nn.Linear(size, hidden, bias=False)
        self.span_distance, self.sentence_distance = nn.Embedding(BUCKETS, hidden), nn.Embedding(BUCKETS, hidden)
        self.schemes = nn.Embedding(len(config.schemes), hidden)
        self.relations = nn.Linear(STRING_RELATIONS, hidden, bias=False) if config.use_pair_features else None
        self.output = nn.Linear(hidden, 1)

    def _shortlist(self, spans: Tensor, mention_scores: Tensor) -> tuple[Tensor, Tensor]:
        """Each span's candidates [spans, most], and their scores so far."""
        order = torch.arange(len(spans), device=spans.device)
        most = min(self.most, len(spans))
        if self.coarse is None or self.coarse_distance is None:
            earlier = order[:, None] - 1 - order[:most]
            scores = mention_scores[:, None] + _rows(mention_scores, earlier.clamp(min=0))
            return earlier.clamp(min=0), scores.masked_fill(earlier < 0, MASKED)
        gaps = order[:, None] - order
        scores = (self.coarse(self.dropout(spans)) @ self.dropout(spans).T).float() * spans.shape[1] ** -0.5
        scores = scores + mention_scores[:, None] + mention_scores + self.coarse_distance(_buckets(gaps))[..., 0]
        scores, earlier = scores.masked_fill(gaps < 1, MASKED).topk(most, sorted=False)
        return earlier, scores

    def _pair_features(self, earlier: Tensor, ends: Tensor, document: SpanDocument) -> Tensor:
        order, sentences = torch.arange(len(ends), device=ends.device), document.sentences[ends]
        features = self.span_distance(_buckets(order[:, None] - earlier)) + self.schemes(document.schemes)
        features = features + self.sentence_distance(_buckets(sentences[:, None] - sentences[earlier]))
        if self.relations is None:
            return features
        bits = document.relations_between(ends[:, None], ends[earlier])
        return features + self.relations(
            (bits[..., None] >> torch.arange(STRING_RELATIONS, device=bits.device) & 1).float()
        )

    def _fine(self, spans: Tensor, earlier: Tensor, features: Tensor) -> Tensor:
        spans = self.dropout(spans)
        as_later, as_earlier = self.sides(spans).chunk(2, dim=-1)
        spans = spans.to(as_later.dtype)
        parts = zip(spans.split(_SPANS_AT_ONCE), earlier.split(_SPANS_AT_ONCE), strict=True)
        products = torch.cat([self.product(own[:, None] * _rows(spans, others)) for own, others in parts])
        return self.output((products + as_later[:, None] + _rows(as_earlier, earlier) + features).relu())[
            ..., 0
        ].float()

    def forward(
        self, spans: Tensor, mention_scores: Tensor, ends: Tensor, document: SpanDocument
    ) -> tuple[Tensor, Tensor]:
        """Each span's candidates [spans, most], and log-probabilities [spans, 1 + most]."""
        earlier, rough = self._shortlist(spans, mention_scores)
        features = self._pair_features(earlier, ends, document)
        links = with_no_antecedent(rough + self._fine(spans, earlier, features))
        for _ in range(self.refinements):
            assert self.gate is not None
            chances = links.exp()
            expected = chances.new_zeros(len(spans), len(spans)).scatter_add(1, earlier, chances[:, 1:]) @ spans
            expected = chances[:, :1] * spans + expected
            kept = self.gate(torch.cat([spans, expected], dim=-1)).sigmoid()
            spans = kept * spans + (1 - kept) * expected
            links = with_no_antecedent(rough + self._fine(spans, earlier, features))
        return earlier, links
