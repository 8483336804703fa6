"""The document type that every reader yields."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field

from ..text.analysis import Passage, Span
from ..text.annotation import Annotation
from ..text.annotation import Dropped as Dropped
from ..text.annotation import Spoken as Spoken
from .skipped import Skipped


@dataclass(kw_only=True)
class Document(Passage, Annotation):
    """`clusters` is None where nobody labelled the text, and empty where there was nothing to label."""

    id: str | int
    # The sentences and their tokens, where the format has them.
    tokens: list[list[Span]] | None = None
    # The annotated head token of each mention, where the format has one.
    heads: dict[Span, Span] = field(default_factory=dict)
    # For each of `dependencies`, the index of the one that governs it, or -1.
    governors: list[int] | None = None
    # The sentences that `dropped` was labelled by.
    sentences: list[Span] | None = None


def tidy_clusters(clusters: Iterable[Iterable[Span]], skipped: Skipped, place: str) -> list[list[Span]]:
    """Clusters in the order of the text. A span that repeats stays in the first cluster that has it."""
    seen: set[Span] = set()
    tidy = []
    for cluster in clusters:
        kept = []
        for span in cluster:
            if span in seen:
                skipped.add("repeating a span", place)
            else:
                seen.add(span)
                kept.append(span)
        if kept:
            tidy.append(sorted(kept))
    return sorted(tidy)


def join_tokens(sentences: Iterable[Iterable[str]]) -> tuple[str, list[list[Span]]]:
    """A text with a sentence a line and spaces between tokens, and the tokens' spans in it."""
    lines, spans, position = [], [], 0
    for sentence in map(list, sentences):
        if sentence:
            lines.append(" ".join(sentence))
            spans.append([(start := position, (position := start + len(token) + 1) - 1) for token in sentence])
    return "\n".join(lines), spans


def find_words(text: str, start: int = 0, end: int | None = None) -> list[Span]:
    return [word.span() for word in re.compile(r"\S+").finditer(text, start, len(text) if end is None else end)]


def find_loosely(phrase: str, text: str, start: int, end: int) -> Span | None:
    """Where a phrase stands in `text[start:end]`, however either is spaced."""
    letters = "".join(phrase.split())
    match = re.compile(r"\s*".join(map(re.escape, letters))).search(text, start, end) if letters else None
    return match.span() if match else None


def composed(text: str) -> str:
    """For formats whose offsets were counted on composed Hangul, whatever a later tool did to the file."""
    return re.sub("[\u1100-\u11ff]+", lambda jamo: unicodedata.normalize("NFC", jamo[0]), text)
