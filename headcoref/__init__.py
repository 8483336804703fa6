"""Coreference resolution for Korean. Importing this registers the config, the model and the pipeline task."""

from .given_clusters import rewrite, view
from .integrations.datasets_map import map_dataset
from .integrations.ray_data import map_ray
from .loading import load, load_etri, register
from .model.configuration_headcoref import HeadCorefConfig
from .model.edits import source_span
from .model.modeling_headcoref import HeadCorefModel
from .model.pipeline_headcoref import HeadCorefPipeline

__all__ = [
    "HeadCorefConfig",
    "HeadCorefModel",
    "HeadCorefPipeline",
    "load",
    "load_etri",
    "map_dataset",
    "map_ray",
    "rewrite",
    "source_span",
    "view",
]
__version__ = "0.1.0"

register()
