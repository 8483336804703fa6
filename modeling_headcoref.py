"""Re-exports `HeadCorefModel`. The code is in headcoref/hub."""

from headcoref import HeadCorefModel

__all__ = ["HeadCorefModel"]
