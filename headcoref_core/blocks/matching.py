"""Relations between pairs of heads, by their strings or as cues. Few pairs have any, so they are kept as a list."""

from array import array
from functools import lru_cache

import numpy as np

from ..settings import Settings
from ..text.candidates import Head
from .discourse import CUES

# What a word is to its head, in the order of `_keys`.
_FORM, _STRING, _PHRASE, _PART, _MODIFIER, _LONG_MODIFIER, _SURNAME, _INITIAL, _OPENING, _ABBREVIATION = range(10)
_ASPECT_BITS = 15
# A relation holds where one word is the first of these to the later head, and the second to the earlier.
# Checkpoints store positions in this list: never reorder.
_RELATIONS = (
    (_FORM, _FORM),
    (_STRING, _STRING),
    (_PHRASE, _PHRASE),
    (_STRING, _PART),  # 삼성 after 삼성전자
    (_PART, _STRING),
    (_STRING, _MODIFIER),  # 오바마 after 오바마 대통령
    (_MODIFIER, _STRING),
    (_LONG_MODIFIER, _LONG_MODIFIER),
    (_SURNAME, _INITIAL),  # 김 대표 after 김철수
    (_OPENING, _ABBREVIATION),  # 한은 after 한국은행
)
_LATER, _EARLIER = np.array(_RELATIONS).T
STRING_RELATIONS = len(_RELATIONS)
# Each relation, by string or as a cue, has a bit of one integer.
_MOST_RELATIONS = 64


def relation_count(config: Settings) -> int:
    return STRING_RELATIONS + len(CUES) * config.use_discourse


@lru_cache(maxsize=1 << 15)
def _keys(form: str, string: str, modifiers: tuple[str, ...]) -> array:
    """The hash of each word that a head may be related by, with the word's aspect in its lowest bits."""
    if not string:
        return array("q")
    words = [(form, _FORM), (string, _STRING)]
    if len(string) > 1:
        words.append((string[:2], _OPENING))
    for letter in string[1:6]:
        words.append((string[0] + letter, _ABBREVIATION))
    for cut in range(2, len(string)):
        words += (string[:cut], _PART), (string[-cut:], _PART)
    if modifiers:
        words.append((f"{modifiers[0]} {string}", _PHRASE))
    for word in modifiers:
        words += ((word, _MODIFIER), (word, _LONG_MODIFIER)) if len(word) > 1 else ((word, _MODIFIER),)
    for distance, word in enumerate((string, *modifiers)):
        if distance <= 2 and word[1:] in ("", "씨", "군", "양"):
            words.append((word[0], _SURNAME))
        if 2 <= len(word) <= 4:
            words.append((word[0], _INITIAL))
    return array("q", [hash(word) & ~_ASPECT_BITS | aspect for word, aspect in words])


def _string_matches(candidates: list[Head], memory: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The later candidate, which is none of the first `memory`, the other one, and their relation."""
    of_heads = [_keys(form, string, modifiers) for _, form, string, modifiers, _, _ in candidates]
    keys, owners = np.frombuffer(b"".join(of_heads), np.int64), np.arange(len(of_heads)).repeat([*map(len, of_heads)])
    order = keys.argsort()
    keys, owners = keys[order], owners[order]
    relations, asking = np.divmod(
        ((keys & _ASPECT_BITS == _LATER[:, None]) & (owners >= memory)).ravel().nonzero()[0], len(keys)
    )
    wanted = keys[asking] & ~_ASPECT_BITS | _EARLIER[relations]
    low = keys.searchsorted(wanted)
    counts = keys.searchsorted(wanted, "right") - low
    found = (low - counts.cumsum() + counts).repeat(counts)
    return owners[asking].repeat(counts), owners[found + np.arange(len(found))], relations.repeat(counts)


def find_matches(candidates: list[Head], own: int, cues: np.ndarray | None = None) -> np.ndarray:
    """Rows of (head, candidate, one bit a relation), where the heads are the last `own` candidates.

    `cues` is [heads, cues], each a candidate or negative.
    """
    count, memory = len(candidates), len(candidates) - own
    later, other, relations = _string_matches(candidates, memory)
    matches = (((later - memory) * count + other) * _MOST_RELATIONS + relations)[other < later]
    if cues is not None:
        asking, cue = (cues >= 0).nonzero()
        by_cue = (asking * count + cues[asking, cue]) * _MOST_RELATIONS + (STRING_RELATIONS + cue)
        matches = np.concatenate([matches, by_cue])
    matches.sort()
    pairs, relations = np.divmod(matches, _MOST_RELATIONS)
    is_first = np.ones(len(pairs), bool)
    is_first[1:] = pairs[1:] != pairs[:-1]
    firsts = is_first.nonzero()[0]
    return np.column_stack([*np.divmod(pairs[firsts], count), np.bitwise_or.reduceat(1 << relations, firsts)])
