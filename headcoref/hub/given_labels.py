"""Check the labels that a caller gives the processor."""

from collections.abc import Iterable, Mapping
from dataclasses import fields
from numbers import Integral
from typing import Any

from headcoref_core.text.annotation import Annotation, Dropped, Spoken
from headcoref_core.text.edits import checked_span
from headcoref_core.text.labels import ROLES, TYPES

LABEL_FIELDS = [field.name for field in fields(Annotation)]


def _listed(value: Any, place: str) -> list[Any]:
    if isinstance(value, str | Mapping) or not isinstance(value, Iterable):
        raise TypeError(f"{place} must be a list, not {value!r:.60}.")
    return list(value)


def _pointing(item: Any, length: int, clusters: int, place: str) -> dict[str, Any]:
    if not isinstance(item, Mapping):
        raise TypeError(f"{place} must be a mapping with start, end and cluster, not {item!r:.60}.")
    start, end = checked_span((item.get("start"), item.get("end")), length, place, shortest=1)
    if not isinstance(cluster := item.get("cluster"), Integral) or not 0 <= int(cluster) < clusters:
        raise ValueError(f"{place} has the cluster {cluster!r}, and there are {clusters} clusters.")
    return {"start": start, "end": end, "cluster": int(cluster)}


def checked_annotation(row: Mapping[str, Any], text: str, place: str) -> Annotation:
    given = {name: _listed(row[name], f"{place}: {name}") for name in LABEL_FIELDS if row.get(name) is not None}
    if "clusters" not in given:
        for name in given:
            raise ValueError(f"{place}: {name} needs clusters.")
        return Annotation()
    clusters = [
        [checked_span(span, len(text), f"{place}: a mention of cluster {number}", shortest=1) for span in spans]
        for number, spans in enumerate(_listed(cluster, f"{place}: a cluster") for cluster in given["clusters"])
    ]
    labels, limits = Annotation(clusters=clusters, types=given.get("types")), (len(text), len(clusters))
    if labels.types is not None and (len(labels.types) != len(clusters) or set(labels.types) - {*TYPES, None}):
        raise ValueError(f"{place}: types must give each cluster None or one of: {', '.join(TYPES)}.")
    if "dropped" in given:
        labels.dropped = [
            Dropped(**_pointing(item, *limits, f"{place}: dropped {at}"), role=item.get("role"))
            for at, item in enumerate(given["dropped"])
        ]
        if any(item.role not in ROLES for item in labels.dropped):
            raise ValueError(f"{place}: the role of what is dropped must be one of: {', '.join(ROLES)}.")
    if "quotations" in given:
        labels.quotations = [
            Spoken(**_pointing(item, *limits, f"{place}: quotation {at}"))
            for at, item in enumerate(given["quotations"])
            if not isinstance(item, Mapping) or item.get("cluster", 0) is not None
        ]
    return labels
