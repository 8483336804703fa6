"""A model's two ONNX graphs: the reader of blocks, which holds the encoder, and the linker.

The parts above the encoder are exported from the torch modules as a blueprint, which holds no weights and ships with
a checkpoint. A first start fills it, which needs no torch, and the cache keeps the result.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields
from pathlib import Path

import numpy as np

from ..cache import Cache, Entry, key_of, read_entry
from ..settings import Settings
from .checks import check_fit

BLUEPRINT_FILE = "graphs.zip"
# Raise it when the graphs' inputs or outputs change. A stored blueprint of another format is exported again.
BLUEPRINT_FORMAT = 1
Weights = Mapping[str, np.ndarray]

_ENCODERS = ("bert", "electra", "roberta", "xlm-roberta")
_REQUIRED_SETTINGS = ("use_attention_masking", "use_head_targets", "use_start_pointer")
_BUILDING_CODE = ("onnx_builder.py", "onnx_encoder.py", "onnx_filling.py", "onnx_loops.py")
_ENCODER_SETTINGS = ("model_type", "hidden_act", "num_attention_heads", "layer_norm_eps", "pad_token_id")
_ENCODER_SIZES = ("num_hidden_layers", "intermediate_size", "vocab_size", "max_position_embeddings", "type_vocab_size")


def unsupported_setting(config: Settings) -> str | None:
    """What the graphs do not cover in a model, if anything."""
    encoder = config.encoder_config
    if encoder.model_type not in _ENCODERS:
        return f"{encoder.model_type} encoders"
    if encoder.hidden_act not in ("gelu", "relu"):
        return f"the {encoder.hidden_act} activation"
    return next((f"{name}=False" for name in _REQUIRED_SETTINGS if not getattr(config, name)), None)


def structure_of(config: Settings) -> bytes:
    """All that a blueprint depends on. Defaults are left out, so that a new setting leaves stored ones valid."""
    changed = {
        field.name: getattr(config, field.name)
        for field in fields(Settings)
        if field.name.startswith(("use_", "rnn_", "max_", "language", "feature_", "match_", "start_", "link_"))
        and getattr(config, field.name) != field.default
    }
    sizes = {"schemes": len(config.schemes), "encoder_width": config.encoder_config.hidden_size}
    return json.dumps({"format_version": BLUEPRINT_FORMAT, **sizes, **changed}, sort_keys=True).encode()


def stored_blueprint(config: Settings, folder: Path | None) -> Entry | None:
    """The one that came with the checkpoint, or else one that was exported here for the same structure."""
    structure = structure_of(config)
    shipped = folder and read_entry(folder / BLUEPRINT_FILE)
    if shipped and shipped.get("structure.json") == structure:
        return shipped
    return Cache("blueprint").get(key_of([structure]))


def keep_blueprint(blueprint: Entry) -> None:
    with suppress(OSError):
        Cache("blueprint").put(key_of([blueprint["structure.json"]]), blueprint)


def shapes_in(blueprint: Entry) -> dict[str, tuple[int, ...]]:
    """Of the weights above the encoder."""
    return {name: tuple(shape) for name, shape in json.loads(blueprint["shapes.json"]).items()}


def build_graphs(blueprint: Entry, weights: Weights, config: Settings, quantise: bool = True) -> dict[str, bytes]:
    from .onnx_builder import serialise
    from .onnx_encoder import encoder_graph, encoder_shapes
    from .onnx_filling import filled_graph
    from .onnx_loops import for_each_block

    shapes = shapes_in(blueprint) | encoder_shapes(config.encoder_config)
    misshapen = [name for name in shapes.keys() & weights.keys() if weights[name].shape != shapes[name]]
    check_fit(shapes.keys() - weights.keys(), weights.keys() - shapes.keys(), misshapen)
    # Checkpoints without discourse keep the slower arithmetic that they were released with. Another order of
    # operations rounds differently, and in int8 that is enough to move a few links.
    how = {"quantise": quantise, "first_arithmetic": not config.use_discourse}
    reader, linker = (filled_graph(blueprint[f"{name}.onnx"], weights, **how) for name in ("reader", "linker"))
    encoder = encoder_graph(weights, config, **how)
    reader = for_each_block(encoder, reader, config.encoder_config.hidden_size)
    return {"reader": serialise(reader), "linker": serialise(linker)}


def graphs_key(blueprint: Entry, weights: Weights, config: Settings) -> str:
    """Changes with the weights, the settings, and the code that builds the graphs."""
    of_encoder = [getattr(config.encoder_config, name) for name in (*_ENCODER_SETTINGS, *_ENCODER_SIZES)]
    encoder = json.dumps([*of_encoder, config.window_length])
    code = [Path(__file__).with_name(name).read_bytes() for name in _BUILDING_CODE]
    return key_of(
        [encoder, *code, *blueprint.values(), *(p for name in sorted(weights) for p in (name, weights[name]))]
    )


def graphs_for(blueprint: Entry, weights: Weights, config: Settings, folder: Path | None) -> dict[str, bytes]:
    """The graphs that `headcoref export` put beside the weights, or cached ones, or new ones."""
    key = graphs_key(blueprint, weights, config)
    if graphs := (folder and Cache("graphs", folder).get(key)) or Cache("graphs").get(key):
        return graphs
    graphs = build_graphs(blueprint, weights, config)
    with suppress(OSError):
        Cache("graphs").put(key, graphs)
    return graphs
