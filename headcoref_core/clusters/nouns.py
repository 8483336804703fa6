"""The first step of deciding by entity: cluster the names and noun phrases, in the order of the text."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from math import log, log1p
from operator import add, mul
from struct import Struct
from typing import Any

import numpy as np

from ..blocks.layout import Layout
from ..text.labels import TYPES
from .anchors import Anchor
from .answers import NOUN
from .call_names import find_call_names, names_in_disguise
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
# Packing makes a row of floats several times faster than NumPy does. "No link" has the first three, then zeros.
_OPTION, _HEAD = Struct(f"{len(_OF_THE_OPTION)}f"), Struct(f"{len(_OF_THE_HEAD)}f")
_NO_LINK = Struct(f"3f{4 * (len(_OF_THE_OPTION) - 3)}x")
PEOPLE = slice(TYPES.index("man"), TYPES.index("person") + 1)
_LEAST_SHARE, _FLOOR = 0.02, 2e-3
_LEAST_PERSON, _LEAST_NAME = 0.3, 0.3
_STATED_IS_RIGHT = 0.9
_MOST_OPTIONS, _MOST_NAMES = 4, 12


@dataclass(slots=True)
class Entity:
    """`scores` has each of its heads, with the chance that it belongs. A book has one for every ten words."""

    scores: dict[int, float]
    types: Sequence[float]  # summed over its heads
    surest: float
    latest: int
    is_plural: bool
    is_coordination: bool
    texts: dict[str, int]  # how often it has had each phrase
    strings: tuple[str, ...] = ()
    proper: tuple[str, ...] = ()
    call_names: tuple[str, ...] = ()
    anchor: Anchor | None = None


def numbers(values: np.ndarray) -> Any:
    """A view that reads and writes single values as fast as a list, without a list's memory."""
    return values.data


def _has_like_name(words: Wording, entity: Entity) -> bool:
    for own in words.proper:
        for other in entity.proper:
            if own in other or other in own:
                return True
    return False


class NounClusters:
    """`entities` and `entity_of` know an entity by its first head."""

    def __init__(self, layout: Layout, pointers: Pointers, anchors: dict[int, Anchor], scheme: int) -> None:
        assert layout.discourse is not None
        self.layout, self.pointers, self.anchors, self.scheme = layout, pointers, anchors, scheme
        self.talk, self.types, self._analysis = layout.discourse, pointers.types(), layout.analysis
        self.entities: dict[int, Entity] = {}
        self.entity_of: dict[int, int] = {}
        is_person = self.types[:, PEOPLE].sum(1)
        self.is_mention, self.is_person = numbers(pointers.is_mention), numbers(is_person)
        self.sentences, self._voices = numbers(layout.places[:, 1]), numbers(layout.places[:, 4])
        self._starts = numbers(pointers.starts.astype(np.int32))
        self._last_use = {head.string: number for number, head in enumerate(layout.analysis.heads)}
        self._call_names = find_call_names(layout, pointers.is_mention, is_person, self._last_use.keys())
        self._stated = find_stated_links(layout, pointers, self._last_use.keys())
        # A name or a phrase finds its entity at any distance.
        self._by_text: dict[str, int] = {}
        self._by_call_name: dict[str, int] = {}
        self._by_anchor: dict[str, int] = {}

    def first_morpheme(self, head: int) -> int:
        return self.anchors[head].first if head in self.anchors else self._starts[head]

    def _wording(self, head: int) -> Wording:
        return wording_of(self._analysis, self._analysis.heads[head], self.first_morpheme(head), self._call_names)

    def _add(self, head: int, founder: int, score: float, words: Wording) -> Entity:
        text, types, is_mention = words.text, self.types[head].tolist(), self.is_mention[head]
        if (entity := self.entities.get(founder)) is None:
            entity = Entity({}, array("d", types), is_mention, head, words.is_plural, words.is_coordination, {})
            self.entities[founder] = entity
        else:
            if len(entity.scores) == 1:
                entity.scores[founder] = max(entity.scores[founder], score)
            entity.types = array("d", [*map(add, entity.types, types)])
            entity.surest, entity.latest = max(entity.surest, is_mention), max(entity.latest, head)
        self.entity_of[head], entity.scores[head] = founder, score
        if words.string not in entity.strings:
            entity.strings += (words.string,)
        uses = entity.texts[text] = entity.texts.get(text, 0) + 1
        for name in words.proper:
            if name not in entity.proper and len(entity.proper) < _MOST_NAMES:
                entity.proper += (name,)
        rival = self._by_text.setdefault(text, founder)
        if rival != founder and self.entities[rival].texts.get(text, 0) <= uses:
            self._by_text[text] = founder
        if words.call_name and self.is_person[head] > _LEAST_PERSON and words.call_name not in entity.call_names:
            entity.call_names += (words.call_name,)
            self._by_call_name.setdefault(words.call_name, founder)
        if head in self.anchors:
            entity.anchor, self._by_anchor[self.anchors[head].entity] = self.anchors[head], founder
        return entity

    def entity(self, founder: int) -> Entity:
        """Any noun becomes an entity once something may point to it."""
        return self.entities.get(founder) or self._add(
            founder, founder, self.is_mention[founder], self._wording(founder)
        )

    def _may_join(self, head: int, words: Wording, entity: Entity, is_like: bool) -> bool:
        if entity.anchor is not None and head in self.anchors:
            return False
        # A pair is not one of its members. It may go by 두 사람, or by a name of its own.
        if words.is_coordination != entity.is_coordination and (
            is_like or (words.string in entity.strings and not words.points_back)
        ):
            return False
        names_differ = words.call_name and entity.call_names and words.call_name not in entity.call_names
        if not names_differ or self.is_person[head] < 0.5 or is_like:
            return True
        return is_naming_near(self._analysis, head) or is_naming_near(self._analysis, entity.latest)

    def _features(
        self, head: int, words: Wording, types: list[float], entity: Entity, share: float, is_like: bool
    ) -> bytes:
        size, uses, latest = len(entity.scores), entity.texts.get(words.text, 0), entity.latest
        same_noun, same_call_name = words.string in entity.strings, words.call_name in entity.call_names
        has_name, gap = len(entity.proper) > 0, self.sentences[head] - self.sentences[latest]
        # A man, a woman and a person are of one type.
        (man, woman, person, *others), (own_man, own_woman, _, *own_others) = entity.types, types
        same_type = self.is_person[head] * (man + woman + person) + sum(map(mul, others, own_others))
        return _OPTION.pack(
            log(share + _FLOOR), 0.0, share, uses > 0, uses / size, same_noun, is_like,
            has_name and not is_like and len(words.proper) > 0, same_call_name,
            words.call_name != "" and len(entity.call_names) > 0 and not same_call_name,
            same_type / size, (man * own_woman + woman * own_man) / size,
            words.is_plural != entity.is_plural, log(size), log1p(abs(gap)), gap == 0, entity.surest,
            has_name, entity.anchor is not None, self._analysis.heads[latest].morpheme >= self._starts[head],
            self._voices[head] == self._voices[latest],
            same_noun and not uses and words.text != words.string and not words.points_back,
        )  # fmt: skip

    def _own_features(self, head: int, words: Wording, linked: float) -> bytes:
        is_mention, voice, has_name = self.is_mention[head], self._voices[head], len(words.proper) > 0
        return _HEAD.pack(
            is_mention, is_mention - linked, has_name, words.call_name != "", words.points_back,
            words.is_plural, words.is_owned, voice >= 10_000, 0 < voice < 10_000,
            self.is_person[head], has_name and is_naming_near(self._analysis, head), log(len(words.text) or 1),
            self.scheme > 0, self._last_use[words.string] > head,
        )  # fmt: skip

    def _shares(self, head: int) -> dict[int, float]:
        shares: dict[int, float] = {}
        entity_of = self.entity_of
        for antecedent, chance in self.pointers.antecedents.get(head, ()):
            founder = entity_of.get(antecedent, antecedent)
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
            morphemes, last = self._analysis.morphemes, int(self.layout.heads[named])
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
        is_name = words.is_only_a_name and self.is_person[head] > _LEAST_PERSON and self.is_mention[head] > _LEAST_NAME
        if not is_name or (first := self._by_call_name.get(words.call_name)) is None:
            return None
        for founder, share in self._shares(head).items():
            namesake = self.entities.get(founder) if share > 0.5 else None
            if namesake and words.call_name in namesake.call_names and namesake.proper != self.entities[first].proper:
                return founder, self.is_mention[head]
        return first, self.is_mention[head]

    def _choose(self, head: int, words: Wording, choose: Choose) -> tuple[int, float]:
        shares = self._shares(head)
        offered = [founder for founder, share in shares.items() if share > _LEAST_SHARE]
        if len(offered) > 1:
            offered = sorted(offered, key=shares.__getitem__)[-_MOST_OPTIONS:]
        for echo in (self._by_text.get(words.text), self._by_call_name.get(words.call_name)):
            if echo is not None and echo not in offered:
                offered.append(echo)
        options, rows, types = [], [], self.types[head].tolist()
        for founder in offered:
            is_like = _has_like_name(words, entity := self.entity(founder))
            if self._may_join(head, words, entity, is_like):
                options.append(founder)
                rows.append(self._features(head, words, types, entity, shares.get(founder, 0.0), is_like))
        if not options:
            return NOBODY, 0.0
        linked = min(sum(shares.values()), 1.0)
        rows += _NO_LINK.pack(log(1 - linked + _FLOOR), 1.0, 1 - linked), b""
        # The head's own features follow those of each option.
        table = bytearray(self._own_features(head, words, linked)).join(rows)
        options.append(NOBODY)
        chances = choose(head, options, np.ndarray((len(options), len(NOUN_FEATURES)), np.float32, table)).tolist()
        return options[chances.index(best := max(chances[:-1]))], best

    def cluster(self, choose: Choose, threshold: float) -> None:
        is_likely = (self.talk.kinds == NOUN) & (self.pointers.is_mention >= LEAST_MENTION)
        disguised = names_in_disguise(self.layout, self._call_names) if self._call_names else []
        if others := [*self.anchors, *self._stated, *(head for head in disguised if self.is_mention[head] >= 0.5)]:
            is_likely[others] = True
        for head in numbers(is_likely.nonzero()[0]):
            words = self._wording(head)
            if (bound := self._bound_to(head, words)) is not None:
                self._add(head, *bound, words)
                continue
            founder, chance = self._choose(head, words, choose)
            if founder != NOBODY and chance >= threshold:
                self._add(head, founder, chance, words)
            elif head in self.anchors or self.is_mention[head] >= 0.5:
                self._add(head, head, 1.0 if head in self.anchors else self.is_mention[head], words)
