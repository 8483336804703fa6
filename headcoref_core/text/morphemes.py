"""Morphemes, from Kiwi."""

import os
import re
import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from sys import intern
from typing import Any, NamedTuple

from ..settings import Settings
from .cleaning import SENTENCE_FINAL
from .labels import common_tag
from .names import NO_NAMES, Names

# Kiwi's time grows faster than its input, and pieces let its threads share one long text.
PIECE_LENGTH = 3000
_CUTS = (re.compile(rf"(?s).*다[{SENTENCE_FINAL}]+\s"), re.compile(r"(?s).*(?:[.!?\n]\s|。)"), re.compile(r"(?s).*\s"))

# Enough to beat any other reading of a name, and too little to find 봄 in 돌봄.
_NAME_SCORE = 4.0
# Each analyser holds hundreds of megabytes.
_MOST_LOADED = 3

_loaded: dict[tuple[int, int, Names], Any] = {}
_loading = threading.Lock()


class Morpheme(NamedTuple):
    """`form` may differ from the surface, and two morphemes may share a syllable (했 = 하 + 었)."""

    form: str
    tag: str
    start: int
    end: int
    sentence: int


def load_kiwi(threads: int, names: Names = NO_NAMES) -> Any:
    """One analyser for each process, since its threads do not survive a fork, and for each set of names."""
    try:
        from kiwipiepy import Kiwi
    except ImportError as error:
        raise ImportError("This model analyses Korean with kiwipiepy. Run: pip install kiwipiepy") from error
    key = (os.getpid(), threads, names)
    with _loading:
        kiwi = _loaded.pop(key, None)
        if kiwi is None:
            # Multi-word entries would hide the nouns inside them, and double the time to load.
            kiwi = Kiwi(num_workers=threads, load_multi_dict=False, load_typo_dict=False)
            for name in sorted(names):
                kiwi.add_user_word(name, "NNP", _NAME_SCORE)
            kiwi.tokenize("")  # The first call builds the dictionary, which two threads must not do at once.
        _loaded[key] = kiwi
        # An analyser inherited through a fork stays, since dropping it would wait for threads that are gone.
        for stale in [own for own in _loaded if own[0] == key[0]][:-_MOST_LOADED]:
            del _loaded[stale]
        return kiwi


def cut_into_pieces(text: str) -> Iterator[tuple[int, str]]:
    start = 0
    while start < len(text):
        end = start + PIECE_LENGTH
        if end < len(text):
            cuts = (cut.match(text, start + PIECE_LENGTH // 2, end) for cut in _CUTS)
            end = next((cut.end() for cut in cuts if cut), end)
        yield start, text[start:end]
        start = end


def _tokenise(pieces: list[str], threads: int, names: Names, cutoff: float) -> Iterator[Any]:
    kiwi = load_kiwi(threads, names)
    # The cutoff goes with each call, since models with different ones share an analyser.
    tokenize = partial(kiwi.tokenize, override_config=replace(kiwi.global_config, cutoff_threshold=cutoff))
    # Given a list, Kiwi works on its own threads while we take in its answers. Given one text, it works on ours.
    yield from tokenize(pieces) if threads > 1 else map(tokenize, pieces)


def find_morphemes(
    texts: Sequence[str], threads: int, names: Names = NO_NAMES, cutoff: float = Settings.analyser_cutoff
) -> Iterator[list[Morpheme]]:
    """The morphemes of each clean text, in order."""
    pieces = [list(cut_into_pieces(text)) for text in texts]
    flat = [piece for of_text in pieces for _, piece in of_text]
    results = _tokenise(flat, threads, names, cutoff)
    for of_text in pieces:
        found: list[Morpheme] = []
        for (at, _), tokens in zip(of_text, islice(results, len(of_text)), strict=True):
            sentence = found[-1].sentence + 1 if found else 0
            found += [
                Morpheme(
                    intern(token.form),
                    common_tag(token.tag),
                    at + token.start,
                    at + token.end,
                    sentence + token.sent_position,
                )
                for token in tokens
            ]
        yield found
