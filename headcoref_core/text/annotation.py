"""What someone has said of a text: who is meant where. Offsets are code points in that text."""

from dataclasses import dataclass
from typing import NamedTuple

from .analysis import Span


class Dropped(NamedTuple):
    """A subject or owner that is left out. The span is its sentence or its predicate."""

    start: int
    end: int
    role: str
    cluster: int


class Spoken(NamedTuple):
    """A quotation, marks included, and its speaker."""

    start: int
    end: int
    cluster: int


@dataclass(kw_only=True)
class Annotation:
    """Each field is None where nobody labelled it. A `cluster`, and the place of a type, index `clusters`."""

    clusters: list[list[Span]] | None = None
    types: list[str | None] | None = None
    dropped: list[Dropped] | None = None
    quotations: list[Spoken] | None = None
