"""Coreference resolution for Korean. Importing this registers the config, the model and the pipeline task."""

from .loading import load, load_etri, register
from .model.configuration_headcoref import HeadCorefConfig
from .model.modeling_headcoref import HeadCorefModel
from .model.pipeline_headcoref import HeadCorefPipeline

__all__ = ["HeadCorefConfig", "HeadCorefModel", "HeadCorefPipeline", "load", "load_etri"]
__version__ = "0.1.0"

register()
