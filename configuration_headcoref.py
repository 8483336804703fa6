"""Re-exports `HeadCorefConfig`. The code is in headcoref/model, the flat folder that travels with a checkpoint."""

from headcoref import HeadCorefConfig

__all__ = ["HeadCorefConfig"]
