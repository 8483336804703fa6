"""The span ranker's loss: the summed probability of right antecedents, and whether each span is a mention.

The papers leave out the second term. With this little data, pruning would throw most mentions away without it.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from headcoref_core.blocks.inputs import MASKED, BlockInput
from headcoref_core.blocks.targets import NO_MENTION, Gold

from .inputs import SpanBatch, head_positions
from .scorer import RankedSpans


def _gold_clusters(blocks: Sequence[BlockInput], gold: Gold, shape: torch.Size) -> np.ndarray:
    """[starts, widths]: each span's cluster, or NO_MENTION."""
    clusters = np.full(shape, NO_MENTION)
    starts = head_positions(blocks) - gold.lengths
    fits = (gold.clusters != NO_MENTION) & (gold.lengths < shape[1]) & (starts >= 0)
    clusters[starts[fits], gold.lengths[fits]] = gold.clusters[fits]
    return clusters


def _document_loss(ranking: RankedSpans, blocks: Sequence[BlockInput], gold: Gold) -> Tensor:
    scores = ranking.mention_scores
    clusters = torch.from_numpy(_gold_clusters(blocks, gold, scores.shape)).to(scores.device)
    is_mention = (clusters != NO_MENTION) & (scores > MASKED)
    mention_loss = functional.binary_cross_entropy_with_logits(scores, is_mention.float(), reduction="sum")
    own = clusters[ranking.starts, ranking.ends - ranking.starts]
    right = (own[ranking.earlier] == own[:, None]) & (own[:, None] != NO_MENTION) & (ranking.links[:, 1:] > MASKED / 2)
    right = torch.cat([~right.any(1, keepdim=True), right], dim=1)
    return mention_loss / 2 - ranking.links.masked_fill(~right, MASKED).logsumexp(1).sum()


def ranking_loss(
    network: Any, documents: Sequence[tuple[Sequence[BlockInput], Gold | None]], device: torch.device
) -> Tensor:
    """Summed over the documents."""
    rankings = network(SpanBatch.of([blocks for blocks, _ in documents], device))
    losses = [
        _document_loss(ranking, blocks, gold) if gold else 0 * ranking.links[:, 0].sum()
        for ranking, (blocks, gold) in zip(rankings, documents, strict=True)
    ]
    return torch.stack(losses).sum()
