"""e2e-coref's jsonlines: sentences of tokens, and inclusive token spans. KAIST's tokens are `form/TAG` morphemes."""

import re

from ..text.analysis import Span
from ..text.labels import common_tag
from ..text.morphemes import Morpheme, load_kiwi
from .document import Document, join_tokens, tidy_clusters
from .records import Record, whole_number
from .skipped import Skipped

_MORPHEME = re.compile(r"(.+)/([A-Z]{2,3})")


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
    sentences = record.get("sentences", list)
    if not all(isinstance(s, list) and all(isinstance(token, str) and token for token in s) for s in sentences):
        raise record.error('"sentences" must be lists of tokens')
    morphemes = tokens = None
    if any(sentences) and all(_MORPHEME.fullmatch(token) for sentence in sentences for token in sentence):
        text, morphemes = _join_morphemes(sentences)
        spans = [(morpheme.start, morpheme.end) for morpheme in morphemes]
    else:
        text, tokens = join_tokens(sentences)
        spans = [span for sentence in tokens for span in sentence]

    # e2e-coref writes its answers beside the gold clusters.
    key = "predicted_clusters" if record.has("predicted_clusters") else "clusters"
    chains: list[list[Span]] = []
    for cluster in record.get(key, list) if record.has(key) else []:
        chains.append([])
        for mention in cluster if isinstance(cluster, list) else [cluster]:
            first, last = (
                map(whole_number, mention) if isinstance(mention, list) and len(mention) == 2 else (None, None)
            )
            if first is None or last is None:
                raise record.error(f'"{key}" must be lists of [first token, last token]')
            if 0 <= first <= last < len(spans) and spans[first][0] < spans[last][1]:
                chains[-1].append((spans[first][0], spans[last][1]))
            else:
                skipped.add("out of range", record.place)
    clusters = tidy_clusters(chains, skipped, record.place) if record.has(key) else None
    return Document(
        id=record.identifier("doc_key", default_id), text=text, clusters=clusters, tokens=tokens, morphemes=morphemes
    )
