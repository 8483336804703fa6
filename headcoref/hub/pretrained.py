"""What every resolver's model has: an encoder pooled to morphemes, and a way to be saved and shared."""

import os
import shutil
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer, PreTrainedModel

from headcoref_core.runtime.onnx_graphs import unsupported_setting

from ..network.batching import ReadBatch
from ..network.layers import FeatureEmbedding
from ..network.recurrent import SRULayer
from .configuration_headcoref import HeadCorefConfig
from .graphs import write_blueprint
from .publishing import upload, write_card
from .remote_code import write_code


def _without_pooler(encoder: PreTrainedModel) -> PreTrainedModel:
    if getattr(encoder, "pooler", None) is not None:
        encoder.pooler = None  # type: ignore[assignment]
    return encoder


class CorefModel(PreTrainedModel):
    config: HeadCorefConfig
    base_model_prefix = "headcoref"
    supports_gradient_checkpointing = True
    _supports_sdpa = True
    tokenizer: Any = None

    def __init__(self, config: HeadCorefConfig) -> None:
        super().__init__(config)
        self.encoder = _without_pooler(AutoModel.from_config(config.encoder_config))
        self.features = FeatureEmbedding(config)

    @classmethod
    def from_encoder(cls, encoder: PreTrainedModel, **settings: Any) -> Self:
        """An untrained resolver on top of a pretrained encoder."""
        model = cls(cls.config_class(encoder_config=encoder.config, **settings))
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
        if self.config.code_travels:
            write_code(save_directory)
        write_card(save_directory, self.config)
        if self.config.code_travels and unsupported_setting(self.config) is None:
            with suppress(ImportError):  # Without onnx they are left out, and exported at a first start.
                write_blueprint(self, save_directory)
        for weights in Path(save_directory).glob("*.safetensors"):
            # safetensors makes its files private, and a server seldom runs as the user who saved them.
            with suppress(OSError):
                shutil.copymode(Path(save_directory, "config.json"), weights)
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

    def encode_subwords(self, batch: ReadBatch) -> Tensor:
        """The states of all windows in a row, [subwords, width]."""
        output = self.encoder(input_ids=batch.input_ids, attention_mask=batch.attention_mask)
        return output.last_hidden_state.flatten(0, 1)

    def pool(self, subwords: Tensor, batch: ReadBatch) -> tuple[Tensor, dict[str, Tensor]]:
        """Each morpheme's state beside its features, [blocks, morphemes, width], and the tagging heads' logits."""
        first, last = (functional.embedding(edge, subwords) for edge in batch.edges.unbind(-1))
        pooled = (first + last) * 0.5
        features, tags = self.features(pooled, batch)
        return torch.cat([pooled, features], dim=-1), tags

    def encode(self, batch: ReadBatch) -> tuple[Tensor, dict[str, Tensor]]:
        return self.pool(self.encode_subwords(batch), batch)
