"""English pronouns: the systems of Suresh (2019) for the GAP task. `docs/gap.md` describes them."""

from .names import rank_names

__all__ = ["rank_names"]
