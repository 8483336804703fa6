"""What every resolver's model has: an encoder pooled to morphemes, and a way to be saved and shared."""

import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, Self

import torch
from safetensors import SafetensorError
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer, PreTrainedModel

from headcoref_core.calls import Coref
from headcoref_core.clusters.options import Options
from headcoref_core.errors import InputError
from headcoref_core.runtime.checks import check_fit
from headcoref_core.runtime.onnx_graphs import unsupported_setting
from headcoref_core.runtime.resolver import Resolver

from ..network.batching import ReadBatch
from ..network.layers import FeatureEmbedding
from ..network.recurrent import SRULayer
from .backends import choose_backend
from .configuration_headcoref import HeadCorefConfig
from .graphs import write_blueprint
from .model_card import edited_card, write_card
from .publishing import PUSH_OPTIONS, upload
from .remote_code import hub_options_in, write_code


def _without_pooler(encoder: PreTrainedModel) -> PreTrainedModel:
    if getattr(encoder, "pooler", None) is not None:
        encoder.pooler = None  # type: ignore[assignment]
    return encoder


def check_finite(weights: Mapping[str, Tensor]) -> None:
    for name, weight in weights.items():
        if not weight.is_meta and not weight.isfinite().all():
            raise ValueError(f"{name} holds values that are not finite")


@contextmanager
def naming_failed_write(path: Path) -> Iterator[None]:
    """safetensors has an error of its own for a full disk, and neither it nor Python's says where."""
    try:
        yield
    except (SafetensorError, OSError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise OSError(getattr(error, "errno", None), cause, str(path)) from error


class CorefModel(PreTrainedModel):
    config: HeadCorefConfig
    base_model_prefix = "headcoref"
    supports_gradient_checkpointing = True
    _supports_sdpa = True
    tokenizer: Any = None
    hub_options: dict[str, Any] = {}
    _predictor: tuple[Any, Coref] | None = None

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

    def set_input_embeddings(self, value: nn.Module) -> None:
        self.encoder.set_input_embeddings(value)

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any) -> Any:
        """Refuses weights that do not fit, where transformers would fill in random ones and warn.

        With `ignore_mismatched_sizes=True` it does as transformers.
        """
        name, wants_report = pretrained_model_name_or_path, kwargs.pop("output_loading_info", False)
        lenient = kwargs.pop("ignore_mismatched_sizes", False)
        model, report = super().from_pretrained(
            name, *args, output_loading_info=True, ignore_mismatched_sizes=True, **kwargs
        )
        model.hub_options = hub_options_in(kwargs)
        try:
            if not lenient:
                misshapen = [entry[0] for entry in report["mismatched_keys"]]
                check_fit(report["missing_keys"], report["unexpected_keys"], misshapen)
            check_finite(model.state_dict())
        except ValueError as error:
            raise InputError(f"{Path(name or '', 'model.safetensors')}: cannot load this checkpoint: {error}") from None
        return (model, report) if wants_report else model

    def resize_token_embeddings(self, *args: Any, **kwargs: Any) -> nn.Embedding:
        resized = self.encoder.resize_token_embeddings(*args, **kwargs)
        self.config.encoder_config.vocab_size = resized.num_embeddings
        return resized

    def predict(self, inputs: Any, **options: Any) -> Any:
        """Resolve one text or many, as the pipeline does, on the model's own device."""
        if (tokenizer := self.find_tokenizer()) is None:
            raise ValueError("predict needs the model's tokenizer. Set model.tokenizer.")
        state = (self.device, self.dtype, id(tokenizer), len(tokenizer))
        if self._predictor is None or self._predictor[0] != state:
            self._predictor = state, Coref(Resolver(choose_backend(self, tokenizer, "auto", None)), Options())
        if not self.training:
            return self._predictor[1](inputs, **options)
        try:
            results = self.eval().predict(inputs, **options)
            return iter(list(results)) if isinstance(results, Iterator) else results
        finally:
            self.train()

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_predictor": None}

    def _write(self, folder: str | os.PathLike[str], *args: Any, **kwargs: Any) -> None:
        super().save_pretrained(folder, *args, **kwargs)
        if (tokenizer := self.find_tokenizer()) is not None:
            tokenizer.save_pretrained(folder)
        if self.config.code_travels:
            write_code(folder)
        write_card(folder, self.config)
        if self.config.code_travels and unsupported_setting(self.config) is None:
            with suppress(ImportError):  # Without onnx they are left out, and exported at a first start.
                write_blueprint(self, folder)
        for weights in Path(folder).glob("*.safetensors"):
            # safetensors makes its files private, and a server seldom runs as the user who saved them.
            with suppress(OSError):
                shutil.copymode(Path(folder, "config.json"), weights)

    def save_pretrained(self, save_directory: str | os.PathLike[str], *args: Any, **kwargs: Any) -> None:
        """Write the weights, the graphs, the code, a model card and, where it is known, the tokenizer."""
        if os.path.isfile(save_directory):
            raise NotADirectoryError(f"{save_directory} is a file, and a checkpoint is a folder.")
        push = kwargs.pop("push_to_hub", False)
        options = {"repo_id": os.path.basename(os.path.abspath(save_directory))}
        options |= {name: kwargs.pop(name) for name in PUSH_OPTIONS if name in kwargs}
        with naming_failed_write(Path(save_directory)):
            self._write(save_directory, *args, **kwargs)
        if push:
            self._push(lambda folder: self._write(folder, *args, **kwargs), save_directory, **options)

    def find_tokenizer(self) -> Any:
        """The tokenizer that the model was last used with, or else the one stored beside it, at its revision."""
        if self.tokenizer is None and self.name_or_path:
            with suppress(OSError, ValueError):
                self.tokenizer = AutoTokenizer.from_pretrained(
                    self.name_or_path, config=self.config, trust_remote_code=False, **self.hub_options
                )
        return self.tokenizer

    def _push(self, save: Callable[[str], None], home: str | os.PathLike[str], **options: Any) -> str:
        if self.find_tokenizer() is None:
            raise ValueError("A pushed model needs its tokenizer. Set model.tokenizer, or push the pipeline.")
        return upload(save, self.config, edited_card(home) if home else None, **options)

    def push_to_hub(self, repo_id: str, *, max_shard_size: int | str = "50GB", **options: Any) -> str:
        """Upload all that `pipeline` needs. Takes `private`, `token`, `tags`, `revision` and the like."""
        save = partial(self._write, max_shard_size=max_shard_size)
        return self._push(save, self.name_or_path, repo_id=repo_id, **options)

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
