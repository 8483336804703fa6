"""Our own format: one JSON object a line, with `id`, `text` and `clusters`. See `docs/formats.md`."""

import json
import re
from collections.abc import Mapping
from typing import Any

from ..clusters.results import Result
from .document import Document, Spoken
from .records import Record, excerpt, identifier, listed
from .skipped import Skipped

# These say more about the clusters. They are plain words, so other people's records have them too.
DETAILS = ("types", "sentences", "dropped", "quotations")
LABELS = (
    *"clusters morphemes dependency_labels dependency_heads entity_labels sentence_tokens heads".split(),
    *DETAILS,
)
JSONL_FORMAT = 1
# Controls that a terminal would obey, separators that some readers take for line ends, and lone surrogates.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def json_line(value: Any) -> str:
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(value, ensure_ascii=False)) + "\n"


def text_of(record: Record, key: str) -> str:
    if key not in record.fields:
        raise record.error(f'no "{key}" field. Choose among {listed(record.fields)} with --text-field')
    if not isinstance(record.fields[key], str):
        raise record.error(f'"{key}" must be a string, not {excerpt(record.fields[key])}')
    return record.fields[key]


def parse(record: Record, default_id: str, skipped: Skipped, needs_text: bool = True) -> Document:
    """Also reads what `headcoref resolve` writes. A response to be scored need not repeat the text."""
    text = text_of(record, "text") if needs_text or record.has("text") else ""
    document = Document(id=identifier(record.fields.get("id"), default_id), text=text)
    if not any(map(record.has, (*LABELS, "format_version"))):
        return document
    from .jsonl_labels import add_labels  # Plain texts start faster without pydantic.

    document = add_labels(document, record, skipped)
    if document.clusters and not text and needs_text:
        raise record.error('there are clusters, but "text" is empty')
    return document


def _dropped_items(document: Document) -> list[dict[str, Any]] | None:
    """By the sentence's number where they were labelled so, and otherwise by their own span."""
    numbers = {span: number for number, span in enumerate(document.sentences or [])}
    items = [
        ({"sentence": numbers[start, end]} if (start, end) in numbers else {"start": start, "end": end})
        | {"role": role, "cluster": cluster}
        for start, end, role, cluster in document.dropped or []
    ]
    return None if document.dropped is None else items


def write(document: Document, other_fields: Mapping[str, Any] | None = None) -> str:
    fields = {
        "id": document.id,
        "text": document.text,
        "clusters": document.clusters,
        "types": document.types,
        "sentences": document.sentences,
        "dropped": _dropped_items(document),
        "quotations": None if document.quotations is None else list(map(Spoken._asdict, document.quotations)),
        "morphemes": document.morphemes,
        "dependency_labels": document.dependencies,
        "dependency_heads": document.governors,
        "entity_labels": document.entities,
        "sentence_tokens": document.tokens,
        "heads": [[*span, *head] for span, head in document.heads.items()] or None,
        "format_version": JSONL_FORMAT,
    }
    others = {f"input_{name}" if name in LABELS else name: value for name, value in (other_fields or {}).items()}
    return json_line(_joined({key: value for key, value in fields.items() if value is not None}, others))


def is_system_output(items: Any) -> bool:
    """Whether these dropped subjects or quotations are as `resolve` writes them."""
    return isinstance(items, list) and all(isinstance(i, dict) and {"cluster", "score"} <= i.keys() for i in items)


def _joined(line: dict[str, Any], fields: Mapping[str, Any]) -> dict[str, Any]:
    """A field that has the name of one of ours is kept as `input_NAME`."""
    relabelled = line.get("clusters") != fields.get("clusters", line.get("clusters"))
    for name, value in fields.items():
        # An earlier run's answers index its own clusters, and must not pass for this run's.
        is_stale = relabelled and name in ("dropped", "quotations") and value and is_system_output(value)
        kept_as = f"input_{name}" if is_stale else name
        while line.get(kept_as, value) != value or (kept_as != name and kept_as in fields):
            kept_as = f"input_{kept_as}"
        line.setdefault(kept_as, value)
    return line


def write_result(document: Document, result: Result, fields: dict[str, Any]) -> str:
    """A result with the other fields of its record."""
    line = {"id": document.id, **result, **({} if fields else {"text": document.text}), "format_version": JSONL_FORMAT}
    return json_line(_joined(line, fields))


def write_chunk(document: Document, number: int, chunk: Mapping[str, Any], fields: Mapping[str, Any]) -> str:
    """A chunk with the other fields of its document's record. Labels are left out, as their offsets are not its own."""
    line = {"id": document.id, "chunk": number, **chunk, "format_version": JSONL_FORMAT}
    # A conversation's turns would repeat all of it in each chunk.
    left_out = (*LABELS, *(() if document.turns is None else ("turns", "messages")))
    return json_line(_joined(line, {name: value for name, value in fields.items() if name not in left_out}))
