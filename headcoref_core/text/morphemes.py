"""Morphemes, from Kiwi."""

import os
import re
import threading
from array import array
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress, islice
from sys import intern
from typing import Any, NamedTuple, overload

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


# As `Morpheme._make`, in half the time.
_morpheme = partial(tuple.__new__, Morpheme)
# What stands in place of the morphemes from `first` up to `last`.
Splice = tuple[int, int, list[Morpheme]]


class Morphemes(Sequence[Morpheme]):
    """A column for each field, far smaller than a list. Indexing builds rows anew, so hot loops read columns."""

    def __init__(self, rows: Iterable[Morpheme] = ()) -> None:
        self.forms: list[str] = []
        self.tags: list[str] = []
        self.starts, self.ends, self.sentences = array("i"), array("i"), array("i")
        for row in rows:
            self.append(row)

    def append(self, morpheme: Morpheme) -> None:
        self.forms.append(morpheme.form)
        self.tags.append(morpheme.tag)
        self.starts.append(morpheme.start)
        self.ends.append(morpheme.end)
        self.sentences.append(morpheme.sentence)

    def __len__(self) -> int:
        return len(self.forms)

    def __iter__(self) -> Iterator[Morpheme]:
        return map(_morpheme, zip(self.forms, self.tags, self.starts, self.ends, self.sentences, strict=True))

    @overload
    def __getitem__(self, at: int) -> Morpheme: ...
    @overload
    def __getitem__(self, at: slice) -> list[Morpheme]: ...
    def __getitem__(self, at: int | slice) -> Morpheme | list[Morpheme]:
        fields: Any = self.forms[at], self.tags[at], self.starts[at], self.ends[at], self.sentences[at]
        return [*map(_morpheme, zip(*fields))] if type(at) is slice else _morpheme(fields)  # noqa: B905

    def starting_in(self, start: int, end: int) -> tuple[int, int]:
        """The first morpheme that starts in a span of the text, and the one after the last."""
        return bisect_left(self.starts, start), bisect_left(self.starts, end)

    def ends_of(self, tags: Collection[str]) -> set[int]:
        return set(compress(self.ends, map(tags.__contains__, self.tags)))

    def proper_nouns(self) -> set[str]:
        return {form for form, tag in zip(self.forms, self.tags, strict=True) if tag == "NNP"}

    def spliced(self, splices: list[Splice]) -> "Morphemes":
        """A copy with the splices made, which are in order. With none, these very morphemes."""
        if not splices:
            return self
        result, done = Morphemes(), 0
        for first, last, others in [*splices, (len(self), len(self), [])]:
            for name, column in vars(result).items():
                column += getattr(self, name)[done:first]
            for morpheme in others:
                result.append(morpheme)
            done = last
        return result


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
) -> Iterator[Morphemes]:
    """The morphemes of each clean text, in order."""
    pieces = [list(cut_into_pieces(text)) for text in texts]
    flat = [piece for of_text in pieces for _, piece in of_text]
    results = _tokenise(flat, threads, names, cutoff)
    for of_text in pieces:
        found = Morphemes()
        for (at, _), tokens in zip(of_text, islice(results, len(of_text)), strict=True):
            sentence = found.sentences[-1] + 1 if found else 0
            found.forms += [intern(token.form) for token in tokens]
            found.tags += [common_tag(token.tag) for token in tokens]
            found.starts.fromlist([at + token.start for token in tokens])
            found.ends.fromlist([at + token.end for token in tokens])
            found.sentences.fromlist([sentence + token.sent_position for token in tokens])
        yield found
