"""The first step of deciding by entity: cluster the names and noun phrases, in the order of the text."""

from dataclasses import dataclass, field
from math import log, log1p

import numpy as np

from ..blocks.discourse import NONE
from ..blocks.layout import Layout
from ..text.labels import TYPES
from ..text.pronouns import HeadKind
from .anchors import Anchor
from .call_names import find_call_names
from .chooser import NOBODY, Choose
from .decoding import LEAST_MENTION, Pointers
from .stated_links import find_stated_links
from .wording import Wording, is_naming_near, wording_of

_OF_THE_HEAD = (
    "mention", "first mention", "proper", "call name", "points back", "plural", "owned", "quoted", "in a turn",
    "person", "naming near", "length", "scheme", "used again",
)  # fmt: skip
_OF_THE_OPTION = (
    "pointer", "no link", "share", "same words", "share of same words", "same noun", "like name", "unlike name",
    "same call name", "other call name", "type", "gender clash", "plural clash", "size", "distance", "same sentence",
    "surest mention", "named", "speaker", "inside", "same voice", "other modifier",
)  # fmt: skip
NOUN_FEATURES = (*_OF_THE_OPTION, *_OF_THE_HEAD)
PEOPLE = slice(TYPES.index("man"), TYPES.index("person") + 1)
_LEAST_SHARE, _FLOOR = 0.02, 2e-3
_LEAST_PERSON, _LEAST_NAME = 0.3, 0.3
_STATED_IS_RIGHT = 0.9
_MOST_OPTIONS, _MOST_NAMES = 4, 12


@dataclass
class Entity:
    """`scores` has each of its heads, with the chance that it belongs."""

    scores: dict[int, float]
    types: np.ndarray  # [types], summed over its heads
    surest: float = 0.0
    latest: int = 0
    anchor: Anchor | None = None
    is_plural: bool = False
    is_coordination: bool = False
    texts: dict[str, int] = field(default_factory=dict)
    strings: set[str] = field(default_factory=set)
    proper: list[str] = field(default_factory=list)
    call_names: set[str] = field(default_factory=set)


def pooled(types: np.ndarray) -> np.ndarray:
    """The last axis with man, woman and person as one."""
    return np.concatenate([types[..., PEOPLE].sum(-1, keepdims=True), types[..., PEOPLE.stop :]], axis=-1)


def _has_like_name(words: Wording, entity: Entity) -> bool:
    return any(own in other or other in own for own in words.proper for other in entity.proper)


class NounClusters:
    """`entities` and `entity_of` know an entity by its first head."""

    def __init__(self, layout: Layout, pointers: Pointers, anchors: dict[int, Anchor], scheme: int) -> None:
        assert layout.discourse is not None
        self.layout, self.pointers, self.anchors, self.scheme = layout, pointers, anchors, scheme
        self.talk, self.types = layout.discourse, pointers.types()
        self.entities: dict[int, Entity] = {}
        self.entity_of: dict[int, int] = {}
        is_person = self.types[:, PEOPLE].sum(1)
        self._call_names = find_call_names(layout, pointers.is_mention, is_person)
        self._is_mention, self._starts = pointers.is_mention.tolist(), pointers.starts.tolist()
        self._sentences, self._voices = layout.places[:, 1].tolist(), layout.places[:, 4].tolist()
        self._is_person = is_person.tolist()
        self._stated = find_stated_links(layout, pointers)
        self._last_use = {head.string: number for number, head in enumerate(layout.analysis.heads)}
        # A name or a phrase finds its entity at any distance.
        self._by_text: dict[str, int] = {}
        self._by_call_name: dict[str, int] = {}
        self._by_anchor: dict[str, int] = {}

    def first_morpheme(self, head: int) -> int:
        return self.anchors[head].first if head in self.anchors else self._starts[head]

    def _wording(self, head: int) -> Wording:
        return wording_of(self.layout, head, self.first_morpheme(head), self._call_names)

    def _add(self, head: int, founder: int, score: float, words: Wording) -> None:
        entity = self.entities.get(founder) or self.entities.setdefault(founder, Entity({}, np.zeros(len(TYPES))))
        if len(entity.scores) == 1:
            entity.scores[founder] = max(entity.scores[founder], score)
        self.entity_of[head], entity.scores[head] = founder, score
        entity.types += self.types[head]
        entity.surest, entity.latest = max(entity.surest, self._is_mention[head]), max(entity.latest, head)
        entity.is_plural |= words.is_plural and head == founder
        entity.is_coordination |= words.is_coordination and head == founder
        entity.texts[words.text] = entity.texts.get(words.text, 0) + 1
        entity.strings.add(words.string)
        entity.proper += [name for name in words.proper if name not in entity.proper][
            : _MOST_NAMES - len(entity.proper)
        ]
        rival = self.entities.get(self._by_text.get(words.text, NONE))
        if rival is None or rival.texts[words.text] <= entity.texts[words.text]:
            self._by_text[words.text] = founder
        if words.call_name and self._is_person[head] > _LEAST_PERSON:
            entity.call_names.add(words.call_name)
            self._by_call_name.setdefault(words.call_name, founder)
        if (anchor := self.anchors.get(head)) is not None:
            entity.anchor, self._by_anchor[anchor.entity] = anchor, founder

    def entity(self, founder: int) -> Entity:
        """Any noun becomes an entity once something may point to it."""
        if founder not in self.entities:
            self._add(founder, founder, self._is_mention[founder], self._wording(founder))
        return self.entities[founder]

    def _may_join(self, head: int, words: Wording, entity: Entity) -> bool:
        if head in self.anchors and entity.anchor is not None:
            return False
        # A pair is not one of its members. It may go by 두 사람, or by a name of its own.
        is_member = _has_like_name(words, entity) or (words.string in entity.strings and not words.points_back)
        if words.is_coordination != entity.is_coordination and is_member:
            return False
        names_differ = words.call_name and entity.call_names and words.call_name not in entity.call_names
        if not names_differ or self._is_person[head] < 0.5 or _has_like_name(words, entity):
            return True
        return is_naming_near(self.layout, head) or is_naming_near(self.layout, entity.latest)

    def _features(self, head: int, words: Wording, entity: Entity, share: float, types: np.ndarray) -> list[float]:
        size, uses = len(entity.scores), entity.texts.get(words.text, 0)
        is_like = _has_like_name(words, entity)
        gap = self._sentences[head] - self._sentences[entity.latest]
        (man, woman), (own_man, own_woman) = entity.types[:2].tolist(), self.types[head, :2].tolist()
        return [
            log(share + _FLOOR), 0, share, uses > 0, uses / size, words.string in entity.strings, is_like,
            bool(words.proper and entity.proper) and not is_like, words.call_name in entity.call_names,
            bool(words.call_name and entity.call_names) and words.call_name not in entity.call_names,
            float(types @ entity.types) / size, (man * own_woman + woman * own_man) / size,
            words.is_plural != entity.is_plural, log(size), log1p(abs(gap)), gap == 0, entity.surest,
            bool(entity.proper), entity.anchor is not None,
            self.layout.analysis.heads[entity.latest].morpheme >= self._starts[head],
            self._voices[head] == self._voices[entity.latest],
            words.string in entity.strings and not uses and words.text != words.string and not words.points_back,
        ]  # fmt: skip

    def _own_features(self, head: int, words: Wording, linked: float) -> list[float]:
        is_mention = self._is_mention[head]
        return [
            is_mention, is_mention - linked, bool(words.proper), bool(words.call_name), words.points_back,
            words.is_plural, words.is_owned, self._voices[head] >= 10_000, 0 < self._voices[head] < 10_000,
            self._is_person[head], bool(words.proper) and is_naming_near(self.layout, head), log(len(words.text) or 1),
            self.scheme > 0, self._last_use[words.string] > head,
        ]  # fmt: skip

    def _shares(self, head: int) -> dict[int, float]:
        shares: dict[int, float] = {}
        for antecedent, chance in self.pointers.antecedents.get(head, ()):
            founder = self.entity_of.get(antecedent, antecedent)
            shares[founder] = shares.get(founder, 0.0) + chance
        return shares

    def _stated_entity(self, head: int) -> int:
        """Where the noun ends a pair, the member is meant. It takes the pair's place if that is unused."""
        named = self._stated[head]
        founder = self.entity_of.get(named, named)
        if (
            self.entity(founder).is_coordination
            and named not in self.anchors
            and len(self.entities[founder].scores) == 1
        ):
            morphemes, last = self.layout.analysis.morphemes, int(self.layout.heads[named])
            self._starts[named] = max(at + 1 for at in range(self._starts[named], last) if morphemes[at].tag == "JC")
            del self.entities[founder]
            self.entity(founder)
        return founder

    def _bound_to(self, head: int, words: Wording) -> tuple[int, float] | None:
        """A person's bare name binds too. Over a whole book, one doubtful link would otherwise cut them in two."""
        if head in self.anchors:
            bound = self._by_anchor.get(self.anchors[head].entity)
            return None if bound is None else (bound, 1.0)
        if head in self._stated:
            return self._stated_entity(head), _STATED_IS_RIGHT
        is_name = (
            words.is_only_a_name and self._is_person[head] > _LEAST_PERSON and self._is_mention[head] > _LEAST_NAME
        )
        if not is_name or (first := self._by_call_name.get(words.call_name)) is None:
            return None
        shares = self._shares(head)
        bearers = [f for f in shares if f in self.entities and words.call_name in self.entities[f].call_names]
        return next(
            (f for f in bearers if shares[f] > 0.5 and self.entities[f].proper != self.entities[first].proper), first
        ), self._is_mention[head]

    def _choose(self, head: int, words: Wording, choose: Choose) -> tuple[int, float]:
        shares = self._shares(head)
        likely = sorted((f for f in shares if shares[f] > _LEAST_SHARE), key=shares.__getitem__)[-_MOST_OPTIONS:]
        echoes = (self._by_text.get(words.text), self._by_call_name.get(words.call_name))
        options = [f for f in dict.fromkeys((*likely, *echoes)) if f is not None]
        options = [founder for founder in options if self._may_join(head, words, self.entity(founder))]
        if not options:
            return NOBODY, 0.0
        linked, types = min(sum(shares.values()), 1.0), self.types[head].copy()
        types[PEOPLE] = self._is_person[head]
        own = self._own_features(head, words, linked)
        rows = [self._features(head, words, self.entities[f], shares.get(f, 0.0), types) + own for f in options]
        rows.append([log(1 - linked + _FLOOR), 1, 1 - linked, *[0] * (len(_OF_THE_OPTION) - 3), *own])
        chances = choose(head, [*options, NOBODY], np.array(rows, np.float32))[:-1].tolist()
        return options[chances.index(best := max(chances))], best

    def cluster(self, choose: Choose, threshold: float) -> None:
        is_likely = (self.talk.kinds == HeadKind.NOUN) & (self.pointers.is_mention >= LEAST_MENTION)
        for head in sorted({*np.flatnonzero(is_likely).tolist(), *self.anchors, *self._stated}):
            words = self._wording(head)
            if (bound := self._bound_to(head, words)) is not None:
                self._add(head, *bound, words)
                continue
            founder, chance = self._choose(head, words, choose)
            if founder != NOBODY and chance >= threshold:
                self._add(head, founder, chance, words)
            elif head in self.anchors or self._is_mention[head] >= 0.5:
                self._add(head, head, 1.0 if head in self.anchors else self._is_mention[head], words)
