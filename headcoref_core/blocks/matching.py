"""Relations between pairs of heads, by their strings or as cues. Few pairs have any, so they are kept as a list."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import chain

import numpy as np

from ..settings import Settings
from ..text.candidates import Head
from .discourse import CUES

STRING_RELATIONS = 10
_RELATION_BITS = 15


def relation_count(config: Settings) -> int:
    return STRING_RELATIONS + len(CUES) * config.use_discourse


def _encode(keys_by_relation: Iterable[Iterable[str]]) -> tuple[int, ...]:
    return tuple(
        hash(key) & ~_RELATION_BITS | relation for relation, keys in enumerate(keys_by_relation) for key in keys
    )


@lru_cache(maxsize=1 << 14)
def _keys(form: str, string: str, modifiers: tuple[str, ...]) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """A head's keys as the later and as the earlier of a pair. A relation holds where the two share a key."""
    if not (length := len(string)):
        return (), ()
    parts = {part for cut in range(2, length) for part in (string[:cut], string[-cut:])} if length > 2 else ()
    phrase = [f"{modifiers[0]} {string}"] if modifiers else []
    long_modifiers = [word for word in modifiers if len(word) > 1]
    surname = [word[0] for word in (string, *modifiers[:2]) if len(word) == 1 or word[1:] in ("씨", "군", "양")]
    initials = {word[0] for word in (string, *modifiers) if 2 <= len(word) <= 4}
    relations: list[tuple[Iterable[str], Iterable[str]]] = [
        ([form], [form]),
        ([string], [string]),
        (phrase, phrase),
        ([string], parts),  # 삼성 after 삼성전자
        (parts, [string]),
        ([string], modifiers),  # 오바마 after 오바마 대통령
        (modifiers, [string]),
        (long_modifiers, long_modifiers),
        (surname, initials),  # 김 대표 after 김철수
        ([string[:2]] if length > 1 else [], {string[0] + letter for letter in string[1:6]}),  # 한은 after 한국은행
    ]
    later, earlier = zip(*relations, strict=True)
    return _encode(later), _encode(earlier)


def _flatten(keys: list[tuple[int, ...]]) -> tuple[np.ndarray, np.ndarray]:
    owners = np.repeat(np.arange(len(keys)), [len(of_head) for of_head in keys])
    return np.fromiter(chain.from_iterable(keys), np.int64, len(owners)), owners


def find_matches(candidates: list[Head], own: int, cues: np.ndarray | None = None) -> np.ndarray:
    """Rows of (head, candidate, one bit a relation), where the heads are the last `own` candidates.

    `cues` is [heads, cues], each a candidate or negative.
    """
    keys = [_keys(*head[1:4]) for head in candidates]
    memory = len(candidates) - own
    wanted, rows = _flatten([later for later, _ in keys[memory:]])
    offered, columns = _flatten([earlier for _, earlier in keys])
    order = offered.argsort()
    offered, columns = offered[order], columns[order]
    low = np.searchsorted(offered, wanted)
    counts = np.searchsorted(offered, wanted, "right") - low
    columns = columns[np.arange(counts.sum()) + np.repeat(low - counts.cumsum() + counts, counts)]
    rows, bits = rows.repeat(counts), (1 << (wanted & _RELATION_BITS)).repeat(counts)
    earlier = columns < rows + memory
    rows, columns, bits = rows[earlier], columns[earlier], bits[earlier]
    if cues is not None:
        asking, cue = np.nonzero(cues >= 0)
        rows, columns = np.append(rows, asking), np.append(columns, cues[asking, cue])
        bits = np.append(bits, 1 << (STRING_RELATIONS + cue))
    pairs, pair_of_match = np.unique(rows * len(candidates) + columns, return_inverse=True)
    merged = np.zeros(len(pairs), np.int64)
    np.bitwise_or.at(merged, pair_of_match, bits)
    return np.column_stack([*np.divmod(pairs, len(candidates)), merged])
