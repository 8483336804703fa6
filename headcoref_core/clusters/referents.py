"""The second step of deciding by entity: give each pronoun, predicate and quotation to an entity, in order.

None of them can join two entities. Each looks at a bounded number of heads, so time is linear.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..blocks.discourse import CUES, NONE, Role
from ..text.labels import TYPES
from ..text.pronouns import HeadKind
from .answers import KEPT, NOUN
from .chooser import NOBODY, SOMEONE_NEW, Choose
from .histories import COUNTS, FIXED, NEVER, SUBJECTS, TIMES, Histories
from .nouns import NounClusters, numbers
from .speech_tags import SPEECH_TAGS, find_speech_tags

_POINTED = ("pointer", "noun pointer", "share", "noun share", *CUES, *SPEECH_TAGS)
_HISTORY = (*TIMES, *COUNTS, *FIXED)
_COMPARED = ("nobody", "someone new", "same type", "named inside", *(f"latest {time}" for time in TIMES))
_KINDS = tuple(f"is {kind.name.lower()}" for kind in HeadKind)
_OF_THE_HEAD = ("quoted", "in a turn", "is subject", "is owner", "mention", "is person", "scheme")
QUESTION_FEATURES = (*_POINTED, *_HISTORY, *_COMPARED, *_KINDS, *_OF_THE_HEAD)
_ROW = {name: row for row, name in enumerate(QUESTION_FEATURES)}


def _rows(*names: str) -> slice:
    return slice(_ROW[names[0]], _ROW[names[-1]] + 1)


_LOGS, _POINTED_ROWS, _HISTORY_ROWS = _rows("pointer", "noun pointer"), _rows(*_POINTED), _rows(*_HISTORY)
_TIME_ROWS, _COUNT_ROWS, _TYPE_ROWS, _LATEST_ROWS = _rows(*TIMES), _rows(*COUNTS), _rows(*TYPES), _rows(*_COMPARED[4:])
_HEAD_ROWS = _rows(*_OF_THE_HEAD)
# A question looks at its likeliest heads, its likeliest nouns, its cues and its speech tags.
_LOOKS = np.repeat(np.arange(2 + len(CUES) + len(SPEECH_TAGS)), [KEPT, KEPT] + [1] * (len(CUES) + len(SPEECH_TAGS)))
# [pointed features, 2 · looks]: sums each feature's looks, over both entities that a head may belong to.
_SUMS = (np.r_[0, 1, : _LOOKS[-1] + 1][:, None] == np.tile(_LOOKS, 2)).astype(np.float32)
# Only the pointer's entities are options, if they have this much.
_LEAST_SHARES = np.tile(np.where(_LOOKS < 2, 0.01, np.inf).astype(np.float32), (2, 1))
# These cues' entities are options even where the pointer overlooks them.
_OFFERED = np.array([2 * KEPT + CUES.index(name) for name in (
    "own turn", "turn before", "own quotation", "quotation before", "second quotation before", "predicate",
    "like pronoun", "called before", "narrated subject", "narrated subject after")])  # fmt: skip
_FLOOR, _ONE = np.array(2e-3, np.float32), np.array(1, np.float32)
_TAG_IS_RIGHT, _GUESSES_AT_ONCE = 0.9, 1024
_UNWRITTEN, _IN_THE_TALK = (HeadKind.PREDICATE, HeadKind.QUOTATION), (HeadKind.FIRST, HeadKind.SECOND)
# Stands in for the options that are no entity: never seen, and with nothing counted.
_NO_HISTORY = np.array([np.inf] * len(TIMES) + [0] * (len(COUNTS) + len(FIXED)), np.float32).tobytes()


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
        talk, count = self.talk, len(self.talk.kinds)
        self._kinds, self._roles = numbers(talk.kinds), numbers(talk.roles)
        self._quotations, self._turns = numbers(talk.quotations), numbers(talk.turns)
        # Each head's two likeliest entities and their chances. The last column serves a cue that is NONE.
        self._owners, self._shares = np.full((2, count + 1), NONE, np.int32), np.zeros((2, count + 1), np.float32)
        [is_noun] = (talk.kinds == NOUN).nonzero()
        self._owners[0][is_noun], self._shares[0][is_noun] = is_noun, 1
        self._owners[0].put(list(nouns.entity_of), list(nouns.entity_of.values()))
        self._brought_in: set[int] = set()
        self._histories = Histories(nouns)
        for start in range(0, len(self.answers.heads), _GUESSES_AT_ONCE):
            self._guess_ahead(slice(start, start + _GUESSES_AT_ONCE))
        self._speakers = set(self._owners[0][talk.labels].tolist()) - {NONE}

    def _guess_ahead(self, rows: slice) -> None:
        """Until its turn comes, a question counts for the noun that it most points to."""
        heads, owners = self.answers.heads[rows], self._owners[0].take(self.answers.others[rows, KEPT:])
        shares = ((owners[:, :, None] == owners[:, None]) @ self.answers.chances[rows, KEPT:, None])[:, :, 0]
        best = np.arange(len(heads)), shares.argmax(1)
        self._owners[0][heads] = np.where((share := shares[best]) > 0, owners[best], NONE)
        self._shares[0][heads] = share * self.nouns.pointers.is_mention[heads]

    def _bound_to(self, head: int) -> int:
        """In a turn and outside a quotation, 나 is the speaker. Where only two speak, 너 is the other."""
        kind, turn = self._kinds[head], self._turns[head]
        if turn == NONE or kind not in _IN_THE_TALK or self._quotations[head] > NONE:
            return NONE
        analysis, is_mention = self.nouns.layout.analysis, self.nouns.is_mention[head] >= 0.5
        if analysis.morphemes.tags[analysis.heads[head].morpheme] != "NP" and not is_mention:
            return NONE
        plural = f"{analysis.heads[head].string}들"
        if any(following.string.startswith(plural) for following in analysis.heads[head + 1 : head + 2]):
            return NONE
        speaker = self._owners.item(0, self.talk.labels[turn])
        if kind == HeadKind.FIRST:
            return speaker
        is_meant = len(self._speakers) == 2 and is_mention
        return next((other for other in self._speakers if other != speaker), NONE) if is_meant else NONE

    def _tagged(self, head: int, subject: int) -> int:
        """A person who "says" it in the same line. The held-out novels have too few of these to learn them from."""
        is_person = subject != NONE and self.nouns.is_person[subject] > 0.5 and self._kinds[subject] == NOUN
        return self._owners.item(0, subject) if is_person and self._kinds[head] == HeadKind.QUOTATION else NONE

    def _options(self, row: int, head: int, looked_at: np.ndarray) -> tuple[list[int], np.ndarray]:
        nouns, quotation, role = self.nouns, self._quotations[head], self._roles[head]
        owners, shares = self._owners.take(looked_at, 1), self._shares.take(looked_at, 1)  # [2, looks]
        shares[:, : 2 * KEPT] *= self.answers.chances[row]
        offered = [own for own in owners.take(_OFFERED).tolist() if own in nouns.entities or own in self._brought_in]
        entities = sorted({*owners[shares > _LEAST_SHARES].tolist(), *offered})
        histories = [self._histories.before(head, entity) for entity in entities]
        others = [NOBODY] if self._kinds[head] in _UNWRITTEN else [NOBODY, SOMEONE_NEW]
        options, nobody = entities + others, len(entities)

        # A feature is a row here, since NumPy is quickest on values that lie together.
        table = np.zeros((len(QUESTION_FEATURES), len(options)), np.float32)
        belongs = (np.array(options, np.int32)[:, None] == owners.ravel()) * shares.ravel()
        _SUMS.dot(belongs.T, table[_POINTED_ROWS])
        cells = numbers(table)
        cells[_ROW["pointer"], nobody] = cells[_ROW["share"], nobody] = 1 - nouns.is_mention[head]
        cells[_ROW["nobody"], nobody] = 1
        if SOMEONE_NEW in others:
            cells[_ROW["pointer"], -1] = cells[_ROW["share"], -1] = self.answers.to_itself.item(row)
            cells[_ROW["someone new"], -1] = 1
        table[_LOGS] = np.log(table[_LOGS] + _FLOOR)
        values = b"".join([history.values for history in histories]) + _NO_HISTORY * len(others)
        table[_HISTORY_ROWS] = np.ndarray((len(options), len(_HISTORY)), np.float32, values).T
        gaps = np.abs(table[_TIME_ROWS] - np.float32(nouns.sentences[head]))
        table[_LATEST_ROWS] = gaps == np.minimum.reduce(gaps, 1, keepdims=True, initial=NEVER / 2 - 1)
        table[_TIME_ROWS] = np.reciprocal(np.sqrt(gaps + _ONE))
        table[_COUNT_ROWS] = np.log1p(table[_COUNT_ROWS])
        table[_ROW["same type"]] = nouns.types[head].dot(table[_TYPE_ROWS])
        for option, history in enumerate(histories if quotation > NONE else ()):
            cells[_ROW["named inside"], option] = history.quotation == quotation
        table[_ROW[_KINDS[self._kinds[head]]]] = 1
        table[_HEAD_ROWS].T[:] = [
            quotation > NONE, self._turns[head] > NONE, role in SUBJECTS, role == Role.OWNER,
            nouns.is_mention[head], nouns.is_person[head], nouns.scheme > 0,
        ]  # fmt: skip
        return options, table.T

    def _settle(self, head: int, options: list[int], chances: list[float]) -> Referent | None:
        is_mention = 1 - chances[options.index(NOBODY)]
        ranked = [(c, head if o == SOMEONE_NEW else o) for c, o in zip(chances, options, strict=True) if o != NOBODY]
        ranked.sort()
        if not ranked or (ranked[-1][1] == head and is_mention < 0.5):
            self._shares[:, head] = 0
            return None
        score, entity = ranked.pop()
        if ranked and ranked[-1][1] == head:
            ranked.pop()
        self._shares[0, head], self._owners[0, head] = score, entity
        self._shares[1, head], self._owners[1, head] = ranked[-1] if ranked else (0.0, NONE)
        if is_mention >= 0.5:
            self._brought_in.add(entity)
            self._histories.note(head, self._histories.before(head, entity))
        return Referent(head, entity, score, is_mention)

    def resolve(self, choose: Choose) -> Iterator[Referent]:
        heads = self.answers.heads
        tags = find_speech_tags(self.nouns.layout, heads)
        looked_at = np.concatenate([self.answers.others, self.talk.cues(heads), tags], 1)
        for row, head in enumerate(numbers(heads)):
            if head in self.nouns.entity_of:
                continue
            if (bound := self._bound_to(head)) != NONE:
                options, chances = [bound, NOBODY], [1.0, 0.0]
            elif (tagged := self._tagged(head, tags.item(row, 0))) != NONE:
                options, chances = [tagged, NOBODY], [_TAG_IS_RIGHT, 1 - _TAG_IS_RIGHT]
            else:
                options, features = self._options(row, head, looked_at[row])
                chances = choose(head, options, features).tolist()
            if referent := self._settle(head, options, chances):
                yield referent
