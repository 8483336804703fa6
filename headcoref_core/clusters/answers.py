"""The little that decoding keeps of where each pronoun, predicate and quotation points."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..blocks.inputs import MASKED, BlockScores
from ..blocks.layout import Block
from ..text.pronouns import HeadKind

KEPT = 12
_SURELY_NOBODY = np.log(0.98)


class Answers(NamedTuple):
    """A row for each head that may well stand for someone."""

    heads: np.ndarray  # [questions]
    to_itself: np.ndarray  # [questions], the probability that it is a first mention
    # Its likeliest other heads of any kind, and then its likeliest nouns.
    others: np.ndarray  # [questions, 2 · KEPT]
    # Their probabilities. Those of the nouns are among the nouns alone.
    chances: np.ndarray  # [questions, 2 · KEPT]

    @classmethod
    def joined(cls, parts: Sequence["Answers"]) -> "Answers":
        empty = cls(np.zeros(0, int), np.zeros(0), np.zeros((0, 2 * KEPT), int), np.zeros((0, 2 * KEPT), np.float32))
        return cls(*map(np.concatenate, zip(empty, *parts, strict=True)))


def _likeliest(scores: np.ndarray, candidates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    scores = np.pad(scores, ((0, 0), (0, max(KEPT + 1 - scores.shape[1], 0))), constant_values=MASKED)
    columns = np.argpartition(-scores, KEPT, axis=1)[:, :KEPT]
    return candidates[columns.clip(max=len(candidates) - 1)], np.exp(np.take_along_axis(scores, columns, 1))


def block_answers(block: Block, scores: BlockScores, kinds: np.ndarray) -> Answers:
    own = kinds[block.heads]
    # A first person is kept in any case, since a turn may bind it.
    rows = np.flatnonzero((own != HeadKind.NOUN) & (scores.links[:, 0] < _SURELY_NOBODY) | (own == HeadKind.FIRST))
    links = scores.links[rows, 1:]
    itself = np.arange(len(rows)), rows + len(block.candidates) - len(own)
    to_itself = np.exp(links[itself])
    links[itself] = MASKED
    nouns = np.where(kinds[block.candidates] == HeadKind.NOUN, links, MASKED)
    nouns -= np.logaddexp.reduce(nouns, axis=1, keepdims=True).clip(min=MASKED / 2)
    others, chances = zip(*(_likeliest(side, block.candidates) for side in (links, nouns)), strict=True)
    return Answers(rows + block.heads.start, to_itself, np.hstack(others), np.hstack(chances).astype(np.float32))
