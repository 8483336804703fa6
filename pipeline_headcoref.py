"""Re-exports `HeadCorefPipeline`. The code is in headcoref/hub."""

from headcoref import HeadCorefPipeline

__all__ = ["HeadCorefPipeline"]
