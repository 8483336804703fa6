"""The BERT-SRU pointer network of Park et al. 2020."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from transformers.utils import ModelOutput

from ..network.batching import Batch, ReadBatch
from ..network.keywords import from_keywords
from ..network.layers import AntecedentPointer, EdgePointer, GatedSelfAttention, Traits, select
from ..network.losses import TargetBatch, Totals, pointer_loss, tagging_loss
from ..network.recurrent import recurrent_stack
from .configuration_headcoref import HeadCorefConfig
from .pipeline_headcoref import HeadCorefPipeline  # noqa: F401  This import makes the pipeline travel with the model.
from .pretrained import CorefModel
from .processing_headcoref import HeadCorefProcessor  # noqa: F401  And this the processor.

# The defaults of a recipe's `alpha` and `tagging_weight`.
_LINK_SHARE, _TAGGING_WEIGHT = 0.9, 0.1


@dataclass
class HeadCorefOutput(ModelOutput):
    """Log-probabilities of both pointers, and the tagging heads' logits, with the loss if there are labels."""

    loss: Tensor | None = None
    starts: Tensor | None = None  # [blocks, heads, start offsets]
    links: Tensor | None = None  # [blocks, heads, 1 + candidates]
    tags: dict[str, Tensor] | None = None  # each [blocks, morphemes, labels - 1]
    ends: Tensor | None = None  # [blocks, heads, end offsets], where a mention goes on after its head
    traits: Tensor | None = None  # [blocks, heads, types + roles]
    targets: Tensor | None = None  # [blocks, heads, width], how each head looks as an antecedent


class BlockStates(NamedTuple):
    """All that a block can work out alone: a `Reading` for each block of a batch, and the tagging heads' logits."""

    starts: Tensor  # [blocks, heads, start offsets]
    sources: Tensor  # [blocks, heads, width]
    targets: Tensor  # [blocks, heads, width]
    ends: Tensor | None  # [blocks, heads, end offsets]
    traits: Tensor | None  # [blocks, heads, types + roles]
    tags: dict[str, Tensor]


class HeadCorefModel(CorefModel):
    """Links the heads of noun phrases, and points to where each phrase starts."""

    config_class = HeadCorefConfig
    accepts_loss_kwargs = False

    def __init__(self, config: HeadCorefConfig) -> None:
        super().__init__(config)
        width = 2 * config.rnn_size
        self.morpheme_rnn = recurrent_stack(config.encoder_config.hidden_size + config.feature_size, config)
        self.head_rnn = recurrent_stack(width, config)
        self.self_attention = GatedSelfAttention(width) if config.use_self_attention else None
        self.attended_rnn = recurrent_stack(2 * width, config) if config.use_self_attention else None
        self.dropout = nn.Dropout(config.dropout)
        self.start_pointer = EdgePointer(width, config.start_offsets, config) if config.use_start_pointer else None
        self.end_pointer = EdgePointer(width, config.end_offsets, config) if config.end_offsets else None
        self.antecedent_pointer = AntecedentPointer(width, config)
        self.traits = Traits(width) if config.use_types or config.use_dropped else None
        self.post_init()

    def read(self, batch: ReadBatch) -> BlockStates:
        return self.read_subwords(self.encode_subwords(batch), batch)

    def read_subwords(self, subwords: Tensor, batch: ReadBatch, padded: bool = True) -> BlockStates:
        """All above the encoder, up to the antecedent pointer. The ONNX reader is this method, exported."""
        morpheme_mask, head_mask = (batch.morpheme_mask, batch.head_mask) if padded else (None, None)
        encoded, tags = self.pool(subwords, batch)
        morphemes = self.morpheme_rnn(encoded, morpheme_mask)
        heads = select(morphemes, batch.heads)
        if self.config.use_discourse:
            heads = (heads + select(morphemes, batch.partners)) / 2
        heads = self.head_rnn(heads, head_mask)
        if self.self_attention is not None and self.attended_rnn is not None:
            heads = self.attended_rnn(self.self_attention(heads, head_mask), head_mask)
        heads, morphemes = self.dropout(heads), self.dropout(morphemes)
        if self.start_pointer is None:
            starts = torch.zeros_like(batch.start_mask, dtype=torch.float32)
        else:
            starts = self.start_pointer(heads, morphemes, batch.heads, batch.start_mask)
        ends = self.end_pointer(heads, morphemes, batch.heads, batch.end_mask) if self.end_pointer else None
        sources, targets = self.antecedent_pointer.project(heads, morphemes, batch)
        return BlockStates(starts, sources, targets, ends, self.traits(heads) if self.traits else None, tags)

    def _loss(self, output: HeadCorefOutput, batch: Batch, targets: TargetBatch) -> Tensor:
        counted = (batch.read.head_mask, targets.links.any(-1), targets.starts.any(-1), batch.read.labels)
        totals = Totals(*(max(1, int(mask.count_nonzero())) for mask in counted))
        loss = pointer_loss(output, batch, targets, totals, _LINK_SHARE, self.config.use_discourse)
        return loss + _TAGGING_WEIGHT * tagging_loss(output, batch, totals)

    def forward(self, batch: Batch | None = None, labels: Tensor | None = None, **tensors: Any) -> HeadCorefOutput:
        """Takes the keyword tensors of `HeadCorefProcessor`, or a `Batch`."""
        batch, targets = from_keywords({**tensors, "labels": labels}) if batch is None else (batch, None)
        read = self.read(batch.read)
        candidates = read.targets.flatten(0, 1).index_select(0, batch.candidate_rows.flatten())
        links = self.antecedent_pointer(read.sources, candidates.unflatten(0, batch.candidate_rows.shape), batch.link)
        output = HeadCorefOutput(
            starts=read.starts, links=links, tags=read.tags, ends=read.ends, traits=read.traits, targets=read.targets
        )
        return output if targets is None else replace(output, loss=self._loss(output, batch, targets))
