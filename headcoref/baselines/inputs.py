"""Whole documents, as the span ranker takes them. Morphemes are numbered through a document's blocks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from headcoref_core.blocks.inputs import BlockInput

from ..network.batching import ReadBatch

NO_HEAD = -1


def head_positions(blocks: Sequence[BlockInput]) -> np.ndarray:
    firsts = np.cumsum([0, *(len(block.edges) for block in blocks)])
    return np.concatenate([block.heads + first for block, first in zip(blocks, firsts, strict=False)])


@dataclass
class SpanDocument:
    sentences: Tensor  # [morphemes]
    schemes: Tensor  # [1]
    heads: Tensor  # [morphemes], each one's number among the candidate heads, or NO_HEAD
    related: Tensor  # [pairs], in order: later head · morphemes + earlier head
    relations: Tensor  # [pairs], one bit a string relation

    @classmethod
    def of(cls, blocks: Sequence[BlockInput], device: torch.device) -> "SpanDocument":
        sentences, positions = np.concatenate([block.sentences for block in blocks]), head_positions(blocks)
        heads = np.full(len(sentences), NO_HEAD)
        heads[positions] = np.arange(len(positions))
        related = [b.own_heads[b.matches[:, 0]] * len(sentences) + b.candidates[b.matches[:, 1]] for b in blocks]
        # A last entry past all others gives every search a place to land.
        pairs = np.append(np.concatenate(related), len(sentences) ** 2)
        relations = np.append(np.concatenate([block.matches[:, 2] for block in blocks]), 0)
        arrays = (sentences, [blocks[0].scheme], heads, pairs, relations)
        return cls(*(torch.as_tensor(array, dtype=torch.long, device=device) for array in arrays))

    def relations_between(self, later: Tensor, earlier: Tensor) -> Tensor:
        """The string relations of the nouns that two spans end with, given those ends."""
        later, earlier = self.heads[later], self.heads[earlier]
        wanted = later * len(self.heads) + earlier
        found = torch.searchsorted(self.related, wanted)
        return self.relations[found] * ((self.related[found] == wanted) & (later != NO_HEAD) & (earlier != NO_HEAD))


@dataclass
class SpanBatch:
    read: ReadBatch
    documents: list[SpanDocument]

    @classmethod
    def of(cls, documents: Sequence[Sequence[BlockInput]], device: torch.device) -> "SpanBatch":
        blocks = [block for document in documents for block in document]
        return cls(ReadBatch.of(blocks, device), [SpanDocument.of(document, device) for document in documents])
