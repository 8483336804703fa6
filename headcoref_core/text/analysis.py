"""From texts to morphemes and candidate heads."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..settings import Settings
from .candidates import Head, find_heads
from .chats import clean_chat, clean_turns, with_names_as_nouns, with_opening_pronouns, with_whole_names, without_stamps
from .cleaning import CleanText, clean, clean_in_place
from .kakao import is_export
from .labels import ENTITIES, OUTSIDE, common_tag, dependency_index, entity_index
from .languages import KOREAN, LANGUAGES
from .morphemes import Morpheme, Morphemes
from .names import NO_NAMES, Names
from .page import Page, cut_sentences, read_page
from .people import mend_names
from .questions import add_questions
from .turns import Turn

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
    # Where a conversation came as data, its turns. None has them looked for in the text.
    turns: list[Turn] | None = field(default=None, kw_only=True)


@dataclass
class Analysis:
    """Offsets are in `clean.text`. The two label arrays index `labels.py`, one entry a morpheme."""

    clean: CleanText
    morphemes: Morphemes
    heads: list[Head]
    dependencies: np.ndarray
    entities: np.ndarray
    names: Names = NO_NAMES
    language: str = KOREAN
    page: Page | None = None


def morphemes_in(analysis: Analysis, start: int, end: int) -> list[Morpheme]:
    """Those that start in a span of the clean text."""
    return analysis.morphemes[slice(*analysis.morphemes.starting_in(start, end))]


def _spread(
    spans: list[LabelledSpan] | None,
    index_of: Callable[[str], int],
    elsewhere: int,
    text: CleanText,
    starts: Sequence[int],
) -> np.ndarray:
    if spans is None:
        return np.zeros(len(starts), np.int8)
    by_character = np.full(len(text.text) + 1, elsewhere, np.int8)
    for start, end, label in spans:
        by_character[slice(*text.clean_span(start, end))] = index_of(label)
    return by_character[np.asarray(starts)]


def _page_heads(
    passage: Passage, cleaned: CleanText, morphemes: Morphemes, names: Names, config: Settings
) -> tuple[Morphemes, list[Head], Page]:
    text, is_raw = cleaned.text, passage.morphemes is None
    page = read_page(text, morphemes, passage.turns and clean_turns(cleaned, passage.turns))
    morphemes, people = mend_names(text, morphemes, page.turns) if is_raw else (morphemes, [])
    if is_raw and page.turns:
        is_sure = passage.turns is not None or is_export(passage.text)
        morphemes = with_opening_pronouns(text, with_whole_names(text, morphemes, page.turns, is_sure), page.turns)
    cut_sentences(morphemes, page)
    morphemes, heads = find_heads(text, morphemes, is_raw, names, people)
    heads = add_questions(text, morphemes, without_stamps(text, morphemes, heads, page.turns), page, config)
    return morphemes, with_names_as_nouns(morphemes, heads, page.turns), page


def _cleaned(passage: Passage, reads_page: bool) -> CleanText:
    if passage.morphemes is not None:
        return clean_in_place(passage.text, reads_page)
    return clean_chat(passage.text, passage.turns) if reads_page else clean(passage.text)


def analyse(
    passages: Sequence[Passage], threads: int = 1, names: Names = NO_NAMES, config: Settings = _DEFAULTS
) -> Iterator[Analysis]:
    """Analyse each passage, unless it brings its own morphemes."""
    language = config.language
    texts = [_cleaned(passage, config.use_discourse) for passage in passages]
    raw = [text.text for text, passage in zip(texts, passages, strict=True) if passage.morphemes is None]
    found = LANGUAGES[language].analyse(raw, threads, names, config.analyser_cutoff)
    for text, passage in zip(texts, passages, strict=True):
        is_raw, page = passage.morphemes is None, None
        given = next(found) if is_raw else Morphemes(m._replace(tag=common_tag(m.tag)) for m in passage.morphemes or [])
        if config.use_discourse:
            morphemes, heads, page = _page_heads(passage, text, given, names, config)
        else:
            morphemes, heads = find_heads(text.text, given, is_raw and language == KOREAN, names)
        yield Analysis(
            text,
            morphemes,
            heads,
            _spread(passage.dependencies, dependency_index, 0, text, morphemes.starts),
            _spread(passage.entities, entity_index, ENTITIES.index(OUTSIDE), text, morphemes.starts),
            names,
            language,
            page,
        )
