"""Cut a block into the encoder's windows, and align its subwords with the morphemes."""

import re
import unicodedata
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

import numpy as np

from ..settings import Settings
from .layout import Block, Layout, even_cuts

# Kiwi writes a lone final consonant as a conjoining jamo (ᆫ); ETRI's vocabulary has the letter (ㄴ).
_LETTER_OF_FINAL = {
    ord(unicodedata.lookup(f"HANGUL JONGSEONG {name}")): unicodedata.lookup(f"HANGUL LETTER {name}")
    for name in ("KIYEOK", "NIEUN", "RIEUL", "MIEUM", "PIEUP", "SIOS", "SSANGSIOS")
}


@dataclass(frozen=True)
class Subwords:
    windows: list[np.ndarray]  # ids, each between the two special tokens
    edges: np.ndarray  # [morphemes, (first, last)], as positions in the joined windows
    boundaries: np.ndarray  # [morphemes], the morpheme boundary feature


class SubwordCutter:
    """Safe to share between threads, and it leaves the caller's tokenizer as it was."""

    def __init__(self, tokenizer: Any, config: Settings) -> None:
        backend = getattr(tokenizer, "backend_tokenizer", None)
        if backend is None or tokenizer.cls_token_id is None or tokenizer.sep_token_id is None:
            raise ValueError("The encoder needs a fast tokenizer (a tokenizer.json) with a CLS and a SEP token.")
        self._tokenizer = type(backend).from_str(backend.to_str())
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._opening, self._closing = tokenizer.cls_token_id, tokenizer.sep_token_id
        self._unknown = tokenizer.unk_token_id or 0
        self._look_alike = re.compile("|".join(map(re.escape, tokenizer.all_special_tokens)))
        self._limit = config.window_length - 2
        self._reads_morphemes = config.encoder_input == "morphemes"

    def _text(self, layout: Layout, block: Block) -> tuple[str, np.ndarray]:
        """What the tokenizer reads, and each morpheme's span in it."""
        if self._reads_morphemes:
            morphemes = layout.analysis.morphemes[block.morphemes]
            words = [f"{morpheme.form.translate(_LETTER_OF_FINAL)}/{morpheme.tag}_" for morpheme in morphemes]
            lengths = np.array([len(word) for word in words])
            ends = (lengths + 1).cumsum() - 1
            return " ".join(words), np.column_stack([ends - lengths, ends])
        spans = layout.spans[block.morphemes]
        start = spans[0, 0]
        return layout.analysis.clean.text[start : spans.max()], spans - start

    def __call__(self, layout: Layout, block: Block) -> Subwords:
        text, spans = self._text(layout, block)
        # A typed "[SEP]" is text. Changing one character keeps it so, and keeps the offsets.
        text = self._look_alike.sub(lambda token: "(" + token[0][1:], text)
        # Unlike `encode`, this lets other threads run meanwhile.
        [encoding] = self._tokenizer.encode_batch([text], add_special_tokens=False)
        ids = encoding.ids or [self._unknown]
        starts, ends = np.fromiter(chain.from_iterable(encoding.offsets or [(0, len(text))]), int).reshape(-1, 2).T
        edges = np.empty((len(spans), 2), int)
        first, last = edges.T
        first[:] = np.minimum(ends.searchsorted(spans[:, 0], "right"), len(ids) - 1)
        last[:] = np.maximum(starts.searchsorted(spans[:, 1]) - 1, first)
        boundaries = (starts[first] < spans[:, 0]) + 2 * (ends[last] > spans[:, 1]) + 4 * (last > first)

        sentences = layout.sentences[block.morphemes]
        cuts = even_cuts(len(ids), self._limit, first[1:][sentences[1:] != sentences[:-1]], np.sort(first))
        windows = [np.array([self._opening, *ids[start:end], self._closing]) for start, end in pairwise(cuts)]
        return Subwords(windows, edges + 2 * np.array(cuts).searchsorted(edges, "right") - 1, boundaries)
