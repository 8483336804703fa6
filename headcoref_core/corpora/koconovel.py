"""KoCoNovel: `text.jsonl` beside `coref.jsonl`, in its omniscient and separate version."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from ..errors import InputError
from ..text.analysis import Span
from .document import Document, composed, find_loosely, tidy_clusters
from .files import read_text
from .records import Record, json_values, whole_number
from .skipped import Skipped

TEXT_FILE, LABEL_FILE = "text.jsonl", "coref.jsonl"
LABELS = "omniscent_separate"  # The corpus's own spelling.
_SLACK = 3  # How far a mention may stand from its offsets, as after a stray space.


def _records(path: Path) -> list[Record]:
    if not path.is_file():
        raise InputError(f"{path}: missing. KoCoNovel needs {TEXT_FILE} and {LABEL_FILE} side by side.")
    return [Record(*found) for found in json_values(read_text(path), str(path))]


def _chains(labels: Record, text: str, skipped: Skipped) -> Iterator[list[Span]]:
    for cluster in labels.get(LABELS, list):
        spans = []
        for mention in cluster if isinstance(cluster, list) else [cluster]:
            start, end = map(whole_number, mention[:2]) if isinstance(mention, list) and mention[1:] else (None, None)
            if start is None or end is None:
                raise labels.error(f'"{LABELS}" must be lists of [start, end, text, character]')
            form = composed(str(mention[2])) if mention[2:] else ""
            in_place = 0 <= start < end <= len(text) and form in ("", text[start:end])
            if span := (start, end) if in_place else find_loosely(form, text, max(start - _SLACK, 0), end + _SLACK):
                spans.append(span)
            else:
                skipped.add("not at their offsets", labels.place)
        yield spans


def read(path: Path, skipped: Skipped) -> Iterator[Document]:
    """`path` is either file. They are paired by line, since one novel repeats its ids."""
    texts, all_labels = _records(path.with_name(TEXT_FILE)), _records(path.with_name(LABEL_FILE))
    if len(texts) != len(all_labels):
        raise InputError(f"{path.parent}: {TEXT_FILE} has {len(texts)} passages, and {LABEL_FILE} {len(all_labels)}")
    uses: Counter[str | int] = Counter()
    for passage, labels in zip(texts, all_labels, strict=True):
        text, identifier = composed(passage.get("text", str)), passage.identifier("doc_id", path.parent.name)
        uses[identifier] += 1
        yield Document(
            id=identifier if uses[identifier] == 1 else f"{identifier}#{uses[identifier]}",
            text=text,
            clusters=tidy_clusters(_chains(labels, text, skipped), skipped, labels.place),
        )
