"""Clusters as the caller sees them: named, and in the offsets of the caller's own string."""

from typing import NotRequired, TypedDict

from ..text.analysis import Analysis
from ..text.edits import Edit
from .decoding import Mention
from .phrases import best_name, tidy_edges


class MentionResult(TypedDict):
    text: str
    start: int
    end: int
    score: float


class ClusterResult(TypedDict):
    name: str
    mentions: list[MentionResult]


class Result(TypedDict):
    clusters: list[ClusterResult]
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
