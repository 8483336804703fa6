"""The arrays that the network takes and gives for one block, whichever back end runs it."""

from dataclasses import dataclass

import numpy as np

from ..settings import Settings
from .features import SUBWORD_COLUMN, first_rows
from .layout import Block, Layout
from .matching import find_matches
from .subwords import SubwordCutter

# Stands for minus infinity, and fits half precision.
MASKED = -1e4


@dataclass(frozen=True)
class BlockInput:
    windows: list[np.ndarray]
    edges: np.ndarray  # [morphemes, 2]
    features: np.ndarray  # [morphemes, features], as rows of the embedding table
    labels: np.ndarray  # [morphemes, (dependency, entity)]
    heads: np.ndarray  # [heads], as morphemes of the block
    partners: np.ndarray  # [heads], a morpheme to read with each head; a noun's is its own
    start_mask: np.ndarray  # [heads, start offsets]
    end_mask: np.ndarray  # [heads, end offsets]
    sentences: np.ndarray  # [morphemes]
    candidates: np.ndarray  # [candidates], as heads of the document; the block's own come last
    places: np.ndarray  # [candidates, places]
    matches: np.ndarray  # [pairs, 3]
    scheme: int

    @property
    def own_heads(self) -> np.ndarray:
        return self.candidates[-len(self.heads) :]


@dataclass(frozen=True)
class Reading:
    """What a block yields before it looks at other blocks."""

    starts: np.ndarray  # [heads, start offsets], log-probabilities
    sources: np.ndarray  # [heads, width], how each head looks for an antecedent
    targets: np.ndarray  # [heads, width], how each head looks as an antecedent
    ends: np.ndarray | None = None  # [heads, end offsets]
    traits: np.ndarray | None = None  # [heads, types + roles], log-probabilities within each of the two


@dataclass(frozen=True)
class BlockScores:
    """Log-probabilities. Column 0 of `links` is "no mention"; a head's own column is "first mention"."""

    starts: np.ndarray  # [heads, start offsets]
    links: np.ndarray  # [heads, 1 + candidates]
    ends: np.ndarray | None = None  # [heads, end offsets]
    traits: np.ndarray | None = None  # [heads, types + roles]
    targets: np.ndarray | None = None  # [heads, width], as in `Reading`, for a student. An ensemble has none


def cue_columns(layout: Layout, block: Block) -> np.ndarray | None:
    """[heads, cues]: each cue's place among the block's candidates, or -1."""
    if layout.discourse is None:
        return None
    cues = layout.discourse.cues(block.heads)
    columns = block.candidates.searchsorted(cues)
    return np.where(block.candidates.take(columns, mode="clip") == cues, columns, -1)


def _edges(layout: Layout, block: Block, offsets: range) -> tuple[np.ndarray, np.ndarray]:
    """The morpheme at each offset before each head, and whether it is in the head's sentence."""
    heads = layout.heads[block.heads, None]
    wanted = heads - np.arange(offsets.start, offsets.stop, offsets.step)
    edges = np.minimum(np.maximum(wanted, block.morphemes.start), block.morphemes.stop - 1)
    return edges, (edges == wanted) & (layout.sentences[edges] == layout.sentences[heads])


def block_input(layout: Layout, block: Block, cutter: SubwordCutter, config: Settings, scheme: int) -> BlockInput:
    analysis, part = layout.analysis, block.morphemes
    subwords = cutter(layout, block)
    heads = layout.heads[block.heads]
    starts, possible = _edges(layout, block, config.start_offsets)
    start_mask = possible & layout.can_start[starts]
    start_mask[:, config.start_offsets.index(0)] = True
    candidates = [analysis.heads[index] for index in block.candidates.tolist()]
    partners = np.array(
        [head.morpheme if head.partner is None else head.partner for head in analysis.heads[block.heads]]
    )
    known = layout.features[part]
    features = [known[:, :SUBWORD_COLUMN], subwords.boundaries[:, None], known[:, SUBWORD_COLUMN:]]
    matches = np.zeros((0, 3), np.int64)
    if config.use_pair_features:
        matches = find_matches(candidates, len(heads), cue_columns(layout, block))
    return BlockInput(
        windows=subwords.windows,
        edges=subwords.edges,
        features=np.add(np.concatenate(features, axis=1), first_rows(config), dtype=np.int16, order="C"),
        labels=np.column_stack([analysis.dependencies[part], analysis.entities[part]]),
        heads=heads - part.start,
        partners=np.minimum(np.maximum(partners, part.start), part.stop - 1) - part.start,
        start_mask=start_mask,
        end_mask=_edges(layout, block, config.end_offsets)[1],
        sentences=layout.sentences[part],
        candidates=block.candidates,
        places=layout.places[block.candidates],
        matches=matches,
        scheme=scheme,
    )
