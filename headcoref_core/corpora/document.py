"""The document type that every reader yields."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from ..clusters.results import Result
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
    # The lines that a CoNLL-U file had for it, so that writing keeps their sentences, ids and columns.
    conllu_lines: list[str] | None = field(default=None, compare=False, repr=False)


def _with_clusters(document: Document, kept: list[tuple[list[Span], int]], skipped: Skipped, place: str) -> Document:
    """`kept` has each new cluster with its old index. What points to a cluster follows it."""
    index = {old: new for new, (_, old) in enumerate(kept)}

    def follow(items: list[Any] | None) -> list[Any] | None:
        for _ in (item for item in items or [] if item.cluster not in index):
            skipped.add("dropped or quoted, with no written mention", place)
        return items and [item._replace(cluster=index[item.cluster]) for item in items if item.cluster in index]

    return replace(
        document,
        clusters=None if document.clusters is None else [cluster for cluster, _ in kept],
        types=document.types and [document.types[old] for _, old in kept],
        dropped=follow(document.dropped),
        quotations=follow(document.quotations),
    )


def without_empty_clusters(document: Document, skipped: Skipped, place: str) -> Document:
    kept = [(cluster, index) for index, cluster in enumerate(document.clusters or []) if cluster]
    return _with_clusters(document, kept, skipped, place)


def tidy(document: Document, skipped: Skipped, place: str) -> Document:
    """Puts the clusters in the order of the text. A span that repeats stays in the first cluster that has it."""
    seen: set[Span] = set()
    kept = []
    for index, cluster in enumerate(document.clusters or []):
        spans = []
        for span in cluster:
            if span in seen:
                skipped.add("repeating a span", place)
            else:
                seen.add(span)
                spans.append(span)
        if spans:
            kept.append((sorted(spans), index))
    return _with_clusters(document, sorted(kept), skipped, place)


def with_result(document: Document, result: Result) -> Document:
    """The document with a system's answers in place of all its own labels."""
    found: dict[str, Any] = dict(result)
    clusters, dropped, quotations = found["clusters"], found.get("dropped"), found.get("quotations")
    types = [cluster.get("type") for cluster in clusters]
    return replace(
        document,
        clusters=[[(mention["start"], mention["end"]) for mention in cluster["mentions"]] for cluster in clusters],
        heads={},
        types=types if any(types) else None,
        sentences=None,
        dropped=dropped and [Dropped(d["start"], d["end"], d["role"], d["cluster"]) for d in dropped],
        quotations=quotations
        and [Spoken(q["start"], q["end"], q["cluster"]) for q in quotations if q["cluster"] is not None],
    )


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
