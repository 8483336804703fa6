"""The second step of deciding by entity: give each pronoun, predicate and quotation to an entity, in order.

None of them can join two entities. Each looks at a bounded number of heads, so time is linear.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..blocks.discourse import CUES, NONE, Role
from ..text.labels import TYPES
from ..text.pronouns import HeadKind
from .answers import KEPT
from .chooser import NOBODY, SOMEONE_NEW, Choose
from .nouns import PEOPLE, NounClusters
from .speech_tags import SPEECH_TAGS, find_speech_tags

# When an entity was last so, in sentences.
_TIMES = ("mentioned", "subject", "narrated subject", "spoke", "spoken to", "next named")
# How often it has been so.
_COUNTS = (*(f"as {kind.name.lower()}" for kind in HeadKind), "as narrator")
_FIXED = ("nouns", "proper", "speaker", "plural", "surest mention", *TYPES)
_POINTED = ("pointer", "share", "noun pointer", "noun share", "nobody", "someone new", "same type", "named inside")
_OF_THE_HEAD = (*(f"is {kind.name.lower()}" for kind in HeadKind), "quoted", "in a turn", "is subject", "is owner",
                "mention", "is person", "scheme")  # fmt: skip
QUESTION_FEATURES = (
    *_POINTED,
    *CUES,
    *SPEECH_TAGS,
    *_TIMES,
    *(f"latest {t}" for t in _TIMES),
    *_COUNTS,
    *_FIXED,
    *_OF_THE_HEAD,
)
_MENTIONED, _SUBJECT, _NARRATED, _SPOKE, _SPOKEN_TO, _NEXT = range(len(_TIMES))
_NEVER, _FLOOR, _LEAST_SHARE = 1e4, 2e-3, 0.01
# These cues' entities are options even where the pointer overlooks them.
_OFFERED = [2 * KEPT + CUES.index(name) for name in (
    "own turn", "turn before", "own quotation", "quotation before", "second quotation before", "predicate",
    "like pronoun", "called before", "narrated subject", "narrated subject after")]  # fmt: skip
_TAG_IS_RIGHT = 0.9
_UNWRITTEN = (HeadKind.PREDICATE, HeadKind.QUOTATION)


class Referent(NamedTuple):
    head: int
    # The head itself for a pronoun that brings in someone new.
    entity: int
    score: float
    # The chance that it stands for anyone.
    is_mention: float


class Referents:
    def __init__(self, nouns: NounClusters) -> None:
        assert nouns.pointers.answers is not None
        self.nouns, self.talk, self.answers = nouns, nouns.talk, nouns.pointers.answers
        count = len(self.talk.kinds)
        self._sentences = nouns.layout.places[:, 1]
        # Each head's two likeliest entities and their chances. The last row serves a cue that is NONE.
        self._owners, self._shares = np.full((count + 1, 2), NONE), np.zeros((count + 1, 2), np.float32)
        is_noun = np.flatnonzero(self.talk.kinds == HeadKind.NOUN)
        self._owners[is_noun, 0], self._shares[is_noun, 0] = is_noun, 1
        self._owners[list(nouns.entity_of), 0] = list(nouns.entity_of.values())
        self._is_entity = np.zeros(count + 1, bool)
        self._is_entity[list(nouns.entities)] = True
        self._times = np.full((count, len(_TIMES)), -_NEVER, np.float32)
        self._counts = np.zeros((count, len(_COUNTS)), np.float32)
        self._fixed = self._fixed_features()
        self._guess_ahead()

    def _fixed_features(self) -> np.ndarray:
        """A noun that is in no cluster stands as an entity of one."""
        is_noun, is_mention = self.talk.kinds == HeadKind.NOUN, self.nouns.pointers.is_mention
        fixed = np.column_stack([np.log(2) * is_noun, np.zeros((len(is_noun), 3)), is_mention, self.nouns.types])
        for founder, entity in self.nouns.entities.items():
            size = len(entity.scores)
            fixed[founder, :5] = (
                np.log1p(size),
                bool(entity.proper),
                bool(entity.anchor),
                entity.is_plural,
                entity.surest,
            )
            fixed[founder, 5:] = entity.types / size
        return fixed.astype(np.float32)

    def _guess_ahead(self) -> None:
        """Until its turn comes, a question counts for the noun that it most points to."""
        answers, rows = self.answers, np.arange(len(self.answers.heads))
        owners = self._owners[answers.others[:, KEPT:], 0]
        shares = ((owners[:, :, None] == owners[:, None]) * answers.chances[:, None, KEPT:]).sum(2)
        best = shares.argmax(1)
        self._owners[answers.heads, 0] = np.where(shares[rows, best] > 0, owners[rows, best], NONE)
        self._shares[answers.heads, 0] = shares[rows, best] * self.nouns.pointers.is_mention[answers.heads]

    def _head_features(self) -> np.ndarray:
        heads, talk = self.answers.heads, self.talk
        columns = [
            talk.kinds[heads, None] == np.arange(len(HeadKind)),
            talk.quotations[heads] > NONE,
            talk.turns[heads] > NONE,
            np.isin(talk.roles[heads], (Role.SUBJECT, Role.TOPIC)),
            talk.roles[heads] == Role.OWNER,
            self.nouns.pointers.is_mention[heads],
            self.nouns.types[heads, PEOPLE].sum(1),
            np.full(len(heads), self.nouns.scheme > 0),
        ]
        return np.column_stack(columns).astype(np.float32)

    def _note(self, head: int, entity: int) -> None:
        kind, role, is_narrated = self._kinds[head], self._roles[head], self._quotations[head] == NONE
        times, now = self._times[entity], self._sentences[head]
        times[_MENTIONED] = now
        if kind == HeadKind.QUOTATION:
            times[_SPOKE] = now
        elif kind == HeadKind.PREDICATE or role in (Role.SUBJECT, Role.TOPIC):
            times[_NARRATED if is_narrated else _SUBJECT] = times[_SUBJECT] = now
        elif role in (Role.CALLED, Role.ADDRESSED):
            times[_SPOKEN_TO] = now
        if kind == HeadKind.SECOND:
            times[_SPOKEN_TO] = now
        self._counts[entity, kind] += 1
        self._counts[entity, -1] += kind == HeadKind.FIRST and is_narrated

    def _bound_to(self, head: int) -> int:
        """In a turn and outside a quotation, 나 is the speaker. Where only two speak, 너 is the other."""
        talk, kind = self.talk, self._kinds[head]
        if kind not in (HeadKind.FIRST, HeadKind.SECOND) or talk.turns[head] == NONE or talk.quotations[head] > NONE:
            return NONE
        analysis = self.nouns.layout.analysis
        if analysis.morphemes[analysis.heads[head].morpheme].tag != "NP" and self.nouns.pointers.is_mention[head] < 0.5:
            return NONE
        if head + 1 < len(self._kinds) and analysis.heads[head + 1].string.startswith(
            f"{analysis.heads[head].string}들"
        ):
            return NONE
        speaker = int(self._owners[talk.labels[talk.turns[head]], 0])
        if kind == HeadKind.FIRST:
            return speaker
        is_meant = len(self._speakers) == 2 and self.nouns.pointers.is_mention[head] >= 0.5
        return next((other for other in self._speakers if other != speaker), NONE) if is_meant else NONE

    def _tagged(self, head: int, subject: int) -> int:
        """A person who "says" it in the same line. The held-out novels have too few of these to learn them from."""
        is_person = subject != NONE and self.nouns.types[subject, PEOPLE].sum() > 0.5
        is_noun = is_person and self._kinds[subject] == HeadKind.NOUN
        return int(self._owners[subject, 0]) if is_noun and self._kinds[head] == HeadKind.QUOTATION else NONE

    def _options(self, row: int, head: int, looked_at: np.ndarray, own: np.ndarray) -> tuple[list[int], np.ndarray]:
        owners, shares, chances = self._owners[looked_at], self._shares[looked_at], self.answers.chances[row]
        likely = owners[: 2 * KEPT][shares[: 2 * KEPT] * chances[:, None] > _LEAST_SHARE]
        offered = owners[_OFFERED, 0]
        entities = np.array(sorted({*likely.tolist(), *offered[self._is_entity[offered]].tolist()} - {NONE}), int)
        belongs = (owners[:, 0] == entities[:, None]) * shares[:, 0] + (owners[:, 1] == entities[:, None]) * shares[
            :, 1
        ]

        features = np.zeros((len(entities) + 2, len(QUESTION_FEATURES)), np.float32)
        of_entities = features[:-2]
        of_entities[:, 1], of_entities[:, 3] = (
            belongs[:, :KEPT] @ chances[:KEPT],
            belongs[:, KEPT : 2 * KEPT] @ chances[KEPT:],
        )
        features[-2:, 1] = 1 - self.nouns.pointers.is_mention[head], self.answers.to_itself[row]
        features[:, [0, 2]] = np.log(features[:, [1, 3]] + _FLOOR)
        features[-2, 4] = features[-1, 5] = 1
        features[:, -len(own) :] = own
        fixed = self._fixed[entities]
        of_entities[:, 6] = fixed[:, -len(TYPES) :] @ self.nouns.types[head]
        of_entities[:, 7] = (
            self._next_quotation[entities] == self._quotations[head] if self._quotations[head] > NONE else 0
        )
        if len(entities):
            gaps = np.abs(self._sentences[head] - self._times[entities])
            parts = [belongs[:, 2 * KEPT :], 1 / np.sqrt(1 + gaps), (gaps == gaps.min(0)) & (gaps < _NEVER / 2)]
            of_entities[:, len(_POINTED) : -len(own)] = np.hstack([*parts, np.log1p(self._counts[entities]), fixed])
        options = [*entities.tolist(), NOBODY, SOMEONE_NEW]
        return (options[:-1], features[:-1]) if self._kinds[head] in _UNWRITTEN else (options, features)

    def _settle(self, head: int, options: list[int], chances: list[float]) -> Referent | None:
        ranked = sorted(
            ((c, head if o == SOMEONE_NEW else o) for c, o in zip(chances, options, strict=True) if o != NOBODY),
            reverse=True,
        )
        is_mention = 1 - chances[options.index(NOBODY)]
        if not ranked or (ranked[0][1] == head and is_mention < 0.5):
            self._shares[head] = 0
            return None
        (score, entity), runner_up = ranked[0], next((other for other in ranked[1:] if other[1] != head), (0.0, NONE))
        self._owners[head], self._shares[head] = (entity, runner_up[1]), (score, runner_up[0])
        if is_mention >= 0.5:
            self._is_entity[entity] = True
            self._note(head, entity)
        return Referent(head, entity, score, is_mention)

    def resolve(self, choose: Choose) -> Iterator[Referent]:
        talk, nouns = self.talk, self.nouns
        self._kinds, self._roles, self._quotations = talk.kinds.tolist(), talk.roles.tolist(), talk.quotations.tolist()
        self._speakers = set(self._owners[talk.labels, 0].tolist()) - {NONE}
        self._times[:, _NEXT], self._next_quotation = self._sentences, talk.quotations.copy()
        self._times[:, _MENTIONED] = self._sentences
        following = {a: b for e in nouns.entities.values() for a, b in zip(e.scores, list(e.scores)[1:], strict=False)}
        looked_at = np.hstack(
            [self.answers.others, talk.cues[self.answers.heads], find_speech_tags(nouns.layout, self.answers.heads)]
        )
        own, row_of = self._head_features(), {head: row for row, head in enumerate(self.answers.heads.tolist())}
        for head in sorted({*row_of, *nouns.entity_of}):
            if head in nouns.entity_of:
                entity, later = nouns.entity_of[head], following.get(head)
                self._note(head, entity)
                self._times[entity, _NEXT] = -_NEVER if later is None else self._sentences[later]
                if self._quotations[head] == NONE or later is None or self._quotations[later] > NONE:
                    self._next_quotation[entity] = self._quotations[head if later is None else later]
                continue
            if (bound := self._bound_to(head)) != NONE:
                options, chances = [bound, NOBODY], [1.0, 0.0]
            elif (tagged := self._tagged(head, looked_at[row_of[head], -len(SPEECH_TAGS)])) != NONE:
                options, chances = [tagged, NOBODY], [_TAG_IS_RIGHT, 1 - _TAG_IS_RIGHT]
            else:
                options, features = self._options(row_of[head], head, looked_at[row_of[head]], own[row_of[head]])
                chances = choose(head, options, features).tolist()
            if referent := self._settle(head, options, chances):
                yield referent
