"""Register with transformers, and open checkpoints without running any code that they hold."""

import importlib.util
import logging
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.pipelines import PIPELINE_REGISTRY
from transformers.utils import logging as transformers_logging

from headcoref_core.errors import InputError
from headcoref_core.runtime.ensemble import Ensemble
from headcoref_core.runtime.resolver import Resolver

from .baselines.span_ranker import SpanRankerModel
from .hub.configuration_headcoref import TASK, HeadCorefConfig
from .hub.modeling_headcoref import HeadCorefModel
from .hub.pipeline_headcoref import HeadCorefPipeline
from .hub.pretrained import CorefModel

BUNDLED = Path(__file__).parent / "checkpoint"
Checkpoint = str | os.PathLike[str]
_MODELS = {model.config_class.model_type: model for model in (HeadCorefModel, SpanRankerModel)}


def register() -> None:
    for model_type, model in _MODELS.items():
        AutoConfig.register(model_type, model.config_class, exist_ok=True)
        AutoModel.register(model.config_class, model, exist_ok=True)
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


def checkpoint_name(checkpoint: Checkpoint | None) -> str:
    """A folder or a Hub id. A mistyped folder fails here, and is not looked for on the Hub."""
    name = os.fspath(BUNDLED if checkpoint in (None, "bundled") else checkpoint)  # type: ignore[arg-type]
    if not os.path.isdir(name) and (os.path.isdir(name.split("/")[0]) or not re.fullmatch(r"\w[\w.-]*/[\w.-]+", name)):
        raise InputError(f"{name}: no such folder, and not a Hub id such as user/model")
    return name


def load_checkpoint(checkpoint: Checkpoint | None = None, **settings: Any) -> tuple[CorefModel, Any]:
    """The model and tokenizer in a folder or a Hub repository; by default the bundled ones."""
    name = checkpoint_name(checkpoint)
    try:
        stored = HeadCorefConfig.get_config_dict(name)[0]
        if stored.get("model_type") not in _MODELS:
            raise ValueError("it has no config.json of a headcoref model")
        with no_progress_bars():
            model = _MODELS[stored["model_type"]].from_pretrained(name, use_safetensors=True, **settings)
        return model, AutoTokenizer.from_pretrained(name, config=model.config, trust_remote_code=False)
    except (OSError, ValueError, SafetensorError) as error:
        raise InputError(f"{name}: cannot load this checkpoint: {str(error).splitlines()[0]}") from error


def load(
    model: Checkpoint | Sequence[Checkpoint] | None = None, combine: str = "average", **options: Any
) -> HeadCorefPipeline:
    """Like `pipeline("korean-coref", model=model, **options)`, but silent. Several models make an ensemble."""
    names = [model] if isinstance(model, str | os.PathLike) else model or [BUNDLED]
    first, *others = (HeadCorefPipeline(*load_checkpoint(name), task=TASK, **options) for name in names)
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
