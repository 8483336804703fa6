"""Cut a document into blocks, and choose the earlier heads that each block can point to.

Nothing here depends on a tokenizer or on weights, so ensemble members and teachers share one layout.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice, pairwise

import numpy as np

from ..settings import Settings
from ..text.analysis import Analysis
from ..text.candidates import Head
from ..text.labels import TAGS
from .discourse import NONE, Discourse, follow_discourse
from .features import discourse_features, morpheme_features

LAYOUT_SETTINGS = (
    "language",
    "block_length",
    "max_mention_length",
    "recent_heads",
    "memory_size",
    "use_attention_masking",
    "use_discourse",
    "use_dropped",
    "use_speakers",
)
_CAN_START = np.array([not tag.startswith(("J", "E", "XS", "SF", "SP", "VCP")) for tag in TAGS])


@dataclass(frozen=True)
class Block:
    """A run of sentences. `candidates` are the document's heads that it can link to: its memory, then its own."""

    morphemes: slice
    heads: slice
    candidates: np.ndarray


@dataclass(frozen=True)
class Layout:
    analysis: Analysis
    spans: np.ndarray  # [morphemes, (start, end)]
    sentences: np.ndarray  # [morphemes]
    features: np.ndarray  # [morphemes, features]
    can_start: np.ndarray  # [morphemes]
    heads: np.ndarray  # [heads], as morpheme indexes
    # [heads, (head number, sentence number, quotation marks passed)], and with discourse also (line, voice, kind)
    places: np.ndarray
    blocks: list[Block]
    discourse: Discourse | None = None


def even_cuts(length: int, limit: int, *preferred: np.ndarray) -> list[int]:
    """Bounds of few, even parts of at most `limit` items, cut at the first kind of `preferred` place that fits."""
    cuts = [0]
    while (left := length - cuts[-1]) > limit:
        ideal = cuts[-1] + left // math.ceil(left / limit)
        for places in preferred:
            near = places[slice(*np.searchsorted(places, [cuts[-1] + limit // 4, cuts[-1] + limit], "right"))]
            if len(near):
                ideal = int(near[np.abs(near - ideal).argmin()])
                break
        cuts.append(ideal)
    return [*cuts, length]


def _memories(heads: list[Head], bounds: list[slice], config: Settings) -> Iterator[list[int]]:
    """For each block: recent heads, then earlier uses of its own strings, then the latest use of other strings."""
    first: dict[str, int] = {}
    latest: dict[str, int] = {}
    for own in bounds:
        recent = range(max(0, own.start - config.recent_heads), own.start)
        keys = [
            (string, f"{modifiers[0]} {string}") if modifiers else (string,)
            for _, _, string, modifiers, _, _ in heads[own]
        ]
        distinct = dict.fromkeys(chain.from_iterable(keys))
        echoes = (table[key] for table in (latest, first) for key in distinct if key in table)
        older: dict[int, None] = {}
        for index in chain(echoes, islice(reversed(latest.values()), config.memory_size // 2)):
            if len(older) == config.memory_size:
                break
            if index < recent.start:
                older[index] = None
        yield [*sorted(older), *recent]
        for index, own_keys in enumerate(keys, own.start) if own.stop < len(heads) else ():
            for key in own_keys:
                if latest.pop(key, None) is None:
                    first[key] = index
                latest[key] = index


def _with_cues(memory: list[int], own: slice, talk: Discourse | None) -> list[int]:
    """A long speech must still reach its speaker's name."""
    if talk is None:
        return memory
    cues = talk.cues(own)
    return sorted({*memory, *cues[(cues > NONE) & (cues < own.start)].tolist()})


def _blocks(
    analysis: Analysis,
    spans: np.ndarray,
    sentences: np.ndarray,
    heads: np.ndarray,
    talk: Discourse | None,
    config: Settings,
) -> list[Block]:
    if len(spans) <= config.block_length:
        return [Block(slice(0, len(spans)), slice(0, len(heads)), np.arange(len(heads)))] if len(heads) else []
    word_starts = np.flatnonzero(spans[1:, 0] > spans[:-1, 1]) + 1
    cuts = even_cuts(len(spans), config.block_length, np.flatnonzero(np.diff(sentences)) + 1, word_starts)
    bounds = [(slice(*part), slice(*heads.searchsorted(part).tolist())) for part in pairwise(cuts)]
    bounds = [(part, own) for part, own in bounds if own.stop > own.start]
    memories = _memories(analysis.heads, [own for _, own in bounds], config)
    return [
        Block(part, own, np.array([*_with_cues(memory, own, talk), *range(own.start, own.stop)]))
        for (part, own), memory in zip(bounds, memories, strict=True)
    ]


def lay_out(analysis: Analysis, config: Settings) -> Layout:
    morphemes = analysis.morphemes
    spans, sentences = np.array([morphemes.starts, morphemes.ends], np.int32).T, np.asarray(morphemes.sentences)
    starts, heads = spans[:, 0], np.array([head.morpheme for head in analysis.heads], np.int64)
    features, marks_before = morpheme_features(analysis, starts, heads)
    places = [np.arange(len(heads)), sentences[heads], marks_before[heads]]
    talk = follow_discourse(analysis, starts[heads]) if config.use_discourse else None
    if talk is not None:
        features = np.concatenate([features, discourse_features(analysis, talk, starts, heads)], axis=1)
        places += [talk.lines, talk.voices(), talk.kinds]
    blocks = _blocks(analysis, spans, sentences, heads, talk, config)
    can_start = _CAN_START[features[:, 0]]
    return Layout(
        analysis, spans, sentences, features, can_start, heads, np.array(places, np.int32).T.copy(), blocks, talk
    )
