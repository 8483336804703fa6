"""Re-exports `HeadCorefConfig`. The code is in headcoref/hub."""

from headcoref import HeadCorefConfig

__all__ = ["HeadCorefConfig"]
