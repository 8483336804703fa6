"""The JSON of NIKL's Modu coreference corpus."""

from collections.abc import Iterator
from typing import Any

from ..text.analysis import Span
from .document import Document, composed, find_loosely, tidy
from .records import Record, identifier
from .schema import Schema, Whole, validated
from .skipped import Skipped


class _Sentence(Schema):
    id: Any = None
    form: str


class _Mention(Schema):
    sentence_id: Any = None
    form: str | None = None
    begin: Whole
    end: Whole


class _Chain(Schema):
    mention: list[_Mention] | None = None


class _Document(Schema):
    id: Any = None
    sentence: list[_Sentence]
    CR: list[_Chain] | None = None


class _File(Schema):
    document: list[Any] | None = None


def _mention_span(mention: _Mention, sentences: dict[str, Span], text: str) -> Span | None:
    """The given offsets where they hold the mention's form; otherwise wherever the sentence holds it."""
    sentence = sentences.get(str(identifier(mention.sentence_id, "")))
    if sentence is None:
        return None
    start, end, form = sentence[0] + mention.begin, sentence[0] + mention.end, composed(mention.form or "")
    in_range = sentence[0] <= start < end <= sentence[1]
    if in_range and text[start:end] == form:
        return start, end
    near = find_loosely(form, text, max(sentence[0], start - 2), sentence[1]) or find_loosely(form, text, *sentence)
    return near or ((start, end) if in_range else None)


def _document(record: Record, default_id: str, skipped: Skipped) -> Document:
    given, text, sentences = validated(_Document, record), "", {}
    for sentence in given.sentence:
        form = composed(sentence.form)
        text += "\n" * bool(text) + form
        sentences[str(identifier(sentence.id, ""))] = (len(text) - len(form), len(text))
    chains: list[list[Span]] = []
    for number, chain in enumerate(given.CR or []):
        chains.append([])
        for index, mention in enumerate(chain.mention or []):
            if span := _mention_span(mention, sentences, text):
                chains[-1].append(span)
            else:
                skipped.add("not found in their sentence", f"{record.place}, CR[{number}], mention[{index}]")
    document = Document(id=identifier(given.id, default_id), text=text, clusters=None if given.CR is None else chains)
    return tidy(document, skipped, record.place)


def parse(record: Record, default_id: str, skipped: Skipped) -> Iterator[Document]:
    if "document" not in record.fields:
        yield _document(record, f"{default_id}.1", skipped)
    for index, fields in enumerate(validated(_File, record).document or []):
        yield _document(Record(fields, f"{record.place}, document[{index}]"), f"{default_id}.{index + 1}", skipped)
