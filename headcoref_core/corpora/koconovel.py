"""KoCoNovel: `text.jsonl` beside `coref.jsonl`, in its omniscient and separate version."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator

from ..errors import InputError
from ..text.analysis import Span
from .document import Document, Spoken, composed, find_loosely, tidy
from .files import read_text
from .kinds import NOVEL_LABEL_FILE, NOVEL_TEXT_FILE
from .records import Record, identifier, json_values, with_tidy_keys
from .schema import Schema, Whole, validated
from .skipped import Skipped

_SLACK = 3  # How far a mention may stand from its offsets, as after a stray space.


def _padded(row: Any) -> Any:
    return [*row, "", ""][:4] if isinstance(row, list) and row[1:] else row


class _Passage(Schema):
    doc_id: Any = None
    text: str


class _Labels(Schema):
    # The corpus's own spelling. A mention is its start, its end, its text and its character.
    omniscent_separate: list[list[Annotated[tuple[Whole, Whole, Any, Any], BeforeValidator(_padded)]]]
    # A quotation is its start, its end and its character.
    speakers: list[list[Annotated[tuple[Whole, Whole, Any, Any], BeforeValidator(_padded)]]] | None = None


def _records(path: Path) -> list[Record]:
    if not path.is_file():
        raise InputError(f"{path}: missing. KoCoNovel needs {NOVEL_TEXT_FILE} and {NOVEL_LABEL_FILE} side by side.")
    return [Record(with_tidy_keys(value), place) for value, place in json_values(read_text(path), str(path))]


def _chains(labels: _Labels, text: str, skipped: Skipped, place: str) -> Iterator[list[Span]]:
    for cluster in labels.omniscent_separate:
        spans = []
        for start, end, given, _ in cluster:
            form = composed(str(given))
            in_place = 0 <= start < end <= len(text) and form in ("", text[start:end])
            if span := (start, end) if in_place else find_loosely(form, text, max(start - _SLACK, 0), end + _SLACK):
                spans.append(span)
            else:
                skipped.add("not at their offsets", place)
        yield spans


def _quotations(labels: _Labels, text: str, skipped: Skipped, place: str) -> Iterator[Spoken]:
    """Those whose speaker the passage mentions."""
    cluster_of: dict[str, int] = {}
    for index, cluster in enumerate(labels.omniscent_separate):
        for *_, character in cluster:
            cluster_of.setdefault(str(character), index)
    for start, end, character, _ in (quotation for group in labels.speakers or [] for quotation in group):
        if not 0 <= start < end <= len(text):
            skipped.add("quoted outside the text", place)
        elif str(character) in cluster_of:
            yield Spoken(start, end, cluster_of[str(character)])


def read(path: Path, skipped: Skipped) -> Iterator[Document]:
    """`path` is either file. They are paired by line, since one novel repeats its ids."""
    texts, all_labels = _records(path.with_name(NOVEL_TEXT_FILE)), _records(path.with_name(NOVEL_LABEL_FILE))
    if len(texts) != len(all_labels):
        raise InputError(
            f"{path.parent}: {NOVEL_TEXT_FILE} has {len(texts)} passages, and {NOVEL_LABEL_FILE} {len(all_labels)}"
        )
    uses: Counter[str | int] = Counter()
    for text_record, record in zip(texts, all_labels, strict=True):
        passage, labels = validated(_Passage, text_record), validated(_Labels, record)
        text, name = composed(passage.text), identifier(passage.doc_id, path.parent.name)
        uses[name] += 1
        document = Document(
            id=name if uses[name] == 1 else f"{name}#{uses[name]}",
            text=text,
            clusters=list(_chains(labels, text, skipped, record.place)),
            quotations=None if labels.speakers is None else sorted(_quotations(labels, text, skipped, record.place)),
        )
        yield tidy(document, skipped, record.place)
