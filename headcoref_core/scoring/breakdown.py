"""Where a system goes wrong: by length of document, by kind of mention, and error by error."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from ..clusters.phrases import KINDS, Kind, mention_kind
from ..corpora.document import Document
from ..text.analysis import Analysis, Span
from ..text.pronouns import COUNTED_BY_NAME
from .matching import Matched
from .metrics import conll_f1

# The paper's table 5, and on up to whole novels. Each is the most words in its group.
LENGTHS = (32, 64, 96, 128, 256, 512, 2048)
_CONTEXT = 25


@dataclass
class Compared:
    """One document's key and response. `names` has the span of the name that the system gave each of its mentions."""

    document: Document
    key: Matched
    response: Matched
    names: dict[Span, Span]
    kind_of: Callable[[Span], Kind]


def kinds_in(analysis: Analysis) -> Callable[[Span], Kind]:
    starts = [morpheme.start for morpheme in analysis.morphemes]

    @cache
    def kind_of(span: Span) -> Kind:
        start, end = analysis.clean.clean_span(*span)
        morphemes = analysis.morphemes[bisect_left(starts, start) : bisect_left(starts, end)]
        while len(morphemes) > 1 and morphemes[-1].tag.startswith(("J", "E", "VCP", "SS", "SP", "SF")):
            morphemes.pop()
        return mention_kind(morphemes)

    return kind_of


def _owners(clusters: Matched) -> dict[Hashable, int]:
    return {mention: index for index, cluster in enumerate(clusters) for mention in cluster}


def by_length(documents: Sequence[Document], counts: np.ndarray) -> list[dict[str, Any]]:
    groups = np.searchsorted(LENGTHS, [len(document.text.split()) for document in documents])
    labels = [f"{low + 1}-{high}" for low, high in zip((0, *LENGTHS), LENGTHS, strict=False)] + [f"{LENGTHS[-1] + 1}+"]
    return [
        {
            "words": labels[g],
            "documents": int((groups == g).sum()),
            "conll_f1": float(conll_f1(counts[groups == g].sum(0))),
        }
        for g in np.unique(groups)
    ]


def by_kind(compared: Sequence[Compared]) -> dict[str, dict[str, float]]:
    """B³ is a mean over mentions, so it can be taken over one kind of them."""
    credits: dict[tuple[str, str], list[float]] = {
        (kind, rate): [] for kind in KINDS for rate in ("precision", "recall")
    }
    for item in compared:
        for rate, own, other in (("recall", item.key, item.response), ("precision", item.response, item.key)):
            owner = _owners(other)
            for cluster in own:
                shared = Counter(owner[mention] for mention in cluster if mention in owner)
                for mention, span in cluster.items():
                    credits[item.kind_of(span), rate].append(shared[owner.get(mention, -1)] / len(cluster))
    table = {}
    for kind in KINDS:
        precision, recall = (100 * float(np.mean(credits[kind, rate] or 0)) for rate in ("precision", "recall"))
        f1 = 2 * precision * recall / ((precision + recall) or 1)
        table[kind] = {"mentions": len(credits[kind, "recall"]), "precision": precision, "recall": recall, "f1": f1}
    return table  # type: ignore[return-value]


def named_pronouns(compared: Sequence[Compared]) -> dict[str, int]:
    """Of the 그, 그녀 and 그들 whose gold cluster has a name: those in a cluster that is called by one of its names."""
    total = right = 0
    for item in compared:
        spans = {mention: span for cluster in item.response for mention, span in cluster.items()}
        mention_at = {span: mention for mention, span in spans.items()}
        for cluster in item.key:
            names = {mention for mention, span in cluster.items() if item.kind_of(span) == "name"}
            for mention, (start, end) in cluster.items():
                if names and item.document.text[start:end] in COUNTED_BY_NAME:
                    total += 1
                    right += mention in spans and mention_at.get(item.names[spans[mention]]) in names
    return {"total": total, "right": right}


def find_faults(key: Matched, response: Matched) -> Iterator[tuple[str, Span, Span | None, Span | None]]:
    """Each fault, its mention, the mention before it in the response's cluster, and the one before it in the key's."""
    gold, found = _owners(key), _owners(response)
    before_in_key: dict[Hashable, Span | None] = {}
    for cluster in key:
        previous = None
        for mention, span in sorted(cluster.items(), key=lambda entry: entry[1]):
            before_in_key[mention], previous = previous, span
            if mention not in found:
                yield "missed", span, None, before_in_key[mention]
    met: set[int] = set()
    ordered = sorted((span, index, mention) for index, c in enumerate(response) for mention, span in c.items())
    latest: dict[int, Span] = {}
    entities_in: dict[int, set[int]] = {index: set() for index in range(len(response))}
    for span, index, mention in ordered:  # Spans are unique, so mentions are never compared.
        if mention not in gold:
            yield "spurious", span, latest.get(index), None
        else:
            if gold[mention] not in entities_in[index] and (entities_in[index] or gold[mention] in met):
                yield "wrong link" if entities_in[index] else "split", span, latest.get(index), before_in_key[mention]
            met.add(gold[mention])
            entities_in[index].add(gold[mention])
        latest[index] = span


def list_errors(compared: Sequence[Compared]) -> Iterator[dict[str, Any]]:
    for item in compared:
        text = item.document.text
        for error, (start, end), linked, expected in sorted(
            find_faults(item.key, item.response), key=lambda fault: fault[1]
        ):
            yield {
                "id": item.document.id,
                "error": error,
                "kind": item.kind_of((start, end)),
                "start": start,
                "end": end,
                "context": f"{text[max(start - _CONTEXT, 0) : start]}[{text[start:end]}]{text[end : end + _CONTEXT]}",
                "linked_to": linked and text[slice(*linked)],
                "expected": expected and text[slice(*expected)],
            }
