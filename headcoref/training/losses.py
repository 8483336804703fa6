"""The loss of equation 7, and the tagging heads' loss."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from torch import Tensor
from torch.nn import functional

from headcoref_core.blocks.inputs import MASKED, BlockInput

from ..network.batching import Batch, pad
from ..network.layers import LABEL_KINDS
from .examples import Example
from .recipe import Distillation, Recipe
from .targets import NO_MENTION, Gold, right_links
from .teachers import read_teacher


@dataclass(frozen=True)
class Totals:
    """What a whole step holds, over all processes. Dividing by it makes the update independent of the split."""

    heads: int
    labelled_heads: int
    mentions: int
    labelled_morphemes: int

    @classmethod
    def of(cls, examples: Sequence[Example]) -> "Totals":
        gold = [example.gold.clusters for example in examples if example.gold]
        return cls(
            heads=sum(len(block.heads) for example in examples for block in example.blocks),
            labelled_heads=max(1, sum(map(len, gold))),
            mentions=max(1, sum(int((clusters != NO_MENTION).sum()) for clusters in gold)),
            labelled_morphemes=max(1, sum(int(np.count_nonzero(b.labels)) for e in examples for b in e.blocks)),
        )


def _right_columns(block: BlockInput, gold: Gold | None, first_offset: int, nearest: bool) -> list[np.ndarray]:
    """Masks over the links, the starts and the ends. A head with an empty row is not scored."""
    if gold is None:
        links = np.zeros((len(block.heads), 1 + len(block.candidates)), bool)
        return [links, np.zeros_like(block.start_mask), np.zeros_like(block.end_mask)]
    heads = block.own_heads
    edges = [
        (columns[heads, None] == np.arange(mask.shape[1])) & mask & (gold.clusters[heads, None] != NO_MENTION)
        for columns, mask in ((gold.lengths - first_offset, block.start_mask), (gold.after, block.end_mask))
    ]
    return [right_links(gold.clusters, heads, block.candidates, nearest), *edges]


def _summed_probability_loss(log_probabilities: Tensor, right: Tensor) -> Tensor:
    return -(log_probabilities.masked_fill(~right, MASKED).logsumexp(-1) * right.any(-1)).sum()


def _divergence(teacher: Tensor, student: Tensor, temperature: float) -> Tensor:
    """Equation 6 for each head. T² keeps the size of its gradient the same at any temperature (Hinton et al. 2015)."""
    teacher, student = ((side.float() / temperature).log_softmax(-1) for side in (teacher, student))
    return temperature**2 * (teacher.exp() * (teacher - student)).sum(-1)


def _distillation_loss(
    starts: Tensor, links: Tensor, examples: Sequence[Example], mask: Tensor, settings: Distillation
) -> Tensor:
    taught = [scores for example in examples if example.teacher for scores in read_teacher(example.teacher)]
    teacher_links = pad([scores.links for scores in taught], links.device, MASKED)
    teacher_starts = pad([scores.starts for scores in taught], links.device, MASKED)
    # Where the teacher sees no mention it has never learned a start, and has none to teach.
    is_mention = 1 - teacher_links[..., 0].float().exp()
    link_loss = _divergence(teacher_links, links, settings.temperature)
    start_loss = is_mention * _divergence(teacher_starts, starts, settings.temperature)
    return (mask * (settings.gamma * link_loss + (1 - settings.gamma) * start_loss)).sum()


def _tagging_loss(tags: dict[str, Tensor], labels: Tensor) -> Tensor | float:
    return sum(
        functional.cross_entropy(
            tags[kind].flatten(0, 1).float(), given.flatten() - 1, ignore_index=-1, reduction="sum"
        )
        for kind, given in zip(LABEL_KINDS, labels.unbind(-1), strict=True)
        if kind in tags
    )


def pointer_loss(network: Any, examples: Sequence[Example], totals: Totals, recipe: Recipe, model: Any) -> Tensor:
    """These examples' share of the step's loss. `network` is `model` as Accelerate has wrapped it."""
    batch = Batch.of([example.blocks for example in examples], model.device)
    first_offset = model.config.start_offsets.start
    output = network(batch)
    settings = recipe.training
    nearest = settings.antecedents == "nearest"
    right = [_right_columns(b, e.gold, first_offset, nearest) for e in examples for b in e.blocks]
    links, starts, ends = (pad(masks, output.links.device) for masks in zip(*right, strict=True))
    loss = settings.alpha * _summed_probability_loss(output.links, links) / totals.labelled_heads
    loss += (1 - settings.alpha) * _summed_probability_loss(output.starts, starts) / totals.mentions
    if output.ends is not None:
        loss += (1 - settings.alpha) * _summed_probability_loss(output.ends, ends) / totals.mentions
    if (distillation := recipe.distillation) is not None:
        taught = _distillation_loss(output.starts, output.links, examples, batch.read.head_mask, distillation)
        loss = (
            1 - distillation.beta if distillation.form == "mix" else 1
        ) * loss + distillation.beta * taught / totals.heads
    return (
        loss + settings.tagging_weight * _tagging_loss(output.tags or {}, batch.read.labels) / totals.labelled_morphemes
    )
