"""What is known of each entity at a point in the text: what it is, and how lately and how often it has been what."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from math import inf, log1p

from ..blocks.discourse import NONE, Role
from ..text.labels import TYPES
from ..text.pronouns import HeadKind
from .answers import NOUN
from .nouns import NounClusters, numbers

# When an entity was last so, in sentences.
TIMES = ("mentioned", "subject", "narrated subject", "spoke", "spoken to", "next named")
# How often it has been so.
COUNTS = (*(f"as {kind.name.lower()}" for kind in HeadKind), "as narrator")
FIXED = ("nouns", "proper", "speaker", "plural", "surest mention", *TYPES)
NEVER = 1e4
SUBJECTS = (Role.SUBJECT, Role.TOPIC)
_MENTIONED, _SUBJECT, _NARRATED, _SPOKE, _SPOKEN_TO, _NEXT = range(len(TIMES))
_AS_NARRATOR = len(TIMES) + COUNTS.index("as narrator")
_BLANK = array("f", [-NEVER] * len(TIMES) + [0] * len(COUNTS))
_PREDICATE, _QUOTATION, _FIRST, _SECOND = HeadKind.PREDICATE, HeadKind.QUOTATION, HeadKind.FIRST, HeadKind.SECOND
_HEARERS = (Role.CALLED, Role.ADDRESSED)


@dataclass(slots=True)
class History:
    values: "array[float]"  # [times + counts + fixed]
    # The quotation that it is named in, or is next to be.
    quotation: int
    # The first of its nouns that is not noted yet, and those after it.
    next_noun: float
    later_nouns: Iterator[int]


class Histories:
    """Most entities are never an option, so one's nouns are noted only when it is asked for."""

    def __init__(self, nouns: NounClusters) -> None:
        self._nouns, self._histories, talk = nouns, dict[int, History](), nouns.talk
        self._kinds, self._roles, self._quotations = map(numbers, (talk.kinds, talk.roles, talk.quotations))

    def _new(self, founder: int) -> History:
        nouns, values = self._nouns, _BLANK[:]
        values[_MENTIONED] = values[_NEXT] = nouns.sentences[founder]
        if (entity := nouns.entities.get(founder)) is None:
            # A noun that is in no cluster stands as an entity of one.
            size = int(self._kinds[founder] == NOUN)
            values.fromlist([log1p(size), 0, 0, 0, nouns.is_mention[founder], *nouns.types[founder].tolist()])
            return History(values, self._quotations[founder], inf, iter(()))
        size, heads = len(entity.scores), iter(entity.scores)
        values.fromlist([log1p(size), bool(entity.proper), bool(entity.anchor), entity.is_plural, entity.surest])
        values.fromlist([total / size for total in entity.types])
        return History(values, self._quotations[founder], next(heads), heads)

    def before(self, head: int, entity: int) -> History:
        """Heads must be asked about in the order of the text."""
        history = self._histories.get(entity) or self._histories.setdefault(entity, self._new(entity))
        while history.next_noun < head:
            noun, later = int(history.next_noun), next(history.later_nouns, None)
            self.note(noun, history)
            if later is None:
                history.next_noun, history.values[_NEXT], history.quotation = inf, -NEVER, self._quotations[noun]
            else:
                history.next_noun, history.values[_NEXT] = later, self._nouns.sentences[later]
                if self._quotations[noun] == NONE or self._quotations[later] > NONE:
                    history.quotation = self._quotations[later]
        return history

    def note(self, head: int, history: History) -> None:
        kind, role, is_narrated = self._kinds[head], self._roles[head], self._quotations[head] == NONE
        values, now = history.values, self._nouns.sentences[head]
        values[_MENTIONED] = now
        values[len(TIMES) + kind] += 1
        if kind == _QUOTATION:
            values[_SPOKE] = now
        elif kind == _PREDICATE or role in SUBJECTS:
            values[_NARRATED if is_narrated else _SUBJECT] = values[_SUBJECT] = now
        elif role in _HEARERS:
            values[_SPOKEN_TO] = now
        if kind == _SECOND:
            values[_SPOKEN_TO] = now
        elif kind == _FIRST and is_narrated:
            values[_AS_NARRATOR] += 1
