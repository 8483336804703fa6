"""Decide which mentions of a key and a response are the same."""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence

import numpy as np

from ..model.analysis import Span
from ..model.results import Result
from .metrics import count

SpanClusters = Sequence[Sequence[Span]]


def spans_of(result: Result) -> list[list[Span]]:
    return [[(mention["start"], mention["end"]) for mention in cluster["mentions"]] for cluster in result["clusters"]]


def last_word(text: str) -> Callable[[Span], int]:
    """A function that gives the number of the word that holds a span's last character."""
    starts = [word.start() for word in re.finditer(r"\S+", text)]
    return lambda span: bisect_right(starts, span[1] - 1) - 1


def by_head(clusters: SpanClusters, head_of: Callable[[Span], int], singletons: bool = False) -> list[dict[int, Span]]:
    """Each cluster as its mentions' heads. Where several mentions share a head, the longest stands for it."""
    smallest = 1 if singletons else 2
    kept = [cluster for cluster in clusters if len(cluster) >= smallest]
    mentions = sorted((span[0] - span[1], span, index) for index, cluster in enumerate(kept) for span in cluster)
    taken: set[int] = set()
    result: list[dict[int, Span]] = [{} for _ in kept]
    for _, span, index in mentions:
        if (head := head_of(span)) not in taken:
            taken.add(head)
            result[index][head] = span
    return [cluster for cluster in result if len(cluster) >= smallest]


def count_by_word(text: str, key: SpanClusters, response: SpanClusters, singletons: bool = False) -> np.ndarray:
    """The headline metric's counts for one document."""
    head_of = last_word(text)
    return count(*([list(cluster) for cluster in by_head(side, head_of, singletons)] for side in (key, response)))
