"""The BERT-SRU pointer network of Park et al. 2020."""

import os
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer, PreTrainedModel
from transformers.utils import ModelOutput

from .batching import Batch, ReadBatch
from .configuration_headcoref import HeadCorefConfig
from .layers import AntecedentPointer, FeatureEmbedding, GatedSelfAttention, StartPointer, select
from .pipeline_headcoref import HeadCorefPipeline  # noqa: F401  This import makes the pipeline travel with the model.
from .publishing import upload, write_card
from .recurrent import SRULayer, recurrent_stack


@dataclass
class HeadCorefOutput(ModelOutput):
    """Log-probabilities of both pointers, and the tagging heads' logits."""

    starts: Tensor | None = None  # [blocks, heads, start offsets]
    links: Tensor | None = None  # [blocks, heads, 1 + candidates]
    tags: dict[str, Tensor] | None = None  # each [blocks, morphemes, labels - 1]


def _without_pooler(encoder: PreTrainedModel) -> PreTrainedModel:
    if getattr(encoder, "pooler", None) is not None:
        encoder.pooler = None  # type: ignore[assignment]
    return encoder


class HeadCorefModel(PreTrainedModel):
    """Links the heads of noun phrases, and points to where each phrase starts."""

    config_class = HeadCorefConfig
    config: HeadCorefConfig
    base_model_prefix = "headcoref"
    supports_gradient_checkpointing = True
    _supports_sdpa = True
    tokenizer: Any = None

    def __init__(self, config: HeadCorefConfig) -> None:
        super().__init__(config)
        width = 2 * config.rnn_size
        self.encoder = _without_pooler(AutoModel.from_config(config.encoder_config))
        self.features = FeatureEmbedding(config)
        self.morpheme_rnn = recurrent_stack(config.encoder_config.hidden_size + config.feature_size, config)
        self.head_rnn = recurrent_stack(width, config)
        self.self_attention = GatedSelfAttention(width) if config.use_self_attention else None
        self.attended_rnn = recurrent_stack(2 * width, config) if config.use_self_attention else None
        self.dropout = nn.Dropout(config.dropout)
        self.start_pointer = StartPointer(width, config) if config.use_start_pointer else None
        self.antecedent_pointer = AntecedentPointer(width, config)
        self.post_init()

    @classmethod
    def from_encoder(cls, encoder: PreTrainedModel, **settings: Any) -> "HeadCorefModel":
        """An untrained resolver on top of a pretrained encoder."""
        model = cls(HeadCorefConfig(encoder_config=encoder.config, **settings))
        model.encoder = _without_pooler(encoder)
        return model

    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.Linear):
            nn.init.xavier_uniform_(module.weight)
            if module.bias is not None:
                nn.init.zeros_(module.bias)
        elif isinstance(module, nn.Embedding):
            nn.init.normal_(module.weight, std=0.5)
        elif isinstance(module, SRULayer | nn.RNNBase):
            module.reset_parameters()

    def get_input_embeddings(self) -> nn.Module:
        return self.encoder.get_input_embeddings()

    def save_pretrained(self, save_directory: str | os.PathLike[str], *args: Any, **kwargs: Any) -> None:
        """Write the weights, the code, a model card and, where it is known, the tokenizer."""
        if os.path.isfile(save_directory):
            raise NotADirectoryError(f"{save_directory} is a file, and a checkpoint is a folder.")
        push = kwargs.pop("push_to_hub", False)
        hub_options = {
            name: kwargs.pop(name) for name in ("repo_id", "private", "token", "commit_message") if name in kwargs
        }
        super().save_pretrained(save_directory, *args, **kwargs)
        if (tokenizer := self.find_tokenizer()) is not None:
            tokenizer.save_pretrained(save_directory)
        write_card(save_directory, self.config)
        if push:
            self.push_to_hub(**{"repo_id": os.path.basename(os.path.abspath(save_directory)), **hub_options})

    def find_tokenizer(self) -> Any:
        """The tokenizer that the model was last used with, or else the one stored beside it."""
        if self.tokenizer is None and self.name_or_path:
            with suppress(OSError, ValueError):
                self.tokenizer = AutoTokenizer.from_pretrained(
                    self.name_or_path, config=self.config, trust_remote_code=False
                )
        return self.tokenizer

    def push_to_hub(self, repo_id: str, *, max_shard_size: int | str = "50GB", **options: Any) -> str:
        """Upload all that `pipeline` needs. Takes `private`, `token`, `tags`, `revision` and the like."""
        if self.find_tokenizer() is None:
            raise ValueError("A pushed model needs its tokenizer. Set model.tokenizer, or push the pipeline.")
        return upload(partial(self.save_pretrained, max_shard_size=max_shard_size), self.config, repo_id, **options)

    def read(self, batch: ReadBatch) -> tuple[Tensor, Tensor, Tensor, dict[str, Tensor]]:
        """All that a block can work out alone: starts, each head as a source and as a target, and tags."""
        subwords = self.encoder(input_ids=batch.input_ids, attention_mask=batch.attention_mask).last_hidden_state
        pooled = subwords.flatten(0, 1).index_select(0, batch.edges.flatten()).view(*batch.edges.shape, -1).mean(2)
        features, tags = self.features(pooled, batch)
        morphemes = self.morpheme_rnn(torch.cat([pooled, features], dim=-1), batch.morpheme_mask)
        heads = self.head_rnn(select(morphemes, batch.heads), batch.head_mask)
        if self.self_attention is not None and self.attended_rnn is not None:
            heads = self.attended_rnn(self.self_attention(heads, batch.head_mask), batch.head_mask)
        heads, morphemes = self.dropout(heads), self.dropout(morphemes)
        if self.start_pointer is None:
            starts = torch.zeros_like(batch.start_mask, dtype=torch.float32)
        else:
            starts = self.start_pointer(heads, morphemes, batch)
        return starts, *self.antecedent_pointer.project(heads, morphemes, batch), tags

    def forward(self, batch: Batch) -> HeadCorefOutput:
        starts, sources, targets, tags = self.read(batch.read)
        candidates = targets.flatten(0, 1).index_select(0, batch.candidate_rows.flatten())
        links = self.antecedent_pointer(sources, candidates.unflatten(0, batch.candidate_rows.shape), batch.link)
        return HeadCorefOutput(starts=starts, links=links, tags=tags)


HeadCorefModel.register_for_auto_class("AutoModel")
