"""All that differs between languages: how a text is analysed, and which word heads a mention."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from .english import english_heads_by_rank, find_english_morphemes
from .japanese import find_japanese_morphemes
from .morphemes import Morpheme, Morphemes, find_morphemes
from .names import Names

KOREAN = "ko"


@dataclass(frozen=True)
class Language:
    """Every analyser gives Sejong tags, from which `candidates.py` chooses the possible heads."""

    name: str
    # What a saved folder needs besides transformers and torch.
    packages: tuple[str, ...]
    # The morphemes of each clean text, given a number of threads, the user's names and `analyser_cutoff`.
    analyse: Callable[[Sequence[str], int, Names, float], Iterator[Morphemes]]
    # The positions in a mention that may head it, best first. None where a mention ends with its head.
    heads_by_rank: Callable[[Sequence[Morpheme]], list[int]] | None = None

    @property
    def is_head_final(self) -> bool:
        return self.heads_by_rank is None


LANGUAGES = {
    KOREAN: Language("Korean", ("kiwipiepy",), find_morphemes),
    "ja": Language("Japanese", ("sudachipy", "sudachidict_core"), find_japanese_morphemes),
    "en": Language("English", (), find_english_morphemes, english_heads_by_rank),
}
