"""Coreference resolution for Korean. Importing this registers the config, the model and the pipeline task."""

from headcoref_core.given_clusters import rewrite, view
from headcoref_core.integrations.datasets_map import map_dataset
from headcoref_core.integrations.ray_data import map_ray
from headcoref_core.text.edits import source_span

from .hub.configuration_headcoref import HeadCorefConfig
from .hub.modeling_headcoref import HeadCorefModel
from .hub.pipeline_headcoref import HeadCorefPipeline
from .hub.processing_headcoref import HeadCorefProcessor
from .loading import load, load_etri, register

__all__ = [
    "HeadCorefConfig",
    "HeadCorefModel",
    "HeadCorefPipeline",
    "HeadCorefProcessor",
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
