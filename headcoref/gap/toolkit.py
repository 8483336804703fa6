"""The pretrained parts that systems share. Each is loaded when it is first needed."""

import warnings
from collections.abc import Callable, Iterator, Sequence, Sized
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor
from tqdm import tqdm
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.utils import logging as transformers_logging

from headcoref_core.cache import Cache, cache_folder, key_of
from headcoref_core.errors import InputError
from headcoref_core.runtime.checkpoint_files import checkpoint_name

from ..hub.backends import check_device
from ..loading import no_progress_bars
from ..network.torch_backend import weights_fingerprint
from .finder import SPACY_MODEL, Finder
from .passages import Excerpt, Extent
from .tokens import Tokens, by_length, encoder_inputs

ENCODER = "google-bert/bert-base-uncased"
_BATCH_SIZE = 8
Item = TypeVar("Item", bound=Sized)


class Encoding(NamedTuple):
    tokens: Tokens
    states: Tensor  # [subwords, width]
    attention: Tensor  # [layers, heads, subwords], from the pronoun

    def mean_states(self, spans: Sequence[Extent]) -> Tensor:
        inside = torch.from_numpy(self.tokens.inside(spans)).float()
        return inside / inside.sum(1, keepdim=True).clamp(min=1) @ self.states.float()


def _has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


@contextmanager
def _quietly() -> Iterator[None]:
    """transformers would list each weight of the pre-training heads, which we leave out on purpose."""
    verbosity = transformers_logging.get_verbosity()
    transformers_logging.set_verbosity_error()
    try:
        with no_progress_bars():
            yield
    finally:
        transformers_logging.set_verbosity(verbosity)


class Toolkit:
    def __init__(
        self, encoder: str = ENCODER, spacy_model: str = SPACY_MODEL, device: str | None = None, cache: bool = True
    ) -> None:
        self.encoder_name, self.finder, self.uses_cache = checkpoint_name(encoder), Finder(spacy_model), cache
        check_device(device)
        self.device = torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu"))

    def _load(self, kind: Any, **settings: Any) -> Any:
        try:
            with _quietly():
                return kind.from_pretrained(self.encoder_name, trust_remote_code=False, **settings)
        except (OSError, ValueError, SafetensorError) as error:
            raise InputError(f"{self.encoder_name}: cannot load this encoder: {str(error).splitlines()[0]}") from error

    @cached_property
    def encoder_config(self) -> Any:
        config = self._load(AutoConfig)
        if config.model_type != "bert":
            raise InputError(f"{self.encoder_name}: the encoder must be a BERT, and this is {config.model_type}")
        return config

    @cached_property
    def tokenizer(self) -> Any:
        return self._load(AutoTokenizer)

    def load_encoder(self, depth: int) -> Any:
        # Dropout would double a CPU's time, and only eager attention gives its weights.
        settings = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0, "attn_implementation": "eager"}
        return self._load(
            AutoModel,
            num_hidden_layers=depth,
            add_pooling_layer=False,
            dtype="float32",
            use_safetensors=True,
            **settings,
        )

    @cached_property
    def frozen_encoder(self) -> Any:
        return self.load_encoder(self.encoder_config.num_hidden_layers).to(self.device)

    @cached_property
    def fingerprint(self) -> str:
        return weights_fingerprint(self.frozen_encoder)

    def autocast(self) -> AbstractContextManager[Any]:
        return torch.autocast(self.device.type, torch.bfloat16, _has_fast_bfloat16(self.device))

    def tokens(self, passage: Excerpt) -> Tokens:
        tokens = Tokens.of(passage, self.tokenizer, self.encoder_config.max_position_embeddings)
        for name, inside in zip(passage.names, tokens.inside(passage.names), strict=True):
            if not inside.any():
                message = f"{passage[name]!r} at offset {name.start} is too far from its pronoun for the encoder"
                warnings.warn(message, stacklevel=2)
        return tokens

    def run(
        self,
        network: Callable[[Sequence[Item]], list[dict[str, Tensor]]],
        items: Sequence[Item],
        key: Callable[[Item], Sequence[np.ndarray]],
        fingerprint: Callable[[], str] | None,
    ) -> list[dict[str, Tensor]]:
        """A network's output for each item, from the cache where it is there."""
        cache = Cache(fingerprint(), cache_folder() / "gap") if self.uses_cache and fingerprint else None
        entries = (cache and cache.get(key_of(key(item))) for item in items)
        results = [load(entry["tensors"]) if entry else {} for entry in entries]
        wanted = [index for index, result in enumerate(results) if not result]
        bar = tqdm(desc="Encoding", total=len(wanted), unit=" passages", disable=None, leave=False, delay=2)
        with bar, torch.no_grad(), self.autocast():
            for batch in by_length([len(items[index]) for index in wanted], _BATCH_SIZE):
                indexes = [wanted[place] for place in batch]
                for index, result in zip(indexes, network([items[index] for index in indexes]), strict=True):
                    results[index] = {name: tensor.cpu().contiguous() for name, tensor in result.items()}
                    try:
                        if cache:
                            cache.put(key_of(key(items[index])), {"tensors": save(results[index])})
                    except OSError as error:
                        warnings.warn(f"{cache_folder()}: encodings are not kept ({error.strerror})", stacklevel=2)
                        cache = None
                bar.update(len(batch))
        return results

    def _encode(self, batch: Sequence[Tokens]) -> list[dict[str, Tensor]]:
        output = self.frozen_encoder(
            **encoder_inputs(batch, self.device), output_attentions=True, output_hidden_states=True
        )
        states = torch.stack(output.hidden_states[1:][-4:]).mean(0)
        return [
            {
                "states": states[row, : len(tokens)].half(),
                "attention": torch.stack([a[row, :, tokens.pronoun, : len(tokens)] for a in output.attentions]).half(),
            }
            for row, tokens in enumerate(batch)
        ]

    def encode(self, passages: Sequence[Excerpt]) -> list[Encoding]:
        """One pass of the frozen encoder serves both settings and every system but the fine-tuned one."""
        cut = [self.tokens(passage) for passage in passages]
        results = self.run(self._encode, cut, lambda t: (t.ids, np.array([t.pronoun])), lambda: self.fingerprint)
        return [Encoding(tokens, **result) for tokens, result in zip(cut, results, strict=True)]
