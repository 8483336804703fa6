"""A passage in the encoder's subwords."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..network.batching import pad
from .passages import Excerpt, Extent

NO_WORD = -1


@dataclass(frozen=True)
class Tokens:
    """Each array has one entry for each subword, [CLS] and [SEP] included."""

    ids: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    words: np.ndarray
    pronoun: int

    @classmethod
    def of(cls, passage: Excerpt, tokenizer: Any, limit: int) -> "Tokens":
        """A passage that is too long is cut to a window, most of which lies before the pronoun."""
        cut = tokenizer(passage.plain_text, return_offsets_mapping=True, split_special_tokens=True, verbose=False)
        starts, ends = np.array(cut["offset_mapping"]).T
        words = np.array([NO_WORD if word is None else word for word in cut.word_ids()])
        pronoun, closing = int((ends > passage.pronoun.start).argmax()), len(ends) - 1
        last = min(closing, max(pronoun + limit // 4, limit - 1))
        first = max(1, last - limit + 2)
        kept = np.r_[0, first:last, closing]
        return cls(np.array(cut["input_ids"])[kept], starts[kept], ends[kept], words[kept], pronoun - first + 1)

    def __len__(self) -> int:
        return len(self.ids)

    def word_spans(self) -> list[Extent]:
        firsts = np.flatnonzero(np.diff(self.words)) + 1
        return list(map(Extent, self.starts[firsts[:-1]].tolist(), self.ends[firsts[1:] - 1].tolist()))

    def inside(self, spans: Sequence[Extent]) -> np.ndarray:
        """[spans, subwords]. A span outside the window has none."""
        starts, ends = np.array(spans, int).reshape(-1, 2).T[..., None]
        return (self.starts < ends) & (self.ends > starts)


def encoder_inputs(batch: Sequence[Tokens], device: torch.device) -> dict[str, Tensor]:
    return {
        "input_ids": pad([tokens.ids for tokens in batch], device),
        "attention_mask": pad([np.ones_like(tokens.ids) for tokens in batch], device),
    }


def by_length(lengths: Sequence[int], size: int) -> Iterator[list[int]]:
    """Batches of indexes that need little padding."""
    order = sorted(range(len(lengths)), key=lengths.__getitem__)
    return (order[first : first + size] for first in range(0, len(order), size))
