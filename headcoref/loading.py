"""Register with transformers, and open checkpoints without running any code that they hold."""

import importlib.util
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from transformers import AutoConfig, AutoModel, AutoProcessor, AutoTokenizer, PreTrainedModel
from transformers.pipelines import PIPELINE_REGISTRY
from transformers.utils import logging as transformers_logging

from headcoref_core.runtime.checkpoint_files import (
    BUNDLED,
    HUB_OPTIONS,
    WEIGHTS_FILE,
    Checkpoint,
    blaming,
    checkpoint_folder,
    listed_models,
    read_settings,
    read_tokenizer,
)
from headcoref_core.runtime.ensemble import Ensemble
from headcoref_core.runtime.resolver import Resolver

from .hub.configuration_headcoref import TASK, HeadCorefConfig
from .hub.modeling_headcoref import HeadCorefModel
from .hub.pipeline_headcoref import HeadCorefPipeline
from .hub.pretrained import CorefModel
from .hub.processing_headcoref import HeadCorefProcessor
from .hub.span_ranker_config import SpanRankerConfig


class _SpanRanker:
    """Stands in for `SpanRankerModel`, so that `baselines/` is imported only when one is made."""

    config_class = SpanRankerConfig

    @classmethod
    def from_pretrained(cls, *args: Any, **kwargs: Any) -> CorefModel:
        from .baselines.span_ranker import SpanRankerModel

        return SpanRankerModel.from_pretrained(*args, **kwargs)

    @classmethod
    def _from_config(cls, *args: Any, **kwargs: Any) -> CorefModel:
        from .baselines.span_ranker import SpanRankerModel

        return SpanRankerModel._from_config(*args, **kwargs)


_MODELS: dict[str, Any] = {HeadCorefConfig.model_type: HeadCorefModel, SpanRankerConfig.model_type: _SpanRanker}


def register() -> None:
    for model_type, model in _MODELS.items():
        AutoConfig.register(model_type, model.config_class, exist_ok=True)
        AutoModel.register(model.config_class, model, exist_ok=True)
    AutoProcessor.register(HeadCorefConfig, HeadCorefProcessor, exist_ok=True)
    default = {"model": (str(BUNDLED), "main")}
    PIPELINE_REGISTRY.register_pipeline(TASK, HeadCorefPipeline, AutoModel, default, "text")
    # transformers warns that a default model may change under the caller; ours is fixed by the package's version.
    logging.getLogger("transformers.pipelines").addFilter(lambda record: f"to {BUNDLED} and" not in record.getMessage())


@contextmanager
def no_progress_bars() -> Iterator[None]:
    shown = transformers_logging.is_progress_bar_enabled()
    transformers_logging.disable_progress_bar()
    try:
        yield
    finally:
        if shown:
            transformers_logging.enable_progress_bar()


def load_checkpoint(checkpoint: Checkpoint | None = None, **settings: Any) -> tuple[CorefModel, Any]:
    """The model and tokenizer in a folder or a Hub repository; by default the bundled ones."""
    folder = checkpoint_folder(checkpoint, **{name: settings.pop(name) for name in HUB_OPTIONS if name in settings})
    kind, stored = read_settings(folder)
    read_tokenizer(folder, stored)  # For its checks: transformers does not say which file is at fault.
    with blaming(folder / "config.json"):
        if kind not in _MODELS:
            raise ValueError(f"unknown model_type {kind!r}")
        with torch.device("meta"):  # What fails without weights is the settings' fault.
            _MODELS[kind]._from_config(_MODELS[kind].config_class.from_pretrained(folder))
    with blaming(folder / WEIGHTS_FILE), no_progress_bars():
        model = _MODELS[kind].from_pretrained(str(folder), use_safetensors=True, **{"dtype": "float32", **settings})
    with blaming(folder / "tokenizer_config.json"):
        return model, AutoTokenizer.from_pretrained(folder, config=model.config, trust_remote_code=False)


def load(
    model: Checkpoint | Sequence[Checkpoint] | CorefModel | None = None, combine: str = "average", **options: Any
) -> HeadCorefPipeline:
    """Like `pipeline("korean-coref", model=model, **options)`, but silent. Several models make an ensemble."""
    given = {name: options.pop(name, None) for name in (*HUB_OPTIONS, "dtype")}
    loading, tokenizer = {name: value for name, value in given.items() if value}, options.pop("tokenizer", None)

    def open_member(member: Any) -> HeadCorefPipeline:
        loaded, own = (member, None) if isinstance(member, PreTrainedModel) else load_checkpoint(member, **loading)
        return HeadCorefPipeline(loaded, own if tokenizer is None else tokenizer, task=TASK, **options)

    first, *others = map(open_member, listed_models(model))
    if others:
        ensemble = Ensemble([member.resolver.scorer for member in (first, *others)], combine)
        first.resolver = Resolver(ensemble, first.resolver.threads)
    return first


def load_etri(files: Any, streaming: bool = False, cache_dir: str | None = None) -> Any:
    """ETRI JSON files or folders as a `Dataset`, or a mapping from split to those as a `DatasetDict`."""
    if importlib.util.find_spec("datasets") is None:
        raise ImportError("load_etri needs the datasets extra. Run: pip install datasets")
    from headcoref_core.corpora.etri_dataset import build_dataset

    return build_dataset(files, streaming, cache_dir)
