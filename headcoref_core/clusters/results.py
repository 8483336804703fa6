"""Clusters as the caller sees them: named, and in the offsets of the caller's own string."""

from typing import NotRequired, TypedDict

from ..blocks.layout import Layout
from ..settings import Settings
from ..text.analysis import Analysis, Span
from ..text.edits import Edit
from .decoding import Mention, Pointers, find_scored_clusters
from .entities import Found, find_entities
from .naming import Namer, best_name
from .options import Options
from .phrases import own_start, tidy_edges

_MARKS = ("SS", "SF", "SP", "SE", "SW")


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


def _described(analysis: Analysis, cluster: list[Mention], taken: set[Span]) -> ClusterResult | None:
    text, cluster = analysis.clean, sorted(cluster)
    phrases = [analysis.morphemes[mention.first : mention.last + 1] for mention in cluster]
    spans = [(analysis.morphemes[m.first].start, analysis.morphemes[m.last + m.after].end) for m in cluster]
    mentions: list[MentionResult] = []
    kept = []
    for mention, phrase, span in zip(cluster, phrases, tidy_edges(text.text, spans, analysis.names), strict=True):
        start, end = text.source_span(*span)
        if (start, end) not in taken:  # Tidying can make two spans one.
            taken.add((start, end))
            kept.append(phrase)
            mentions.append(
                {"text": text.source[start:end], "start": start, "end": end, "score": round(mention.score, 4)}
            )
    if len(mentions) < min(len(cluster), 2):
        return None
    return {"name": best_name([mention["text"] for mention in mentions], kept), "mentions": mentions}


def describe(analysis: Analysis, clusters: list[list[Mention]]) -> Result:
    taken: set[Span] = set()
    described = filter(None, (_described(analysis, cluster, taken) for cluster in clusters))
    return {"clusters": sorted(described, key=lambda cluster: cluster["mentions"][0]["start"])}


def _predicate_span(analysis: Analysis, head: int) -> Span:
    """The word that holds the ending, without the marks around it."""
    morphemes, first = analysis.morphemes, analysis.heads[head].morpheme
    end = morphemes[first].end
    while (
        first and morphemes[first - 1].end >= morphemes[first].start and not morphemes[first - 1].tag.startswith(_MARKS)
    ):
        first -= 1
    return analysis.clean.source_span(morphemes[first].start, max(end, morphemes[first].start + 1))


def _quotations(analysis: Analysis, entities: list[Found]) -> list[QuotationResult]:
    assert analysis.page is not None
    speakers = {
        analysis.morphemes[analysis.heads[spoken.head].morpheme].start: (number, round(spoken.score, 4))
        for number, entity in enumerate(entities)
        for spoken in entity.quotations
    }
    quotations: list[QuotationResult] = []
    for span in analysis.page.quotations:
        (start, end), (cluster, score) = analysis.clean.source_span(*span), speakers.get(span[0], (None, 0.0))
        quotations.append({"start": start, "end": end, "cluster": cluster, "score": score})
    return quotations


def describe_entities(analysis: Analysis, found: list[Found], options: Options) -> Result:
    taken: set[Span] = set()
    described, namer = [], Namer(analysis)
    for entity in found:
        is_pointed_to = (options.dropped and entity.dropped) or (options.speakers and entity.quotations)
        is_wanted = len(entity.mentions) > 1 or is_pointed_to or entity.name in options.known
        if not is_wanted and not (options.singletons and entity.mentions[0].score >= 0.5):
            continue
        mentions = [m._replace(first=own_start(analysis.morphemes, m.first, m.last)) for m in entity.mentions]
        if cluster := _described(analysis, mentions, taken):
            cluster["name"] = entity.name or namer.as_written(cluster["mentions"], entity.type) or cluster["name"]
            if entity.type:
                cluster = {"name": cluster["name"], "type": entity.type, "mentions": cluster["mentions"]}
            described.append((cluster, entity))
    described.sort(key=lambda pair: pair[0]["mentions"][0]["start"])
    result: Result = {"clusters": [cluster for cluster, _ in described]}
    if options.dropped:
        dropped = sorted(
            (*_predicate_span(analysis, referent.head), role, number, round(referent.score, 4))
            for number, (_, entity) in enumerate(described)
            for referent, role in entity.dropped
        )
        result["dropped"] = [{"start": a, "end": b, "role": r, "cluster": c, "score": s} for a, b, r, c, s in dropped]
    if options.speakers:
        result["quotations"] = _quotations(analysis, [entity for _, entity in described])
    return result


def find_result(layout: Layout, pointers: Pointers, config: Settings, options: Options) -> Result:
    if config.use_discourse:
        return describe_entities(layout.analysis, find_entities(layout, pointers, config, options), options)
    clusters = find_scored_clusters(layout, pointers, config, options.scheme, options.threshold, options.singletons)
    return describe(layout.analysis, clusters)
