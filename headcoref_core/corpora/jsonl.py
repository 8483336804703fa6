"""Our own format: one JSON object a line, with `id`, `text` and `clusters`. See `docs/formats.md`."""

import json
import re
from typing import Any

from ..clusters.results import Result
from ..text.analysis import LabelledSpan, Span
from ..text.morphemes import Morpheme
from .document import Document, Dropped, Spoken
from .records import Record, whole_number

JSONL_FORMAT = 1
# Controls that a terminal would obey, separators that some readers take for line ends, and lone surrogates.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def json_line(value: Any) -> str:
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(value, ensure_ascii=False)) + "\n"


def _span(value: Any, record: Record, text: str, shortest: int = 1) -> Span:
    pair = [value.get("start"), value.get("end")] if isinstance(value, dict) else value
    start, end = map(whole_number, pair) if isinstance(pair, list) and len(pair) == 2 else (None, None)
    if start is None or end is None:
        raise record.error(f"a span must be [start, end], not {json.dumps(value, ensure_ascii=False)[:40]}")
    if not 0 <= start <= end - shortest or (text and end > len(text)):
        raise record.error(f"the span [{start}, {end}] is empty or outside the text of {len(text)} characters")
    return start, end


def _groups(record: Record, key: str, text: str) -> list[list[Span]] | None:
    if not record.has(key):
        return None
    groups = [group.get("mentions") if isinstance(group, dict) else group for group in record.get(key, list)]
    if not all(isinstance(group, list) for group in groups):
        raise record.error(f'"{key}" must be a list of lists of [start, end]')
    return [[_span(span, record, text) for span in group] for group in groups if group]


def _rows(record: Record, key: str, *kinds: type) -> list[list[Any]] | None:
    rows = record.get(key, list) if record.has(key) else None
    for row in rows or []:
        if not isinstance(row, list) or tuple(map(type, row)) != kinds:
            raise record.error(f'each item of "{key}" must be [{", ".join(kind.__name__ for kind in kinds)}]')
    return rows


def _labelled(record: Record, key: str, text: str) -> list[LabelledSpan] | None:
    rows = _rows(record, key, int, int, str)
    return None if rows is None else [(*_span(row[:2], record, text), row[2]) for row in rows]


def _morphemes(record: Record, text: str) -> list[Morpheme] | None:
    rows = _rows(record, "morphemes", str, str, int, int, int)
    if rows is None:
        return None
    spans = [_span(row[2:4], record, text, shortest=0) for row in rows]
    if any(before[0] > after[0] for before, after in zip(spans, spans[1:], strict=False)):
        raise record.error('"morphemes" are not in the order of the text')
    return [Morpheme(*row) for row in rows]


def parse(record: Record, default_id: str, needs_text: bool = True) -> Document:
    """Also reads what `headcoref resolve` writes. A response to be scored need not repeat the text."""
    if record.has("format_version") and record.get("format_version", int) > JSONL_FORMAT:
        raise record.error(f"format version {record.fields['format_version']} needs a newer headcoref")
    text = record.get("text", str) if needs_text or record.has("text") else ""
    clusters = _groups(record, "clusters", text)
    if clusters and not text and needs_text:
        raise record.error('there are clusters, but "text" is empty')
    heads = _rows(record, "heads", int, int, int, int) or []
    dependencies = _labelled(record, "dependency_labels", text)
    governors = record.get("dependency_heads", list) if record.has("dependency_heads") else None
    arcs = range(-1, len(dependencies or []))
    if governors is not None and (
        len(governors) != arcs.stop or any(type(g) is not int or g not in arcs for g in governors)
    ):
        raise record.error('"dependency_heads" must hold an index, or -1, for each of "dependency_labels"')
    fields = record.fields
    sentences = [_span(span, record, text) for span in fields["sentences"]] if record.has("sentences") else None
    dropped = [Dropped(*fields["sentences"][d["sentence"]], d["role"], d["cluster"]) for d in fields.get("dropped", [])]
    return Document(
        types=fields.get("types"),
        sentences=sentences,
        dropped=dropped if record.has("dropped") else None,
        quotations=[Spoken(**q) for q in fields["quotations"]] if record.has("quotations") else None,
        id=record.identifier("id", default_id),
        text=text,
        clusters=clusters,
        morphemes=_morphemes(record, text),
        dependencies=dependencies,
        governors=governors,
        entities=_labelled(record, "entity_labels", text),
        tokens=_groups(record, "sentence_tokens", text),
        heads={_span(row[:2], record, text): _span(row[2:], record, text) for row in heads},
    )


def write(document: Document) -> str:
    fields = {
        "id": document.id,
        "text": document.text,
        "clusters": document.clusters,
        "morphemes": document.morphemes,
        "dependency_labels": document.dependencies,
        "dependency_heads": document.governors,
        "entity_labels": document.entities,
        "sentence_tokens": document.tokens,
        "heads": [[*span, *head] for span, head in document.heads.items()] or None,
    }
    fields["format_version"] = JSONL_FORMAT
    return json_line({key: value for key, value in fields.items() if value is not None})


def write_result(document: Document, result: Result, fields: dict[str, Any]) -> str:
    """A result with the other fields of its record. One that has the name of one of ours is kept as `input_NAME`."""
    line = {"id": document.id, **result, **({} if fields else {"text": document.text}), "format_version": JSONL_FORMAT}
    for name, value in fields.items():
        kept_as = name
        while line.get(kept_as, value) != value or (kept_as != name and kept_as in fields):
            kept_as = f"input_{kept_as}"
        line.setdefault(kept_as, value)
    return json_line(line)
