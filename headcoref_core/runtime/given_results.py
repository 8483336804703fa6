"""Check the clusters and results that a caller brings."""

from collections.abc import Iterable, Mapping
from typing import Any

from ..text.edits import checked_span
from ..text.labels import ROLES, TYPES
from .checks import check_fraction

# A mention's start and end in the caller's text, and its score.
ScoredSpan = tuple[int, int, float]


def scored_span(mention: Any, text: str, place: str) -> ScoredSpan:
    if not isinstance(mention, Mapping):
        return *checked_span(mention, len(text), place, shortest=1), 1.0
    start, end = checked_span((mention.get("start"), mention.get("end")), len(text), place, shortest=1)
    if mention.get("text", text[start:end]) != text[start:end]:
        raise ValueError(f"{place} is {mention['text']!r}, but the text has {text[start:end]!r} there.")
    check_fraction(f"{place}: its score", mention.get("score", 1.0))
    return start, end, mention.get("score", 1.0)


def checked_clusters(text: Any, clusters: Any) -> list[list[ScoredSpan]]:
    """From lists of (start, end), or from the pipeline's result or its `clusters`. A bare span has the score 1."""
    if not isinstance(text, str):
        raise TypeError(f"The text is {type(text).__name__}, not str.")
    clusters = clusters.get("clusters") if isinstance(clusters, Mapping) else clusters
    if not isinstance(clusters, Iterable):
        raise TypeError(f"The clusters must be a list of lists of (start, end), not {clusters!r:.60}.")
    checked = []
    for number, cluster in enumerate(clusters):
        mentions = cluster.get("mentions") if isinstance(cluster, Mapping) else cluster
        if not isinstance(mentions, Iterable):
            raise TypeError(f"Cluster {number} must be a list of (start, end), not {cluster!r:.60}.")
        checked.append([scored_span(m, text, f"Mention {at} of cluster {number}") for at, m in enumerate(mentions)])
    return checked


def _described(cluster: Any, number: int) -> dict[str, Any]:
    name, kind = (cluster.get(key) if isinstance(cluster, Mapping) else None for key in ("name", "type"))
    if not isinstance(name, str | None):
        raise TypeError(f"The name of cluster {number} is {type(name).__name__}, not str.")
    if kind is not None and kind not in TYPES:
        raise ValueError(f"Cluster {number} has the type {kind!r:.60}. Choose from: {', '.join(TYPES)}.")
    return {"name": name and name.strip(), "type": kind}


def _pointing(item: Any, text: str, clusters: int, place: str, has_role: bool) -> dict[str, Any]:
    """A dropped subject, or a quotation, which may have no speaker."""
    if not isinstance(item, Mapping):
        raise TypeError(f'{place} must have "start", "end" and "cluster", not {item!r:.60}.')
    start, end, score = scored_span(item, text, place)
    cluster, role = item.get("cluster"), item.get("role", ROLES[0])
    if (has_role or cluster is not None) and (isinstance(cluster, bool) or cluster not in range(clusters)):
        raise ValueError(f"{place} points to cluster {cluster!r:.60}, and there are {clusters}.")
    if role not in ROLES:
        raise ValueError(f"{place} has the role {role!r:.60}. Choose from: {', '.join(ROLES)}.")
    return {"start": start, "end": end, "score": score, "cluster": cluster and int(cluster), "role": role}


def checked_result(text: Any, given: Any, dropped: bool | None) -> dict[str, Any]:
    """From clusters or a whole result. `dropped` asks for its dropped subjects, or leaves them out."""
    whole = given if isinstance(given, Mapping) else {"clusters": given}
    listed = list(whole["clusters"]) if isinstance(whole.get("clusters"), Iterable) else whole.get("clusters")
    clusters = [
        _described(cluster, number) | {"mentions": [{"start": a, "end": b, "score": score} for a, b, score in spans]}
        for number, (spans, cluster) in enumerate(zip(checked_clusters(text, listed), listed or (), strict=True))
    ]
    if dropped and whole.get("dropped") is None:
        raise ValueError('dropped=True needs a result that has "dropped". Resolve with dropped=True too.')
    result: dict[str, Any] = {"clusters": clusters}
    for key in ("quotations",) if dropped is False else ("quotations", "dropped"):
        items = enumerate(() if whole.get(key) is None else whole[key])
        result[key] = [
            _pointing(own, text, len(clusters), f'Item {at} of "{key}"', key == "dropped") for at, own in items
        ]
    return result
