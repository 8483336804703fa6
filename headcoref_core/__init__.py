"""All of headcoref that needs neither torch nor transformers."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .given_clusters import rewrite, view
    from .integrations.datasets_map import map_dataset
    from .integrations.ray_data import map_ray
    from .light import load
    from .text.edits import source_span

__all__ = ["load", "map_dataset", "map_ray", "rewrite", "source_span", "view"]
# Each is imported on first use, so that scoring a file does not wait for ONNX Runtime.
_HOMES = {
    "load": "light",
    "map_dataset": "integrations.datasets_map",
    "map_ray": "integrations.ray_data",
    "rewrite": "given_clusters",
    "source_span": "text.edits",
    "view": "given_clusters",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)
