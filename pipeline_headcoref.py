"""Re-exports `HeadCorefPipeline`. The code is in headcoref/model, the flat folder that travels with a checkpoint."""

from headcoref import HeadCorefPipeline

__all__ = ["HeadCorefPipeline"]
