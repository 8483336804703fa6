"""The floor for any model: link identical words, with no training."""

from collections.abc import Iterator, Sequence
from typing import Any

from headcoref_core.settings import Settings
from headcoref_core.text.analysis import Passage, Span, analyse

# Which words count. The best choice differs by corpus, and a floor should take it.
RULES = {"names": {"NNP"}, "names and pronouns": {"NNP", "NP"}, "nouns": {"NNP", "NNG"}}


def link_identical(passages: Sequence[Passage], language: Any, tags: set[str]) -> Iterator[list[list[Span]]]:
    for analysis in analyse(passages, config=Settings(language=language)):
        by_form: dict[str, list[Span]] = {}
        morphemes = analysis.morphemes
        for word, following in zip(morphemes, [*morphemes[1:], None], strict=False):
            # Only the last word of "Tom Sawyer" stands for him.
            if word.tag in tags and not (language == "en" and following and word.tag == following.tag == "NNP"):
                by_form.setdefault(word.form, []).append(analysis.clean.source_span(word.start, word.end))
        yield [spans for spans in by_form.values() if len(spans) > 1]
