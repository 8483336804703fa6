"""The model that a recipe starts from: a pretrained encoder, or a checkpoint to fine-tune."""

import copy
from pathlib import Path
from typing import Any

import torch
from torch import nn

from headcoref_core.corpora import read_documents
from headcoref_core.errors import InputError
from headcoref_core.runtime.checkpoint_files import checkpoint_folder, read_settings
from headcoref_core.settings import Settings

from ..baselines.span_ranker import SpanRankerModel
from ..hub.modeling_headcoref import HeadCorefModel
from ..hub.pretrained import CorefModel
from ..loading import load_checkpoint
from .encoders import cut_down, load_encoder, reads_morphemes
from .recipe import Recipe
from .state import stored_shape

# These leave the weights' shapes and meanings alone.
_CHANGEABLE = ("dropout", "window_length", "block_length", "recent_heads", "memory_size", "sru_implementation",
               "analyser_cutoff")  # fmt: skip
# These add weights, which start out small, so that the model begins much as it was.
_ADDITIONS = ("use_discourse", "use_dropped", "use_speakers", "use_types")
_NEW_WEIGHT_SCALE = 0.1


def _with_additions(model: CorefModel, added: list[str]) -> CorefModel:
    config = copy.deepcopy(model.config)
    config.update(dict.fromkeys(added, True) | {"thresholds": {}, "calibrations": {}, "choosers": []})
    config.check_switches()
    grown, old = HeadCorefModel(config), model.state_dict()
    for name, weight in grown.state_dict().items():
        weight *= _NEW_WEIGHT_SCALE
        if name in old:
            weight[tuple(map(slice, old[name].shape))] = old[name]
    return grown


def _predates_additions(recipe: Recipe, model: CorefModel) -> bool:
    """Whether the output holds a run that began when its checkpoint, such as the bundled one, had no additions."""
    stored = stored_shape(Path(recipe.output), "features.table.weight")
    return stored is not None and stored[0] < len(model.features.table.weight)


def _without_additions(model: CorefModel) -> CorefModel:
    """Its weights are still to come, from the run's state."""
    model.config.update(dict.fromkeys(_ADDITIONS, False) | {"choosers": []})
    return HeadCorefModel(model.config)


def _cut_down(recipe: Recipe, encoder: Any, tokenizer: Any) -> Any:
    if (settings := recipe.encoder) is None:
        return tokenizer
    documents = [document for path in settings.vocabulary for document in read_documents(recipe.locate(path))]
    if not documents and (settings.new_pieces or settings.feed_forward):
        documents = [document for corpus in recipe.train for document in recipe.read(corpus, tags_suffice=True)]
    return cut_down(encoder, tokenizer, settings, [document.text for document in documents])


def _from_encoder(recipe: Recipe, settings: dict[str, Any]) -> tuple[CorefModel, Any]:
    assert recipe.encoder is not None
    encoder, tokenizer = load_encoder(recipe.encoder)
    tokenizer = _cut_down(recipe, encoder, tokenizer)
    detected = {
        "encoder_input": "morphemes" if reads_morphemes(tokenizer.get_vocab()) else "text",
        "window_length": min(512, _longest_window(encoder.config)),
    }
    kind: type[CorefModel] = HeadCorefModel if recipe.span_ranker is None else SpanRankerModel
    settings |= recipe.span_ranker.model_dump() if recipe.span_ranker else {}
    return kind.from_encoder(encoder, schemes=recipe.schemes(), **detected | settings), tokenizer


def _from_checkpoint(recipe: Recipe, settings: dict[str, Any]) -> tuple[CorefModel, Any]:
    model, tokenizer = load_checkpoint(recipe.checkpoint, **{k: v for k, v in settings.items() if k in _CHANGEABLE})
    if isinstance(model, SpanRankerModel):
        raise InputError(f"checkpoint: {recipe.checkpoint} is a span ranker, and only the pointer model is fine-tuned")
    if _predates_additions(recipe, model):
        model = _without_additions(model)
    if additions := [name for name in _ADDITIONS if settings.get(name) and not getattr(model.config, name)]:
        model = _with_additions(model, additions)
    for name, value in settings.items():
        if getattr(model.config, name) != value:
            allowed = f"change only {', '.join(_CHANGEABLE)}, and turn on {', '.join(_ADDITIONS)}"
            raise InputError(f"model.{name}: fine-tuning can {allowed}")
    # A new scheme starts out as the default one.
    added = [scheme for scheme in recipe.schemes() if scheme not in model.config.schemes]
    known = model.features.schemes.weight.detach()
    model.features.schemes = nn.Embedding.from_pretrained(torch.cat([known, *[known[:1]] * len(added)]), freeze=False)
    model.config.schemes = [*model.config.schemes, *added]
    tokenizer = _cut_down(recipe, model.encoder, tokenizer)
    model.config.encoder_config = model.encoder.config
    return model, tokenizer


def _longest_window(encoder_config: Any) -> int:
    reserved = encoder_config.pad_token_id + 1 if "roberta" in encoder_config.model_type else 0
    return getattr(encoder_config, "max_position_embeddings", 512) - reserved


def starting_point(recipe: Recipe) -> tuple[CorefModel, Any]:
    build = _from_encoder if recipe.checkpoint is None else _from_checkpoint
    teacher = (
        read_settings(checkpoint_folder(recipe.distillation.teachers[0]))[1] if recipe.distillation else Settings()
    )
    taught = {name: True for name in _ADDITIONS if getattr(teacher, name)}
    model, tokenizer = build(recipe, taught | recipe.model.model_dump(exclude_unset=True))
    if model.config.use_discourse and not model.config.choosers:
        model.config.choosers = teacher.choosers
    if model.config.window_length > (longest := _longest_window(model.config.encoder_config)):
        raise InputError(f"model.window_length = {model.config.window_length}: this encoder reads at most {longest}")
    for corpus in recipe.dev:
        if corpus.scheme not in model.config.schemes:
            raise InputError(f"dev: {corpus.path} has the scheme {corpus.scheme!r}, which no training corpus has")
    return model, tokenizer
