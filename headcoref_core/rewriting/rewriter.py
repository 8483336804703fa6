"""Replace pronouns and phrases such as 이 회사 with the name of what they stand for, and write in dropped subjects."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ..clusters.forms import Form
from ..clusters.naming import Naming
from ..clusters.options import DEFAULT_CONFIDENCE
from ..settings import Settings
from ..text.analysis import Analysis, Passage, analyse, morphemes_in
from ..text.edits import Edit, apply_edits
from ..text.names import NO_NAMES, Names
from ..text.outline import span_at
from ..text.pronouns import CONTRACTED, PRONOUNS, HeadKind
from .guards import fits, gains, is_in_the_talk, least_score, was_called_otherwise
from .insertions import Places
from .particles import Final, agree, finals_of
from .reading import ALWAYS, Omission, Phrase, Reading
from .written_names import is_writable, short_start

_CONTRACTION = re.compile(f"(?:{'|'.join(sorted(CONTRACTED, key=len, reverse=True))})(?![가-힣])")
_TAKES_NO_GENITIVE = re.compile("자신|자체|스스로|본인|혼자|중|가운데|외|이외|이?[후전]|당시|때|덕분|대신")
_DEEPEST_NESTING = 4


@dataclass(frozen=True)
class Name:
    text: str
    finals: frozenset[Final]
    naming: Naming
    # The chance that these words belong to the cluster.
    score: float


@dataclass(frozen=True)
class Change:
    """New words for a span of the clean text, and for its particle if that changes too."""

    start: int
    end: int
    words: str
    cause: Phrase | Omission
    particle: tuple[int, int, str] | None = None

    @property
    def reach(self) -> int:
        return self.particle[1] if self.particle else self.end


def _as_edit(change: Change, source: str, locate: Callable[..., tuple[int, ...]]) -> Edit:
    """Markup or a bracket between a mention and its particle is kept."""
    if change.start == change.end:
        at = locate(change.start, change.start + 1)[0]
        while at and source[at - 1] in "*_`[~":
            at -= 1
        return Edit(start=at, end=at, replacement=change.words)
    start, end = locate(change.start, change.end)
    if change.particle is None:
        return Edit(start=start, end=end, replacement=change.words)
    particle_start, particle_end = locate(*change.particle[:2])
    return Edit(
        start=start, end=particle_end, replacement=change.words + source[end:particle_start] + change.particle[2]
    )


def _share_a_word(one: str, other: str) -> bool:
    return any(word in other for word in one.split()) or other in one


def analyse_page(passage: Passage, names: Names = NO_NAMES, threads: int = 1) -> Analysis:
    """Rewriting needs the lines, turns and quotations, whether or not a model read them."""
    return next(analyse([passage], threads, names, Settings(use_discourse=True)))


class Rewriter(Reading):
    """The names and the edits of one document, from a result or from anything of its shape."""

    def __init__(self, analysis: Analysis, result: Mapping[str, Any], threads: int = 1) -> None:
        has_page = analysis.page is not None
        super().__init__(
            analysis if has_page else analyse_page(Passage(analysis.clean.source), analysis.names, threads), result
        )
        self._names: dict[int, Name | None] = {}
        self._naming: set[int] = set()

    def _chance_of(self, naming: Naming, cluster: int) -> float:
        """Mentions are scored against the entity that the first noun founded, so only a later name is in doubt."""
        nouns = [phrase for phrase in self.clusters[cluster] if phrase.form is not Form.PRONOUN]
        alike = [p for p in nouns if p.form not in ALWAYS and _share_a_word(self.words_of(p), naming.text)]
        return max(p.score for p in alike) if self.types[cluster] and alike and alike[0] is not nouns[0] else 1.0

    def _find_name(self, cluster: int) -> Name | None:
        if (naming := self.naming_of(cluster)) is None or not is_writable(self.analysis, naming):
            return None
        words, score = naming.text, 1.0
        if not naming.is_given:
            start, end = short_start(self.analysis, naming, self.types[cluster]), naming.spans[0][1]
            changes = self._replacements(start, end, DEFAULT_CONFIDENCE, expand=False)
            inner = [_as_edit(change, self.text, lambda *span: span) for change in changes]
            morphemes = morphemes_in(self.analysis, start, end)
            pronouns = [m for m in morphemes if m.tag == "NP" and morphemes[-1].tag != "NNP"]
            if any(not any(edit["start"] <= m.start < edit["end"] for edit in inner) for m in pronouns):
                return None  # Moved elsewhere, 그의 동생 would be someone else's brother.
            words = apply_edits(self.text, inner, start, end)
            score = self._chance_of(naming, cluster)
        words = " ".join(words.split())
        return Name(words, finals_of(words, [self.tail(end)[2] for _, end in naming.spans]), naming, score)

    def name_of(self, cluster: int) -> Name | None:
        """What to call a cluster anywhere in the text, with any pronoun inside that resolved too."""
        if cluster in self._naming or len(self._naming) > _DEEPEST_NESTING:
            return None
        if cluster not in self._names:
            self._naming.add(cluster)
            self._names[cluster] = self._find_name(cluster)
            self._naming.remove(cluster)
        return self._names[cluster]

    def _sure_name(self, cause: Phrase | Omission, confidence: float) -> Name | None:
        if cause.score < confidence or cause.score < least_score(self, cause, confidence):
            return None
        name = self.name_of(cause.cluster)
        return name if name is not None and name.score >= confidence else None

    def _joint(self, pronoun: str, end: int) -> str | None:
        """What joins a name to the next word, where a pronoun had no particle: 그 기능 is X의 기능."""
        following = morphemes_in(self.analysis, end, end + 2)
        if not following or following[0].tag[0] != "N" or _TAKES_NO_GENITIVE.fullmatch(following[0].form):
            return None if pronoun in ("이", "저") else ""
        return {"그": "의", "내": "의", "제": "의", "이": None, "저": None, "이들": None, "그들": None}.get(pronoun, "")

    def _change(self, phrase: Phrase, name: Name) -> Change | None:
        start, end, words = phrase.start, phrase.end, self.text[phrase.start : phrase.end]
        is_pronoun = phrase.form in (Form.PRONOUN, Form.FIRST_PERSON)
        if (contraction := _CONTRACTION.match(self.text, start)) and end <= contraction.end():
            particle = agree(CONTRACTED[contraction[0]], name.finals)
            return Change(start, contraction.end(), name.text + particle, phrase) if particle else None
        tail = self.tail(end)
        if not tail[0]:
            joint = self._joint(words, end) if is_pronoun else ""
            return None if joint is None else Change(start, end, name.text + joint, phrase)
        particle = agree(tail[2], name.finals)
        if particle is None:
            return None
        return Change(start, end, name.text, phrase, None if particle == tail[2] else (*tail.span(2), particle))

    def _replacements(self, start: int, end: int, confidence: float, expand: bool) -> Iterator[Change]:
        done = start
        for phrase in self.phrases_in(start, end):
            if phrase.start < done or phrase.form is None or not (expand or phrase.form in ALWAYS):
                continue
            if (name := self._sure_name(phrase, confidence)) is None:
                continue
            if not gains(self, phrase, name.naming) or not fits(self, phrase, name.naming):
                continue
            if (change := self._change(phrase, name)) is not None and change.reach <= end:
                done = change.reach
                yield change

    def _insertions(self, confidence: float, expand: bool) -> Iterator[Change]:
        for omission in self.omissions:
            start, end, _, cluster, role = omission
            if start >= end or (name := self._sure_name(omission, confidence)) is None:
                continue
            if (not expand and is_in_the_talk(self, omission)) or was_called_otherwise(
                self, cluster, start, name.naming
            ):
                continue
            places = Places(self)
            clause = places.clause_of(start, end)
            unquoted = {morpheme.start for morpheme in clause.morphemes}
            mentions = [p for p in self.phrases_in(clause.start, end) if p.cluster == cluster and p.start in unquoted]
            if any(not self.text.startswith(tuple(PRONOUNS[HeadKind.SELF]), p.start) for p in mentions):
                continue
            at = places.for_owner(clause) if role == "owner" else places.for_subject(clause, start)
            particle = "의" if role == "owner" else agree("은", name.finals)
            if at is not None and particle and name.text not in self.text[clause.start : end]:
                yield Change(at, at, f"{name.text}{particle} ", omission)

    def changes(self, confidence: float = DEFAULT_CONFIDENCE, expand: bool = False) -> list[Change]:
        """In order, and apart."""
        replacements = list(self._replacements(0, len(self.text), confidence, expand))
        inside = [(change.start + 1, change.reach) for change in replacements]
        insertions = {c.start: c for c in self._insertions(confidence, expand) if not span_at(inside, c.start)}
        return sorted([*replacements, *insertions.values()], key=lambda change: (change.start, change.end))

    def edits(self, confidence: float = DEFAULT_CONFIDENCE, expand: bool = False) -> list[Edit]:
        """In the caller's offsets."""
        edits: list[Edit] = []
        for change in self.changes(confidence, expand):
            edit = _as_edit(change, self.clean.source, self.clean.source_span)
            if not edits or edits[-1]["end"] <= edit["start"]:  # Two clean characters can come from one.
                edits.append(edit)
        return edits
