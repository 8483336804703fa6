"""ETRI's JSON, with its own morphemes, dependencies and entities."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from itertools import accumulate, groupby
from typing import Any

from ..errors import InputError
from ..text.analysis import LabelledSpan, Span, analyse
from ..text.morphemes import Morpheme
from .document import Document, composed, find_loosely, find_words, tidy
from .jsonl import json_line
from .records import Record, identifier
from .schema import Schema, Whole, validated
from .skipped import Skipped


class _Morp(Schema):
    id: Whole | None = None
    position: Whole
    lemma: str
    type: str


class _NamedEntity(Schema):
    begin: Whole
    end: Whole
    type: str


class _Dependency(Schema):
    id: Whole
    head: Whole
    label: str


class _Sentence(Schema):
    id: Whole | None = None
    text: str
    morp: list[_Morp] | None = None
    NE: list[_NamedEntity] | None = None
    dependency: list[_Dependency] | None = None


class _Mention(Schema):
    sent_id: Whole
    start_eid: Whole
    end_eid: Whole
    text: str | None = None


class _Entity(Schema):
    mention: list[_Mention] | None = None


class _Document(Schema):
    doc_id: Any = None
    sentence: list[_Sentence]
    entity: list[_Entity] | None = None


@dataclass
class _Parts:
    """A document, as its sentences are read."""

    text: str = ""
    words: list[list[Span]] = field(default_factory=list)
    morphemes: list[Morpheme] = field(default_factory=list)
    dependencies: list[LabelledSpan] = field(default_factory=list)
    governors: list[int] = field(default_factory=list)
    entities: list[LabelledSpan] = field(default_factory=list)


def _read_morphemes(sentence: _Sentence, text: str, words: list[Span], number: int, place: str) -> dict[int, Morpheme]:
    """Byte positions are only reliable relative to the sentence's first morpheme, which opens its first word."""
    items = sentence.morp if words else []
    if not items:
        return {}
    opening = words[0][0]
    letters = text[opening : words[-1][1]]
    byte_starts = [0, *accumulate(len(letter.encode("utf-8", "replace")) for letter in letters)]
    origin, start, morphemes = items[0].position, opening, {}
    word_ends = [end for _, end in words]
    for index, item in enumerate(items):
        position = item.position - origin
        if not 0 <= position <= byte_starts[-1]:
            raise InputError(
                f"{place}, morp[{index}]: position {item.position} is outside its sentence; positions count UTF-8 bytes"
            )
        start = max(start, opening + min(bisect_right(byte_starts, position) - 1, len(letters) - 1))
        word_start, word_end = words[bisect_right(word_ends, start)]
        start, lemma = max(start, word_start), composed(item.lemma)
        morpheme = Morpheme(lemma, item.type, start, min(start + max(len(lemma), 1), word_end), number)
        morphemes[index if item.id is None else item.id] = morpheme
    placed = [text.startswith(m.form, m.start) for m in morphemes.values() if m.tag in ("NNG", "NNP")]
    if placed.count(False) > max(1, len(placed) / 2):
        raise InputError(
            f'{place}: its nouns are not where "position" puts them; positions count UTF-8 bytes of "text"'
        )
    return morphemes


def _read_sentence(sentence: _Sentence, parts: _Parts, place: str) -> None:
    start = len(parts.text) + bool(parts.words)
    parts.text += "\n" * bool(parts.words) + composed(sentence.text)
    words = find_words(parts.text, start)
    morphemes = _read_morphemes(sentence, parts.text, words, len(parts.words), place)
    parts.words.append(words)
    parts.morphemes += morphemes.values()
    for entity in sentence.NE or []:
        first, last = morphemes.get(entity.begin), morphemes.get(entity.end)
        if first and last and first.start < last.end:
            parts.entities.append((first.start, last.end, entity.type))
    arcs = {arc.id: arc for arc in sentence.dependency or [] if 0 <= arc.id < len(words)}
    index_of = {word: index for index, word in enumerate(arcs, len(parts.dependencies))}
    parts.dependencies += [(*words[word], arc.label) for word, arc in arcs.items()]
    parts.governors += [index_of.get(arc.head, -1) for arc in arcs.values()]


def _mention_span(mention: _Mention, words_of: dict[int, list[Span]], text: str) -> Span | None:
    """The mention's `text`, which drops the particle, where it can be placed; otherwise its whole words."""
    words = words_of.get(mention.sent_id, [])
    first, last = mention.start_eid, mention.end_eid
    if not 0 <= first <= last < len(words):
        return None
    whole = words[first][0], words[last][1]
    return find_loosely(composed(mention.text or ""), text, *whole) or whole


def parse(record: Record, default_id: str, skipped: Skipped) -> Document:
    if "return_object" in record.fields or "result" in record.fields:
        if not isinstance(record.fields.get("return_object"), dict):
            raise record.error(f"the API gave no document: {record.fields.get('reason', 'no return_object')}")
        record = Record(record.fields["return_object"], record.place)
    given = validated(_Document, record)
    sentences, parts = given.sentence, _Parts()
    for index, sentence in enumerate(sentences):
        _read_sentence(sentence, parts, f"{record.place}, sentence[{index}]")
    words_of: dict[int, list[Span]] = {}
    for index, (sentence, words) in enumerate(zip(sentences, parts.words, strict=True)):
        words_of.setdefault(index if sentence.id is None else sentence.id, words)
    chains: list[list[Span]] = []
    for number, entity in enumerate(given.entity or []):
        chains.append([])
        for index, mention in enumerate(entity.mention or []):
            if span := _mention_span(mention, words_of, parts.text):
                chains[-1].append(span)
            else:
                skipped.add("out of range", f"{record.place}, entity[{number}], mention[{index}]")
    analysed = all(sentence.morp is not None for sentence in sentences)
    document = Document(
        id=identifier(given.doc_id, default_id),
        text=parts.text,
        clusters=None if given.entity is None else chains,
        tokens=[words for words in parts.words if words],
        morphemes=parts.morphemes if analysed and parts.morphemes else None,
        dependencies=parts.dependencies or None,
        governors=parts.governors or None,
        entities=parts.entities if analysed and any(sentence.NE is not None for sentence in sentences) else None,
    )
    return tidy(document, skipped, record.place)


def _morphemes_of(document: Document) -> list[Morpheme]:
    if document.morphemes is not None:
        return document.morphemes
    analysis = next(analyse([document]))
    return [
        Morpheme(form, tag, *analysis.clean.source_span(start, end), sentence)
        for form, tag, start, end, sentence in analysis.morphemes
        if start < end
    ]


def _write_sentence(document: Document, words: list[Span], morphemes: list[Morpheme], position: int) -> dict[str, Any]:
    text, (start, end) = document.text, (words[0][0], words[-1][1])
    starts = [morpheme.start for morpheme in morphemes]

    def covering(first: int, last: int) -> dict[str, Any]:
        return {"text": text[first:last], "begin": bisect_left(starts, first), "end": bisect_left(starts, last) - 1}

    def byte_position(morpheme: Morpheme) -> int:
        # The first morpheme stands for the start of the sentence, even where markup comes before it.
        return position + len(composed(text[start : morpheme.start]).encode("utf-8", "replace")) * (
            morpheme is not morphemes[0]
        )

    word_at = {word[0]: index for index, word in enumerate(words)}
    arcs = document.dependencies or []
    governors = [word_at.get(arcs[at][0], -1) if at >= 0 else -1 for at in document.governors or [-1] * len(arcs)]
    fields: dict[str, list[dict[str, Any]]] = {
        "morp": [{"lemma": m.form, "type": m.tag, "position": byte_position(m)} for m in morphemes],
        "word": [covering(*word) for word in words],
        "dependency": [
            {"id": word_at[first], "text": text[first:last], "head": governor, "label": label}
            for (first, last, label), governor in zip(arcs, governors, strict=True)
            if first in word_at
        ],
    }
    if document.entities is not None:
        fields["NE"] = [{**covering(a, b), "type": kind} for a, b, kind in document.entities if start <= a < b <= end]
    numbered = {key: [{"id": index, **item} for index, item in enumerate(items)] for key, items in fields.items()}
    return {"text": text[start:end], **numbered}


def write(document: Document, skipped: Skipped) -> str:
    """One document a line. Where it has no morphemes, Kiwi supplies them."""
    morphemes, words = _morphemes_of(document), find_words(document.text)
    starts, word_ends = [morpheme.start for morpheme in morphemes], [end for _, end in words]
    chains = [
        [(bisect_right(word_ends, start), bisect_left(word_ends, end), start, end) for start, end in cluster]
        for cluster in document.clusters or []
    ]
    inside_mention = {word for chain in chains for first, last, _, _ in chain for word in range(first + 1, last + 1)}
    labels = [
        morphemes[min(bisect_left(starts, start), len(starts) - 1)].sentence if starts else 0 for start, _ in words
    ]
    numbers = list(
        accumulate(
            int(at > 0 and at not in inside_mention and labels[at] != labels[at - 1]) for at in range(len(words))
        )
    )
    sentences, position = [], 0
    for number, group in groupby(range(len(words)), numbers.__getitem__):
        own = [words[at] for at in group]
        inside = morphemes[bisect_left(starts, own[0][0]) : bisect_left(starts, own[-1][1])]
        sentences.append({"id": number, **_write_sentence(document, own, inside, position)})
        position += len(sentences[-1]["text"].encode("utf-8", "replace")) + 1  # type: ignore[attr-defined]

    entities: list[dict[str, Any]] = []
    for chain in chains:
        mentions: list[dict[str, Any]] = []
        for first, last, start, end in chain:
            text = document.text
            if not first <= last < len(words) or find_loosely(text[start:end], text, words[first][0], end) != (
                start,
                end,
            ):
                skipped.add("that ETRI's word numbers cannot place", f"document {document.id}")
                continue
            opening = bisect_left(numbers, numbers[first])
            place = {"sent_id": numbers[first], "start_eid": first - opening, "end_eid": last - opening}
            mentions.append({"id": len(mentions), **place, "ne_id": -1, "text": text[start:end]})
        entities.append({"id": len(entities), "mention": mentions})
    labelled = {} if document.clusters is None else {"entity": entities}
    return json_line({"doc_id": str(document.id), "sentence": sentences, **labelled})
