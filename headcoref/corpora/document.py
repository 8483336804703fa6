"""The document type that every reader yields."""

from dataclasses import dataclass, field

from ..model.analysis import Passage, Span


@dataclass(kw_only=True)
class Document(Passage):
    """`clusters` is None where nobody labelled the text, and empty where there was nothing to label."""

    id: str | int
    clusters: list[list[Span]] | None = None
    # The sentences and their tokens, where the format has them.
    tokens: list[list[Span]] | None = None
    # The annotated head token of each mention, where the format has one.
    heads: dict[Span, Span] = field(default_factory=dict)
