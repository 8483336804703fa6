"""e2e-coref, c2f-coref and BERT-coref, as one model with switches."""

import math
from typing import Any

from torch import Tensor, nn

from headcoref_core.runtime.scorer import Scorer

from ..hub.pretrained import CorefModel
from ..hub.span_ranker_config import SpanRankerConfig
from ..network.recurrent import recurrent_stack
from .antecedents import AntecedentRanker
from .inputs import SpanBatch, SpanDocument
from .scorer import RankedSpans, SpanRankerScorer
from .spans import SpanScorer, best_spans

# About one span in a hundred and fifty is a mention. Starting there saves the steps that it takes to learn so.
_PRIOR_LOG_ODDS = -5.0


class SpanRankerModel(CorefModel):
    config_class = SpanRankerConfig
    config: SpanRankerConfig

    def __init__(self, config: SpanRankerConfig) -> None:
        super().__init__(config)
        width = config.encoder_config.hidden_size + config.feature_size
        self.context_rnn = recurrent_stack(width, config) if config.use_context_rnn else None
        self.dropout = nn.Dropout(config.dropout)
        self.spans = SpanScorer(2 * config.rnn_size if config.use_context_rnn else width, config)
        self.antecedents = AntecedentRanker(self.spans.size, config)
        self.post_init()

    def own_scorer(self, tokenizer: Any, threads: int | None) -> Scorer:
        return SpanRankerScorer(self, tokenizer, threads)

    def _rank(self, states: Tensor, document: SpanDocument) -> RankedSpans:
        scores = self.spans.scores(self.dropout(states), document.sentences) + _PRIOR_LOG_ODDS
        starts, ends = best_spans(scores, math.ceil(self.config.span_ratio * len(states)))
        own_scores = scores.flatten().index_select(0, starts * scores.shape[1] + ends - starts)
        earlier, links = self.antecedents(self.spans.represent(states, starts, ends), own_scores, ends, document)
        return RankedSpans(scores, starts, ends, earlier, links)

    def forward(self, batch: SpanBatch) -> list[RankedSpans]:
        states, mask = self.encode(batch.read)[0], batch.read.morpheme_mask
        if self.context_rnn is not None:
            states = self.context_rnn(states, mask)
        by_document = states[mask].split([len(document.sentences) for document in batch.documents])
        return [self._rank(*pair) for pair in zip(by_document, batch.documents, strict=True)]
