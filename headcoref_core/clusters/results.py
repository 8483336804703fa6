"""Clusters as the caller sees them: named, and in the offsets of the caller's own string."""

from collections.abc import Iterable
from typing import NotRequired, TypedDict

from ..blocks.layout import Layout
from ..settings import Settings
from ..text.analysis import Analysis, Span
from ..text.edits import Edit
from .decoding import Mention, Pointers, find_scored_clusters
from .entities import Found, find_entities
from .naming import Namer, best_name
from .options import Options
from .phrases import after_owner, tidy_edges, word_start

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


# A mention as the caller sees it, as it was found, and its span in the clean text.
Placed = tuple[MentionResult, Mention, Span]


def _span(analysis: Analysis, mention: Mention) -> Span:
    return analysis.morphemes.starts[mention.first], analysis.morphemes.ends[mention.last + mention.after]


def _placed(analysis: Analysis, cluster: list[Mention], spans: list[Span], taken: set[Span]) -> list[Placed]:
    """Empty where too few are left to make a cluster, since tidying can make two spans one."""
    text, placed = analysis.clean, list[Placed]()
    for mention, span in zip(cluster, tidy_edges(text.text, spans, analysis.names), strict=True):
        start, end = in_source = text.source_span(*span)
        if in_source not in taken:
            taken.add(in_source)
            score = round(mention.score, 4)
            placed.append(({"text": text.source[start:end], "start": start, "end": end, "score": score}, mention, span))
    return placed if len(placed) >= min(len(cluster), 2) else []


def _likeliest_name(analysis: Analysis, placed: list[Placed]) -> str:
    phrases = [(mention.first, mention.last + 1) for _, mention, _ in placed]
    return best_name(analysis.morphemes, [own["text"] for own, _, _ in placed], phrases)


def describe(analysis: Analysis, clusters: list[list[Mention]]) -> Result:
    taken: set[Span] = set()
    described: list[ClusterResult] = []
    for cluster in map(sorted, clusters):
        if placed := _placed(analysis, cluster, [_span(analysis, mention) for mention in cluster], taken):
            described.append({"name": _likeliest_name(analysis, placed), "mentions": [own for own, _, _ in placed]})
    return {"clusters": sorted(described, key=lambda cluster: cluster["mentions"][0]["start"])}


def _predicate_span(analysis: Analysis, head: int) -> Span:
    """The word that holds the ending, without the marks around it."""
    starts, ends, tags = analysis.morphemes.starts, analysis.morphemes.ends, analysis.morphemes.tags
    first = last = analysis.heads[head].morpheme
    while first and ends[first - 1] >= starts[first] and not tags[first - 1].startswith(_MARKS):
        first -= 1
    return analysis.clean.source_span(starts[first], max(ends[last], starts[first] + 1))


def _quotations(analysis: Analysis, entities: list[Found]) -> list[QuotationResult]:
    assert analysis.page is not None
    speakers = {
        analysis.morphemes.starts[analysis.heads[spoken.head].morpheme]: (number, round(spoken.score, 4))
        for number, entity in enumerate(entities)
        for spoken in entity.quotations
    }
    quotations: list[QuotationResult] = []
    for span in analysis.page.quotations:
        (start, end), (cluster, score) = analysis.clean.source_span(*span), speakers.get(span[0], (None, 0.0))
        quotations.append({"start": start, "end": end, "cluster": cluster, "score": score})
    return quotations


def _own_span(analysis: Analysis, mention: Mention) -> Span:
    text, (start, end) = analysis.clean.text, _span(analysis, mention)
    return word_start(text, after_owner(text, analysis.morphemes, mention.first, mention.last + 1, start, end)), end


def describe_entities(analysis: Analysis, found: Iterable[Found], options: Options) -> Result:
    taken: set[Span] = set()
    described: list[tuple[ClusterResult, Found]] = []
    namer = Namer(analysis)
    for entity in found:
        if placed := _placed(analysis, entity.mentions, [_own_span(analysis, m) for m in entity.mentions], taken):
            mentions = [own for own, _, _ in placed]
            name = entity.name or namer.as_written(
                [own["text"] for own in mentions], [p[2] for p in placed], entity.type
            )
            name = name or _likeliest_name(analysis, placed)
            cluster: ClusterResult = (
                {"name": name, "type": entity.type, "mentions": mentions}
                if entity.type
                else {"name": name, "mentions": mentions}
            )
            entity.mentions.clear()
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
