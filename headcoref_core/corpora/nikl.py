"""The JSON of NIKL's Modu coreference corpus."""

from collections.abc import Iterator

from ..text.analysis import Span
from .document import Document, composed, find_loosely, tidy_clusters
from .records import Record
from .skipped import Skipped


def _mention_span(mention: Record, sentences: dict[str, Span], text: str) -> Span | None:
    """The given offsets where they hold the mention's form; otherwise wherever the sentence holds it."""
    sentence = sentences.get(str(mention.identifier("sentence_id", "")))
    if sentence is None:
        return None
    start, end = (sentence[0] + mention.get(side, int) for side in ("begin", "end"))
    form = composed(mention.get("form", str)) if mention.has("form") else ""
    in_range = sentence[0] <= start < end <= sentence[1]
    if in_range and text[start:end] == form:
        return start, end
    near = find_loosely(form, text, max(sentence[0], start - 2), sentence[1]) or find_loosely(form, text, *sentence)
    return near or ((start, end) if in_range else None)


def parse(record: Record, default_id: str, skipped: Skipped) -> Iterator[Document]:
    for number, document in enumerate(record.children("document") if "document" in record.fields else [record], 1):
        text, sentences = "", {}
        document.get("sentence", list)
        for sentence in document.children("sentence"):
            form = composed(sentence.get("form", str))
            text += "\n" * bool(text) + form
            sentences[str(sentence.identifier("id", ""))] = (len(text) - len(form), len(text))
        chains: list[list[Span]] = []
        for chain in document.children("CR"):
            chains.append([])
            for mention in chain.children("mention"):
                if span := _mention_span(mention, sentences, text):
                    chains[-1].append(span)
                else:
                    skipped.add("not found in their sentence", mention.place)
        clusters = tidy_clusters(chains, skipped, document.place) if document.has("CR") else None
        yield Document(id=document.identifier("id", f"{default_id}.{number}"), text=text, clusters=clusters)
