"""The little that decoding keeps of where each pronoun, predicate and quotation points."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..blocks.inputs import MASKED, BlockScores
from ..blocks.layout import Block
from ..text.pronouns import HeadKind

KEPT = 12
# NumPy is several times slower to compare with a member of an enum.
NOUN, _FIRST = HeadKind.NOUN.value, HeadKind.FIRST.value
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
        return cls(*map(np.concatenate, zip(*parts, strict=True))) if parts[1:] else (*parts, _NO_ANSWERS)[0]


_NO_ANSWERS = Answers(
    np.zeros(0, int), np.zeros(0), np.zeros((0, 2 * KEPT), np.int32), np.zeros((0, 2 * KEPT), np.float32)
)


def block_answers(block: Block, scores: BlockScores, kinds: np.ndarray) -> Answers:
    own = kinds[block.heads]
    # A first person is kept in any case, since a turn may bind it.
    [rows] = ((own != NOUN) & (scores.links[:, 0] < _SURELY_NOBODY) | (own == _FIRST)).nonzero()
    if not len(rows):
        return _NO_ANSWERS
    count, each = len(block.candidates), np.arange(len(rows))
    # [questions, (any head, nouns), candidates], with enough candidates to choose from.
    links = np.full((len(rows), 2, max(count, KEPT + 1)), MASKED, scores.links.dtype)
    any_head, nouns = links[:, 0, :count], links[:, 1, :count]
    any_head[:] = scores.links[rows, 1:]
    itself = each, rows + (count - len(own))
    to_itself = np.exp(any_head[itself])
    any_head[itself] = MASKED
    np.add(any_head, (kinds[block.candidates] != NOUN) * np.float32(MASKED), out=nouns)
    nouns -= nouns.max(1, keepdims=True, initial=MASKED / 2)
    columns = links.argpartition(-KEPT)[:, :, -KEPT:]
    chances = np.exp(links[each[:, None, None], [[0], [1]], columns], dtype=np.float32)
    chances[:, 1] /= np.maximum(np.exp(nouns).sum(1, keepdims=True), 1)
    others = block.candidates.take(columns, mode="clip").astype(np.int32)
    return Answers(rows + block.heads.start, to_itself, others.reshape(-1, 2 * KEPT), chances.reshape(-1, 2 * KEPT))
