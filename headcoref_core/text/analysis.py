"""From texts to morphemes and candidate heads."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..settings import Settings
from .candidates import Head, find_heads
from .cleaning import CleanText, clean, clean_in_place
from .labels import ENTITIES, OUTSIDE, common_tag, dependency_index, entity_index
from .languages import KOREAN, LANGUAGES
from .morphemes import Morpheme
from .names import NO_NAMES, Names
from .page import Page, cut_sentences, read_page
from .people import mend_names
from .questions import add_questions

_DEFAULTS = Settings()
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
    page: Page | None = None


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


def _page_heads(
    text: str, morphemes: list[Morpheme], is_raw: bool, names: Names, config: Settings
) -> tuple[list[Morpheme], list[Head], Page]:
    page = read_page(text, morphemes)
    morphemes, people = mend_names(text, morphemes, page.turns) if is_raw else (morphemes, [])
    morphemes, heads = find_heads(text, cut_sentences(morphemes, page), is_raw, names, people)
    stamps = {at for t in page.turns for at in (*range(t.start, t.name_start), *range(t.name_end, t.body))}
    heads = [head for head in heads if morphemes[head.morpheme].start not in stamps]
    return morphemes, add_questions(text, morphemes, heads, page, config), page


def analyse(
    passages: Sequence[Passage], threads: int = 1, names: Names = NO_NAMES, config: Settings = _DEFAULTS
) -> Iterator[Analysis]:
    """Analyse each passage, unless it brings its own morphemes."""
    language = config.language
    texts = [(clean if p.morphemes is None else clean_in_place)(p.text, config.use_discourse) for p in passages]
    raw = [text.text for text, passage in zip(texts, passages, strict=True) if passage.morphemes is None]
    found = LANGUAGES[language].analyse(raw, threads, names)
    for text, passage in zip(texts, passages, strict=True):
        is_raw, page = passage.morphemes is None, None
        given = next(found) if is_raw else [m._replace(tag=common_tag(m.tag)) for m in passage.morphemes or []]
        if config.use_discourse:
            morphemes, heads, page = _page_heads(text.text, given, is_raw, names, config)
        else:
            morphemes, heads = find_heads(text.text, given, is_raw and language == KOREAN, names)
        starts = np.array([morpheme.start for morpheme in morphemes], np.int32)
        yield Analysis(
            text,
            morphemes,
            heads,
            _spread(passage.dependencies, dependency_index, 0, text, starts),
            _spread(passage.entities, entity_index, ENTITIES.index(OUTSIDE), text, starts),
            names,
            language,
            page,
        )
