"""Judge single links and replacements, which is what a user of the scores or of rewriting meets."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, pairwise
from typing import Any

import numpy as np

from ..clusters.options import DEFAULT_CONFIDENCE
from ..clusters.results import Result
from ..corpora.document import Document
from ..rewriting.reading import Omission, Phrase
from ..rewriting.rewriter import Rewriter
from ..text.analysis import Span
from ..text.pronouns import COUNTED_REPLACEABLE
from .lists import as_spans
from .matching import last_unit
from .meant import Judge

_WANTS_A_NAME = re.compile("|".join([*sorted(COUNTED_REPLACEABLE), r"이 \S+"]))


def _entities_of(document: Document) -> Callable[[Span], set[int]]:
    """The gold clusters with a mention that ends in a span's last word."""
    word_of = last_unit(document)
    entities: dict[int, set[int]] = {}
    for number, cluster in enumerate(document.clusters or []):
        for span in cluster:
            entities.setdefault(word_of(span), set()).add(number)
    return lambda span: entities.get(word_of(span), set())


def judge_links(document: Document, clusters: Sequence[Sequence[Span]]) -> Iterator[bool]:
    """For each mention after its cluster's first: whether the labels put it with the one before it."""
    entities_of = _entities_of(document)
    return (bool(entities_of(before) & entities_of(span)) for cluster in clusters for before, span in pairwise(cluster))


def link_reliability(documents: Sequence[Document], results: Sequence[Result]) -> list[dict[str, Any]]:
    """For each tenth of the scale: how many links have such a score, their mean score, and the share that is right."""
    scores = np.array([m["score"] for result in results for c in result["clusters"] for m in c["mentions"][1:]])
    judged = (judge_links(document, as_spans(result)) for document, result in zip(documents, results, strict=True))
    right, tenths = np.fromiter(chain.from_iterable(judged), bool), np.floor(scores * 10).clip(max=9)
    return [
        {
            "from": float(tenth / 10),
            "links": int((tenths == tenth).sum()),
            "mean_score": float(scores[tenths == tenth].mean()),
            "right": float(right[tenths == tenth].mean()),
        }
        for tenth in np.unique(tenths)
    ]


def count_replacements(
    judge: Judge, rewriter: Rewriter, confidence: float = DEFAULT_CONFIDENCE, expand: bool = False
) -> Counter[str]:
    """Replacements `made` and `right`, and labelled mentions `wanted` and `reached`.

    Where dropped subjects are labelled and found: how many are `dropped`, `inserted` and `inserted_right`.
    """
    document, word_of, locate = judge.document, judge.word_of, rewriter.clean.source_span
    causes = [change.cause for change in rewriter.changes(confidence, expand)]
    phrases = [own for own in causes if isinstance(own, Phrase)]
    replaced = {word_of(locate(own.start, own.end)) for own in phrases}
    # A defined term's cluster is the rewriter's own, and stands for the words that it was defined as.
    defined = [judge.labelled.get(word_of(locate(*own.full))) for own in rewriter.namer.definitions]
    stands_for, entities_of = [*judge.stands_for, *defined], _entities_of(document)
    wanted = [
        span
        for cluster in document.clusters or []
        if any(judge.kind_of(span) == "name" for span in cluster)
        for span in cluster
        if _WANTS_A_NAME.fullmatch(document.text, *span)
    ]
    counts = Counter(
        made=len(phrases),
        right=sum(stands_for[own.cluster] in entities_of(locate(own.start, own.end)) for own in phrases),
        wanted=len(wanted),
        reached=sum(word_of(span) in replaced for span in wanted),
    )
    if document.dropped is not None and "dropped" in judge.result:
        verdicts = dict(zip(rewriter.omissions, (right for _, right in judge.dropped()), strict=True))
        inserted = [verdicts[own] for own in causes if isinstance(own, Omission)]
        counts.update(dropped=len(document.dropped), inserted=len(inserted), inserted_right=sum(inserted))
    return counts
