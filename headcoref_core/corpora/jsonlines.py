"""e2e-coref's jsonlines: sentences of tokens, and inclusive token spans. KAIST's tokens are `form/TAG` morphemes."""

import re

from ..text.analysis import Span
from ..text.labels import common_tag
from ..text.morphemes import Morpheme, load_kiwi
from .document import Document, join_tokens, tidy
from .records import Record, identifier
from .schema import Pair, Schema, validated
from .skipped import Skipped

_MORPHEME = re.compile(r"(.+)/([A-Z]{2,3})")


class _Document(Schema):
    sentences: list[list[str]]
    clusters: list[list[Pair]] | None = None
    # e2e-coref writes its answers beside the gold clusters.
    predicted_clusters: list[list[Pair]] | None = None


def _join_morphemes(sentences: list[list[str]]) -> tuple[str, list[Morpheme]]:
    """The file has no spacing and no surface forms, so Kiwi rebuilds them."""
    text = ""
    morphemes: list[Morpheme] = []
    for number, sentence in enumerate(filter(None, sentences)):
        pairs = [(form, common_tag(tag)) for form, _, tag in (token.rpartition("/") for token in sentence)]
        line, spans = load_kiwi(1).join(pairs, lm_search=False, return_positions=True)
        text += "\n" * bool(number)
        for (form, tag), (start, end) in zip(pairs, spans, strict=True):
            start = max(len(text) + start + (line[start : start + 1] == " "), morphemes[-1].start if morphemes else 0)
            morphemes.append(Morpheme(form, tag, start, max(start, len(text) + end), number))
        text += line
    return text, morphemes


def parse(record: Record, default_id: str, skipped: Skipped) -> Document:
    given = validated(_Document, record)
    sentences = given.sentences
    if not all(map(all, sentences)):
        raise record.error('"sentences" holds an empty token')
    morphemes = tokens = None
    if any(sentences) and all(_MORPHEME.fullmatch(token) for sentence in sentences for token in sentence):
        text, morphemes = _join_morphemes(sentences)
        spans = [(morpheme.start, morpheme.end) for morpheme in morphemes]
    else:
        text, tokens = join_tokens(sentences)
        spans = [span for sentence in tokens for span in sentence]

    clusters = given.clusters if given.predicted_clusters is None else given.predicted_clusters
    chains: list[list[Span]] = []
    for cluster in clusters or []:
        chains.append([])
        for first, last in cluster:
            if 0 <= first <= last < len(spans) and spans[first][0] < spans[last][1]:
                chains[-1].append((spans[first][0], spans[last][1]))
            else:
                skipped.add("out of range", record.place)
    document = Document(
        id=identifier(record.fields.get("doc_key"), default_id),
        text=text,
        clusters=None if clusters is None else chains,
        tokens=tokens,
        morphemes=morphemes,
    )
    return tidy(document, skipped, record.place)
