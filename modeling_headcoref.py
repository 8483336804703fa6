"""Re-exports `HeadCorefModel`. The code is in headcoref/model, the flat folder that travels with a checkpoint."""

from headcoref import HeadCorefModel

__all__ = ["HeadCorefModel"]
