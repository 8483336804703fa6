"""A result laid over its text: who is mentioned, left out and quoted where."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from ..clusters.forms import Form, form_of
from ..clusters.naming import Namer, Naming
from ..text.analysis import Analysis, Span
from ..text.definitions import find_uses
from ..text.outline import sentence_starts, span_at
from ..text.pronouns import GENDERED

# The forms that are replaced without `expand`.
ALWAYS = (Form.PRONOUN, Form.POINTING)
# What may stand between a noun and its particle, as in 그(35)는, and then the particle.
_TAIL = re.compile(r"""((?:\([^()]{0,60}\))?['"’”)\]》〉」』]{0,3})([가-힣]{0,12})""")


class Phrase(NamedTuple):
    """A mention in the clean text."""

    start: int
    end: int
    score: float
    cluster: int
    form: Form | None


class Omission(NamedTuple):
    """A dropped subject or owner, by its predicate in the clean text."""

    start: int
    end: int
    score: float
    cluster: int
    role: str


class Reading:
    """Offsets are in the clean text."""

    def __init__(self, analysis: Analysis, result: Mapping[str, Any]) -> None:
        assert analysis.page is not None
        self.analysis, self.clean, self.text = analysis, analysis.clean, analysis.clean.text
        self.page, self.namer, locate = analysis.page, Namer(analysis), analysis.clean.clean_span
        self.quotations, self.turns = analysis.page.quotations, [(t.name_start, t.end) for t in analysis.page.turns]
        self.types: list[str | None] = [cluster.get("type") for cluster in result["clusters"]]
        self.clusters = [list(self._outermost(own["mentions"], n)) for n, own in enumerate(result["clusters"])]
        self.omissions = [
            Omission(*locate(item["start"], item["end"]), item["score"], item["cluster"], item["role"])
            for item in result.get("dropped") or ()
        ]
        self.speakers = {locate(q["start"], q["end"])[0]: q for q in result.get("quotations") or ()}
        self._given_names: list[str | None] = [cluster.get("name") for cluster in result["clusters"]]
        terms = list(self._defined_terms())
        # A definition is surer than the model, so it comes first.
        self.phrases = sorted([*terms, *(p for own in self.clusters for p in own)], key=lambda p: (p.start, -p.end))
        self.defining = [(definition.full[1], definition.end) for definition in self.namer.definitions]
        uses = (Counter(filter(GENDERED.__contains__, map(self.words_of, own))) for own in self.clusters)
        # 그 or 그녀: the one that a cluster has more often, or else first.
        self.usual_pronouns = [max(own, key=own.__getitem__, default=None) for own in uses]

    def _outermost(self, mentions: Sequence[Mapping[str, Any]], cluster: int) -> Iterator[Phrase]:
        reached, weakest = 0, 1.0
        for mention in sorted(mentions, key=lambda own: (own["start"], -own["end"])):
            start, end = self.clean.clean_span(mention["start"], mention["end"])
            if end > max(start, reached):
                reached, score, form = end, mention["score"], form_of(self.analysis, start, end)
                # A model with no types scores links, and a pronoun is no surer than the one that it follows.
                weakest = min(weakest, score) if form in ALWAYS else 1.0
                yield Phrase(start, end, score if self.types[cluster] else min(score, weakest), cluster, form)

    def _defined_terms(self) -> Iterator[Phrase]:
        """Each definition is one more cluster, with no mentions of the model's."""
        numbers = {own: len(self.clusters) + at for at, own in enumerate(self.namer.definitions)}
        type_at = {p.end: self.types[p.cluster] for own in self.clusters for p in own} if numbers else {}
        for definition in numbers:
            self.clusters.append([])
            self.types.append(type_at.get(definition.full[1]))
        for span, definition in find_uses(self.analysis, self.namer.definitions):
            yield Phrase(*span, 1.0, numbers[definition], Form.TERM)

    def naming_of(self, cluster: int) -> Naming | None:
        """Worked out on demand, since most clusters never have their name written anywhere."""
        if (definition := cluster - len(self._given_names)) >= 0:
            return self.namer.of_span(self.namer.definitions[definition].full)
        spans = [phrase[:2] for phrase in self.clusters[cluster]]
        return self.namer.name(spans, self.types[cluster], self._given_names[cluster])

    @cached_property
    def sentence_starts(self) -> list[int]:
        """A turn's words start one too."""
        return sorted({*sentence_starts(self.analysis), *(turn.body for turn in self.page.turns)})

    @cached_property
    def dialogue(self) -> list[Span]:
        """The quotations that have a line to themselves."""
        text = self.text
        return [(a, b) for a, b in self.quotations if text[a - 1 : a] in ("", "\n") and text[b : b + 1] in ("", "\n")]

    def sentence_at(self, at: int) -> Span:
        starts = self.sentence_starts
        following = bisect_right(starts, at)
        return starts[following - 1], starts[following] if following < len(starts) else len(self.text)

    def phrases_in(self, start: int, end: int) -> list[Phrase]:
        first, last = (bisect_left(self.phrases, at, key=lambda phrase: phrase.start) for at in (start, end))
        return self.phrases[first:last]

    def earlier(self, cluster: int, at: int, most: int) -> list[Phrase]:
        """A cluster's last few mentions before a place, the nearest first."""
        last = bisect_right(self.clusters[cluster], at, key=lambda phrase: phrase.end)
        return self.clusters[cluster][max(last - most, 0) : last][::-1]

    def is_speech(self, at: int) -> bool:
        return bool(span_at(self.quotations, at) or span_at(self.turns, at))

    def words_of(self, phrase: Phrase) -> str:
        return self.text[phrase.start : phrase.end]

    def tail(self, end: int) -> re.Match[str]:
        return _TAIL.match(self.text, end)  # type: ignore[return-value]
