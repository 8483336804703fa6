"""The labels on a line of our own format, as a corpus has them or as `headcoref resolve` writes them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from ..text.analysis import Span
from ..text.morphemes import Morpheme
from .document import Document, Dropped, Spoken, without_empty_clusters
from .jsonl import DETAILS, JSONL_FORMAT, is_system_output
from .records import Record
from .schema import Pair, Schema, Whole, validated
from .skipped import Skipped


def _or_object(*keys: str) -> BeforeValidator:
    """Lets an object with these keys stand for a list of their values."""
    return BeforeValidator(lambda value: [value.get(key) for key in keys] if isinstance(value, dict) else value)


def _mentions(cluster: Any) -> Any:
    return cluster.get("mentions", cluster) if isinstance(cluster, dict) else cluster


_Span = Annotated[Pair, _or_object("start", "end")]


class _Dropped(Schema):
    sentence: Whole | None = None
    start: Whole | None = None
    end: Whole | None = None
    role: Literal["subject", "owner"]
    cluster: Whole


class _Quotation(Schema):
    start: Whole
    end: Whole
    cluster: Whole | None


class _Version(Schema):
    format_version: Whole | None = None


class _Labels(Schema):
    clusters: list[Annotated[list[_Span], BeforeValidator(_mentions)]] | None = None
    types: list[str | None] | None = None
    sentences: list[_Span] | None = None
    dropped: list[_Dropped] | None = None
    quotations: list[_Quotation] | None = None
    morphemes: list[Annotated[tuple[str, str, Whole, Whole, Whole], _or_object(*Morpheme._fields)]] | None = None
    dependency_labels: list[Annotated[tuple[Whole, Whole, str], _or_object("start", "end", "label")]] | None = None
    dependency_heads: list[Whole] | None = None
    entity_labels: list[Annotated[tuple[Whole, Whole, str], _or_object("start", "end", "type")]] | None = None
    sentence_tokens: list[list[_Span]] | None = None
    heads: list[tuple[Whole, Whole, Whole, Whole]] | None = None


def _has_our_shape(name: str, value: Any, fields: dict[str, Any]) -> bool:
    """Judged by the first item. Once a field is taken for ours, all of it must be sound."""
    if not isinstance(value, list) or fields.get("clusters") is None:
        return False
    if not value:
        return True
    if name == "types":
        return isinstance(value[0], str | None)
    if name == "sentences":
        is_pair = isinstance(value[0], list) and all(str(part)[:1] in "-0123456789" for part in value[0])
        return is_pair or (isinstance(value[0], dict) and "start" in value[0])
    return isinstance(value[0], dict) and "cluster" in value[0]


def _own_fields(record: Record, skipped: Skipped) -> dict[str, Any]:
    """The record without other people's fields of our names, and with the columns of `load_etri` under our names."""
    fields = dict(record.fields)
    clusters = fields["clusters"] if isinstance(fields.get("clusters"), list) else []
    described = [cluster for cluster in clusters if isinstance(cluster, dict)]
    # A result carries its input's fields, whose indexes are into the input's clusters.
    is_result = record.has("format_version") and (bool(described) or "input_clusters" in fields)
    for name in filter(record.has, DETAILS):
        if is_result:
            if name not in ("dropped", "quotations") or not is_system_output(fields[name]):
                del fields[name]
        elif not _has_our_shape(name, fields[name], fields):
            skipped.note(f'"{name}" is not read: it is not our field of that name', record.place)
            del fields[name]
    if any(cluster.get("type") for cluster in described):
        fields["types"] = [cluster.get("type") if isinstance(cluster, dict) else None for cluster in clusters]
    if all(isinstance(fields.get(name), list) for name in ("morphemes", "dependencies", "entities")):
        arcs = fields["dependencies"]
        fields |= {"morphemes": fields["morphemes"] or None, "dependency_labels": arcs or None}
        fields["dependency_heads"] = [arc.get("head") for arc in arcs if isinstance(arc, dict)] or None
        fields["entity_labels"] = fields["entities"] if fields["morphemes"] else fields["entities"] or None
    return fields


def _check_spans(spans: Iterable[Sequence[Any]], record: Record, text: str, shortest: int = 1) -> None:
    for start, end, *_ in spans:
        if not 0 <= start <= end - shortest or (text and end > len(text)):
            raise record.error(f"the span [{start}, {end}] is empty or outside the text of {len(text)} characters")


def _check_index(index: int, items: Sequence[Any] | None, what: str, place: str, record: Record) -> int:
    if not 0 <= index < len(items or []):
        raise record.error(f'"{place}" points to {what} {index}, but there are {len(items or [])}, numbered from 0')
    return index


def _dropped(labels: _Labels, record: Record) -> list[Dropped] | None:
    found = []
    for number, item in enumerate(labels.dropped or []):
        place, sentences = f"dropped[{number}]", labels.sentences or []
        span: Span
        if item.start is not None and item.end is not None:
            span = item.start, item.end
        elif item.sentence is not None:
            span = sentences[_check_index(item.sentence, sentences, "sentence", place, record)]
        else:
            raise record.error(f'"{place}" needs "sentence", or "start" and "end"')
        found.append(Dropped(*span, item.role, _check_index(item.cluster, labels.clusters, "cluster", place, record)))
    return None if labels.dropped is None else found


def _quotations(labels: _Labels, record: Record) -> list[Spoken] | None:
    """As in a labelled corpus, one whose speaker is unknown is not listed."""
    found = [
        Spoken(q.start, q.end, _check_index(q.cluster, labels.clusters, "cluster", f"quotations[{number}]", record))
        for number, q in enumerate(labels.quotations or [])
        if q.cluster is not None
    ]
    return None if labels.quotations is None else found


def _check_analysis(labels: _Labels, record: Record, text: str) -> None:
    spans = [row[2:4] for row in labels.morphemes or []]
    _check_spans(spans, record, text, shortest=0)
    if any(before[0] > after[0] for before, after in pairwise(spans)):
        raise record.error('"morphemes" are not in the order of the text')
    governors, arcs = labels.dependency_heads, len(labels.dependency_labels or [])
    if governors is not None and (len(governors) != arcs or not all(-1 <= at < arcs for at in governors)):
        raise record.error('"dependency_heads" must hold an index, or -1, for each of "dependency_labels"')


def add_labels(document: Document, record: Record, skipped: Skipped) -> Document:
    if (version := validated(_Version, record).format_version or 0) > JSONL_FORMAT:
        raise record.error(f"format version {version} needs a newer headcoref")
    labels = validated(_Labels, Record(_own_fields(record, skipped), record.place))
    _check_analysis(labels, record, document.text)
    if labels.types is not None and len(labels.types) != len(labels.clusters or []):
        raise record.error(f'"types" has {len(labels.types)} items for {len(labels.clusters or [])} clusters')
    document = replace(
        document,
        clusters=labels.clusters,
        types=labels.types,
        sentences=labels.sentences,
        dropped=_dropped(labels, record),
        quotations=_quotations(labels, record),
        morphemes=None if labels.morphemes is None else [Morpheme(*row) for row in labels.morphemes],
        dependencies=labels.dependency_labels,
        governors=labels.dependency_heads,
        entities=labels.entity_labels,
        tokens=labels.sentence_tokens and list(filter(None, labels.sentence_tokens)),
        heads={(start, end): (first, last) for start, end, first, last in labels.heads or []},
    )
    groups: list[Any] = [*(document.clusters or []), *(document.tokens or []), document.heads, document.heads.values()]
    groups += [document.sentences, document.dropped, document.quotations, document.dependencies, document.entities]
    for spans in groups:
        _check_spans(spans or [], record, document.text)
    return without_empty_clusters(document, skipped, record.place)
