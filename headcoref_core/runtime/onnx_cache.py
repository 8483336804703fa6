"""Keep built graphs on disk. The cache only saves time: any fault in it leads to a rebuild."""

import hashlib
import json
import os
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from ..atomic import replacing
from ..settings import Settings

GRAPHS = ("encoder", "reader", "linker")
_GRAPH_SOURCES = ("onnx_builder.py", "onnx_graphs.py", "onnx_recurrent.py")
_ENCODER_SETTINGS = ("model_type", "num_attention_heads", "layer_norm_eps", "pad_token_id")


def cache_folder() -> Path:
    if folder := os.environ.get("HEADCOREF_CACHE"):
        return Path(folder)
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "headcoref")


def graph_file_name(weights: Mapping[str, np.ndarray], config: Settings) -> str:
    """A name that changes with the weights, the settings, and the code that builds the graphs."""
    settings = {name: value for name, value in vars(config).items() if name.startswith(("use_", "rnn_", "max_"))}
    settings |= {name: getattr(config.encoder_config, name) for name in _ENCODER_SETTINGS}
    digest = hashlib.sha256(json.dumps(settings, sort_keys=True).encode())
    for source in _GRAPH_SOURCES:
        digest.update((Path(__file__).parent / source).read_bytes())
    for name in sorted(weights):
        digest.update(f"{name}{weights[name].shape}".encode())
        digest.update(np.ascontiguousarray(weights[name]).data)
    return f"graphs-{digest.hexdigest()[:24]}.zip"


def _read(path: Path) -> dict[str, bytes] | None:
    # A zip file carries checksums, so damage is noticed.
    with suppress(OSError, KeyError, EOFError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return {name: archive.read(f"{name}.onnx") for name in GRAPHS}
    return None


def _write(path: Path, graphs: Mapping[str, bytes]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        for name, graph in graphs.items():
            archive.writestr(f"{name}.onnx", graph)


def weights_of(model: Any) -> dict[str, np.ndarray]:
    return {name: tensor.detach().float().cpu().numpy() for name, tensor in model.state_dict().items()}


def graphs_for(model: Any) -> dict[str, bytes]:
    return graphs_from(weights_of(model), model.config, Path(model.name_or_path))


def graphs_from(weights: Mapping[str, np.ndarray], config: Settings, folder: Path) -> dict[str, bytes]:
    """A model's graphs: exported beside its weights, cached, or newly built."""
    name = graph_file_name(weights, config)
    if graphs := _read(folder / name) or _read(cache_folder() / name):
        return graphs
    from .onnx_graphs import build_graphs

    graphs = build_graphs(weights, config)
    with suppress(OSError):
        _write(cache_folder() / name, graphs)
    return graphs


def export_graphs(model: Any, folder: Path) -> None:
    _write(folder / graph_file_name(weights_of(model), model.config), graphs_for(model))
