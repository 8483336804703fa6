"""From texts to morphemes and candidate heads."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from .candidates import Head, find_heads
from .cleaning import CleanText, clean, clean_in_place
from .labels import ENTITIES, OUTSIDE, common_tag, dependency_index, entity_index
from .languages import KOREAN, LANGUAGES
from .morphemes import Morpheme
from .names import NO_NAMES, Names

Span = tuple[int, int]
LabelledSpan = tuple[int, int, str]


@dataclass
class Passage:
    """A text, with as much analysis as came with it. Offsets are code points in `text`."""

    text: str
    morphemes: list[Morpheme] | None = None
    dependencies: list[LabelledSpan] | None = None
    entities: list[LabelledSpan] | None = None


@dataclass
class Analysis:
    """Offsets are in `clean.text`. The two label arrays index `labels.py`, one entry a morpheme."""

    clean: CleanText
    morphemes: list[Morpheme]
    heads: list[Head]
    dependencies: np.ndarray
    entities: np.ndarray
    names: Names = NO_NAMES
    language: str = KOREAN


def _spread(
    spans: list[LabelledSpan] | None,
    index_of: Callable[[str], int],
    elsewhere: int,
    text: CleanText,
    starts: np.ndarray,
) -> np.ndarray:
    if spans is None:
        return np.zeros(len(starts), np.int8)
    by_character = np.full(len(text.text) + 1, elsewhere, np.int8)
    for start, end, label in spans:
        by_character[slice(*text.clean_span(start, end))] = index_of(label)
    return by_character[starts]


def analyse(
    passages: Sequence[Passage], threads: int = 1, names: Names = NO_NAMES, language: str = KOREAN
) -> Iterator[Analysis]:
    """Analyse each passage, unless it brings its own morphemes."""
    texts = [clean(p.text) if p.morphemes is None else clean_in_place(p.text) for p in passages]
    raw = [text.text for text, passage in zip(texts, passages, strict=True) if passage.morphemes is None]
    found = LANGUAGES[language].analyse(raw, threads, names)
    for text, passage in zip(texts, passages, strict=True):
        if passage.morphemes is None:
            morphemes, heads = find_heads(text.text, next(found), mend=language == KOREAN, kept_whole=names)
        else:
            given = [morpheme._replace(tag=common_tag(morpheme.tag)) for morpheme in passage.morphemes]
            morphemes, heads = find_heads(text.text, given, mend=False)
        starts = np.array([morpheme.start for morpheme in morphemes], np.int32)
        yield Analysis(
            text,
            morphemes,
            heads,
            _spread(passage.dependencies, dependency_index, 0, text, starts),
            _spread(passage.entities, entity_index, ENTITIES.index(OUTSIDE), text, starts),
            names,
            language,
        )
