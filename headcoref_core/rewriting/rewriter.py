"""Replace pronouns and phrases such as 이 회사 with the name of what they stand for."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from ..clusters.options import DEFAULT_CONFIDENCE
from ..clusters.phrases import BRACKETS, best_name, mention_kind
from ..clusters.results import Result
from ..text.analysis import Analysis
from ..text.edits import Edit, apply_edits
from ..text.morphemes import Morpheme
from ..text.pronouns import REPLACEABLE
from .particles import Final, agree, finals_of

# A mention's start and end in the caller's text, and its score.
ScoredSpan = tuple[int, int, float]

_CONTRACTION = re.compile("(?:[그이](?P<thing>게|건|걸로|걸)|(?P<person>걘|걜))(?![가-힣])")
_CONTRACTED = {"게": "이", "건": "은", "걸": "을", "걸로": "으로", "걘": "은", "걜": "을"}
_POINTING = re.compile(r"(?:이|그|저|해당|동|같은)\s")
_INDEFINITE = re.compile(r"(?:한|어느|어떤)\s(?=\S\S)")
# What may stand between a noun and its particle, as in 그(35)는, and then the particle.
_TAIL = re.compile(r"""((?:\([^()]{0,60}\))?['"’”)\]》〉」』]{0,3})([가-힣]{0,12})""")
_TAKES_NO_GENITIVE = re.compile("자신|자체|스스로|본인|혼자|중|가운데|외|이외|이?[후전]|당시|때|덕분|대신")
_ASIDE = re.compile(r"\s*[(\[][^()\[\]]*[)\]]?$")
_DEEPEST_NESTING = 4


class Phrase(NamedTuple):
    """A mention in the clean text."""

    start: int
    end: int
    score: float
    cluster: int


@dataclass(frozen=True)
class Name:
    text: str
    finals: frozenset[Final]
    span: tuple[int, int]


@dataclass(frozen=True)
class Change:
    """New words for a span of the clean text, and for its particle if that changes too."""

    start: int
    end: int
    words: str
    particle: "Change | None" = None


def _as_edit(change: Change, source: str, locate: Callable[..., tuple[int, ...]]) -> Edit:
    """Markup or a bracket between a mention and its particle is kept."""
    start, end = locate(change.start, change.end)
    if change.particle is None:
        return Edit(start=start, end=end, replacement=change.words)
    particle_start, particle_end = locate(change.particle.start, change.particle.end)
    words = change.words + source[end:particle_start] + change.particle.words
    return Edit(start=start, end=particle_end, replacement=words)


def _has_whole_brackets(text: str) -> bool:
    return all(text.count(left) == text.count(right) for left, right in BRACKETS.items())


class Rewriter:
    """The names and the edits of one document."""

    def __init__(self, analysis: Analysis, clusters: Sequence[Sequence[ScoredSpan]], confidence: float) -> None:
        self.clean, self.text, self.morphemes = analysis.clean, analysis.clean.text, analysis.morphemes
        self.confidence, self.given_names = confidence, analysis.names
        self._starts = [morpheme.start for morpheme in self.morphemes]
        self.clusters = [list(self._outermost(spans, number)) for number, spans in enumerate(clusters)]
        self._phrases = sorted((p for cluster in self.clusters for p in cluster), key=lambda p: (p.start, -p.end))
        self._names: dict[int, Name | None] = {}
        self._naming: set[int] = set()

    @classmethod
    def of_result(cls, analysis: Analysis, result: Result, confidence: float = DEFAULT_CONFIDENCE) -> "Rewriter":
        clusters = [[(m["start"], m["end"], m["score"]) for m in cluster["mentions"]] for cluster in result["clusters"]]
        return cls(analysis, clusters, confidence)

    def _outermost(self, spans: Sequence[ScoredSpan], cluster: int) -> Iterator[Phrase]:
        reached, weakest = 0, 1.0
        for start, end, score in sorted(spans, key=lambda span: (span[0], -span[1])):
            start, end = self.clean.clean_span(start, end)
            if end > max(start, reached):
                reached = end
                # A pronoun that follows a doubtful one is no surer of the name than that one was.
                weakest = min(weakest, score) if self._points_back(Phrase(start, end, score, cluster)) else 1.0
                yield Phrase(start, end, weakest, cluster)

    def _morphemes_of(self, start: int, end: int) -> list[Morpheme]:
        return self.morphemes[bisect_left(self._starts, start) : bisect_left(self._starts, end)]

    def _points_back(self, phrase: Phrase) -> bool:
        words, morphemes = self.text[phrase.start : phrase.end], self._morphemes_of(phrase.start, phrase.end)
        if words in self.given_names:
            return False
        if words in REPLACEABLE or _CONTRACTION.fullmatch(words):
            return True
        if not morphemes or morphemes[0].tag == "NNP" or morphemes[-1].form in ("자신", "자체", "스스로"):
            return False
        points = _POINTING.match(words) or (morphemes[0].tag == "MM" and morphemes[0].form in ("이", "그"))
        return bool(points) and len(morphemes) > 1 and not any(m.tag[0] == "J" for m in morphemes[:-1])

    def _name_span(self, phrase: Phrase) -> tuple[int, int]:
        """Without 한 or 이 회사의 before it, a bracket after it, or a particle that came with the span."""
        start, end = phrase.start, phrase.end
        if self.text[start:end] in self.given_names:
            return start, end
        morphemes = self._morphemes_of(start, end)
        if (aside := _ASIDE.search(self.text, start, end)) and aside.start() > start:
            end = aside.start()
        elif (
            len(morphemes) > 1 and morphemes[-1].tag[0] == "J" and morphemes[-1].form in ("은", "는", "을", "를", "의")
        ):
            end = max(morphemes[-1].start, morphemes[-2].end)
        if (indefinite := _INDEFINITE.match(self.text, start, end)) and morphemes and morphemes[0].tag != "NNP":
            start = indefinite.end()
        owned = [after.start for before, after in pairwise(morphemes) if before.tag == "JKG" and after.tag == "NNP"]
        if owned and owned[-1] < end and (_POINTING.match(self.text, start) or morphemes[0].tag == "NP"):
            start = owned[-1]
        return start, end

    def _find_name(self, cluster: int) -> Name | None:
        spans = [self._name_span(phrase) for phrase in self.clusters[cluster] if not self._points_back(phrase)]
        usable = [
            (span, morphemes)
            for span in spans
            if (morphemes := self._morphemes_of(*span))
            and mention_kind(morphemes) != "pronoun"
            and _has_whole_brackets(self.text[slice(*span)])
        ]
        if not usable:
            return None
        texts = [self.text[slice(*span)] for span, _ in usable]
        chosen = best_name(texts, [morphemes for _, morphemes in usable])
        (start, end), morphemes = usable[texts.index(chosen)]
        inner = [_as_edit(change, self.text, lambda *span: span) for *_, change in self._changes_in(start, end)]
        pronouns = [m for m in morphemes if m.tag == "NP" and morphemes[-1].tag != "NNP"]
        if any(not any(edit["start"] <= m.start < edit["end"] for edit in inner) for m in pronouns):
            return None  # Moved elsewhere, 그의 동생 would be someone else's brother.
        name = " ".join(apply_edits(self.text, inner, start, end).split())
        tails = [self._tail(span[1])[2] for (span, _), text in zip(usable, texts, strict=True) if text == chosen]
        return Name(name, finals_of(name, tails), (start, end))

    def name_of(self, cluster: int) -> Name | None:
        """What to call a cluster anywhere in the text, with any pronoun inside that resolved too."""
        if cluster in self._naming or len(self._naming) > _DEEPEST_NESTING:
            return None
        if cluster not in self._names:
            self._naming.add(cluster)
            self._names[cluster] = self._find_name(cluster)
            self._naming.remove(cluster)
        return self._names[cluster]

    def _tail(self, end: int) -> re.Match[str]:
        return _TAIL.match(self.text, end)  # type: ignore[return-value]

    def _before_a_noun(self, pronoun: str, end: int) -> str | None:
        """What joins a name to the next word, where a pronoun had no particle: 그 기능 is X의 기능."""
        following = self._morphemes_of(end, end + 2)
        if not following or following[0].tag[0] != "N" or _TAKES_NO_GENITIVE.fullmatch(following[0].form):
            return None if pronoun == "이" else ""
        return {"그": "의", "이": None, "이들": None, "그들": None}.get(pronoun, "")

    def _change(self, phrase: Phrase, name: Name) -> Change | None:
        start, end, words = phrase.start, phrase.end, self.text[phrase.start : phrase.end]
        if (contraction := _CONTRACTION.match(self.text, start)) and end <= contraction.end():
            particle = agree(_CONTRACTED[contraction["thing"] or contraction["person"]], name.finals)
            return Change(start, contraction.end(), name.text + particle) if particle else None
        tail = self._tail(end)
        if not tail[0]:
            joint = self._before_a_noun(words, end) if words in REPLACEABLE else ""
            return None if joint is None else Change(start, end, name.text + joint)
        particle = agree(tail[2], name.finals)
        if particle is None:
            return None
        return Change(start, end, name.text, None if particle == tail[2] else Change(*tail.span(2), particle))

    def _adds_nothing(self, phrase: Phrase, name: str) -> bool:
        """True for 회사 in place of 이 회사, and for a name that stands right beside the mention."""
        return (
            name in self.text[phrase.start : phrase.end]
            or self.text.startswith(f" {name}", phrase.end)
            or self.text.endswith(f"{name} ", 0, phrase.start)
        )

    def _changes_in(self, start: int, end: int) -> Iterator[tuple[Phrase, Name, Change]]:
        done = start
        first, last = (bisect_left(self._phrases, at, key=lambda phrase: phrase.start) for at in (start, end))
        for phrase in self._phrases[first:last]:
            if phrase.start < done or phrase.score < self.confidence or not self._points_back(phrase):
                continue
            if (name := self.name_of(phrase.cluster)) is None or self._adds_nothing(phrase, name.text):
                continue
            change = self._change(phrase, name)
            if change is not None and (change.particle or change).end <= end:
                done = (change.particle or change).end
                yield phrase, name, change

    def edits(self) -> list[Edit]:
        """One for each replaced mention, in the caller's offsets."""
        changes = self._changes_in(0, len(self.text))
        return [_as_edit(change, self.clean.source, self.clean.source_span) for *_, change in changes]

    def replaced(self) -> list[tuple[tuple[int, int], tuple[int, int]]]:
        """The span of each replaced mention and of the name that takes its place, in the caller's offsets."""
        locate = self.clean.source_span
        return [(locate(p.start, p.end), locate(*name.span)) for p, name, _ in self._changes_in(0, len(self.text))]
