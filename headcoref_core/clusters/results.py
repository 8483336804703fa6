"""Clusters as the caller sees them: named, and in the offsets of the caller's own string."""

from typing import NotRequired, TypedDict

from ..blocks.layout import Layout
from ..settings import Settings
from ..text.analysis import Analysis
from ..text.edits import Edit
from .decoding import Mention, Pointers, find_scored_clusters
from .options import Options
from .phrases import best_name, tidy_edges


class MentionResult(TypedDict):
    text: str
    start: int
    end: int
    score: float


class ClusterResult(TypedDict):
    name: str
    type: NotRequired[str]
    mentions: list[MentionResult]


class DroppedResult(TypedDict):
    """The span is the predicate's."""

    start: int
    end: int
    role: str
    cluster: int
    score: float


class QuotationResult(TypedDict):
    start: int
    end: int
    cluster: int | None
    score: float


class Result(TypedDict):
    clusters: list[ClusterResult]
    dropped: NotRequired[list[DroppedResult]]
    quotations: NotRequired[list[QuotationResult]]
    rewritten: NotRequired[str]
    edits: NotRequired[list[Edit]]


def describe(analysis: Analysis, clusters: list[list[Mention]]) -> Result:
    text, described, taken = analysis.clean, [], set()
    for cluster in map(sorted, clusters):
        phrases = [analysis.morphemes[mention.first : mention.last + 1] for mention in cluster]
        spans = [(analysis.morphemes[m.first].start, analysis.morphemes[m.last + m.after].end) for m in cluster]
        spans = tidy_edges(text.text, spans, analysis.names)
        mentions: list[MentionResult] = []
        kept = []
        for mention, phrase, span in zip(cluster, phrases, spans, strict=True):
            start, end = text.source_span(*span)
            if (start, end) not in taken:  # Tidying can make two spans one.
                taken.add((start, end))
                kept.append(phrase)
                mentions.append(
                    {"text": text.source[start:end], "start": start, "end": end, "score": round(mention.score, 4)}
                )
        if len(mentions) >= min(len(cluster), 2):
            name = best_name([mention["text"] for mention in mentions], kept)
            described.append(ClusterResult(name=name, mentions=mentions))
    return {"clusters": sorted(described, key=lambda cluster: cluster["mentions"][0]["start"])}


def find_result(layout: Layout, pointers: Pointers, config: Settings, options: Options) -> Result:
    clusters = find_scored_clusters(layout, pointers, config, options.scheme, options.threshold, options.singletons)
    return describe(layout.analysis, clusters)
