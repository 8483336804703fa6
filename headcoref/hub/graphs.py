"""A loaded model's ONNX graphs."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from headcoref_core.cache import Cache, Entry, write_entry
from headcoref_core.runtime.onnx_graphs import (
    BLUEPRINT_FILE,
    graphs_for,
    graphs_key,
    keep_blueprint,
    shapes_in,
    stored_blueprint,
)


def weights_of(model: Any) -> dict[str, np.ndarray]:
    return {name: tensor.detach().float().cpu().numpy() for name, tensor in model.state_dict().items()}


def _home(model: Any) -> Path | None:
    return Path(model.name_or_path) if model.name_or_path else None


def blueprint_of(model: Any) -> Entry:
    shapes = {name: tensor.shape for name, tensor in model.state_dict().items() if not name.startswith("encoder.")}
    blueprint = stored_blueprint(model.config, _home(model))
    if blueprint is None or shapes_in(blueprint) != shapes:
        from ..network.export import export_blueprint

        keep_blueprint(blueprint := export_blueprint(model))
    return blueprint


def graphs_of(model: Any) -> dict[str, bytes]:
    return graphs_for(blueprint_of(model), weights_of(model), model.config, _home(model))


def write_blueprint(model: Any, folder: str | os.PathLike[str]) -> None:
    write_entry(Path(folder, BLUEPRINT_FILE), blueprint_of(model))


def write_ready_graphs(model: Any, folder: Path) -> None:
    Cache("graphs", folder).put(graphs_key(blueprint_of(model), weights_of(model), model.config), graphs_of(model))
