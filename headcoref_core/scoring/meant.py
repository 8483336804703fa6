"""Measures of who is meant. CoNLL F1 stays high when a whole chain of pronouns goes to the wrong person."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from ..clusters.phrases import Kind
from ..clusters.results import Result
from ..corpora.document import Document
from ..text.analysis import Span
from ..text.pronouns import COUNTED_FIRST_AND_SECOND, COUNTED_THIRD_PERSONS
from .lists import as_spans
from .matching import last_unit

PERSONS = {"third_person": COUNTED_THIRD_PERSONS, "first_and_second_person": COUNTED_FIRST_AND_SECOND}
MEASURES = (*PERSONS, "speakers", "dropped", "types")
_DOUBLE_MARKS = '"“「『'
# For a measure and "right", "labelled" or "found", how many.
Tally = Counter[tuple[str, str]]


def _coarse(kind: str | None) -> str | None:
    return "person" if kind in ("man", "woman") else kind


class Judge:
    """A predicted cluster stands for the labelled entity that most of its names and noun phrases belong to."""

    def __init__(self, document: Document, result: Result, kind_of: Callable[[Span], Kind]) -> None:
        self.document, self.result, self.kind_of, self.word_of = document, result, kind_of, last_unit(document)
        self.labelled = self._by_word(document.clusters or [])
        clusters = as_spans(result)
        self.found = self._by_word(clusters)
        nouns = [[span for span in cluster if kind_of(span) != "pronoun"] for cluster in clusters]
        self.is_named = list(map(bool, nouns))
        self.stands_for = [self._commonest(own or cluster) for own, cluster in zip(nouns, clusters, strict=True)]

    def _by_word(self, clusters: list[list[Span]]) -> dict[int, int]:
        """Where several mentions end in one word, the longest stands for it."""
        mentions = sorted((end - start, (start, end), n) for n, own in enumerate(clusters) for start, end in own)
        return {self.word_of(span): number for _, span, number in mentions}

    def _commonest(self, spans: list[Span]) -> int | None:
        votes = Counter(self.labelled[word] for word in map(self.word_of, spans) if word in self.labelled)
        return max(votes, key=votes.__getitem__, default=None)

    def pronouns(self, words: frozenset[str]) -> Iterator[tuple[Span, bool]]:
        for number, cluster in enumerate(self.document.clusters or []):
            if any(self.kind_of(span) != "pronoun" for span in cluster):
                for span in (span for span in cluster if self.document.text[slice(*span)] in words):
                    found = self.found.get(self.word_of(span))
                    yield span, found is not None and self.is_named[found] and self.stands_for[found] == number

    def speakers(self) -> Iterator[tuple[Span, bool]]:
        found = {quotation["start"]: quotation["cluster"] for quotation in self.result.get("quotations", [])}
        for start, end, speaker in self.document.quotations or []:
            if self.document.text[start] in _DOUBLE_MARKS:
                yield (start, end), (own := found.get(start)) is not None and self.stands_for[own] == speaker

    def dropped(self) -> Iterator[tuple[Span, bool]]:
        """Each that was found, and whether its sentence has it."""
        left = sorted(self.document.dropped or [])
        starts, met = [item.start for item in left], set()
        for item in self.result.get("dropped", []):
            at = bisect_right(starts, item["end"] - 1) - 1
            is_right = at >= 0 and item["end"] <= left[at].end and at not in met
            is_right = is_right and left[at][2:] == (item["role"], self.stands_for[item["cluster"]])
            met |= {at} if is_right else set()
            yield (item["start"], item["end"]), is_right

    def types(self) -> Iterator[bool]:
        for cluster, entity in zip(self.result["clusters"], self.stands_for, strict=True):
            if entity is not None and "type" in cluster and self.document.types and self.document.types[entity]:
                yield _coarse(cluster["type"]) == _coarse(self.document.types[entity])

    def tally(self) -> Tally:
        """A measure counts only where both the labels and the result have its kind of item."""
        verdicts = {name: [right for _, right in self.pronouns(words)] for name, words in PERSONS.items()}
        verdicts["types"] = list(self.types())
        verdicts["speakers"] = [right for _, right in self.speakers()] if "quotations" in self.result else []
        tally: Tally = Counter()
        for name, rights in verdicts.items():
            tally.update({(name, "right"): sum(rights), (name, "labelled"): len(rights), (name, "found"): len(rights)})
        if "dropped" in self.result and self.document.dropped is not None:
            rights = [right for _, right in self.dropped()]
            tally["dropped", "right"], tally["dropped", "found"] = sum(rights), len(rights)
            tally["dropped", "labelled"] = len(self.document.dropped)
        return tally


def summarise_meant(tally: Tally) -> dict[str, dict[str, Any]]:
    """`score` is from 0 to 100: the F1 for dropped subjects, and otherwise the share that is right."""
    return {
        name: {part: tally[name, part] for part in ("labelled", "found", "right")}
        | {"score": 200 * tally[name, "right"] / (tally[name, "labelled"] + tally[name, "found"])}
        for name in MEASURES
        if tally[name, "labelled"]
    }
