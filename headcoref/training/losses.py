"""A training step's loss: the pointers' own, and what the teachers add."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from torch import Tensor

from headcoref_core.blocks.inputs import MASKED
from headcoref_core.blocks.targets import block_targets

from ..baselines.loss import ranking_loss
from ..network.batching import Batch, pad
from ..network.losses import TargetBatch, Totals, pointer_loss, tagging_loss
from .examples import Example
from .recipe import Distillation, Recipe
from .teachers import read_teacher


def totals_of(examples: Sequence[Example]) -> Totals:
    gold = [example.gold.clusters for example in examples if example.gold]
    return Totals(
        heads=sum(len(block.heads) for example in examples for block in example.blocks),
        labelled_heads=max(1, sum(map(len, gold))),
        mentions=max(1, sum(int((clusters >= 0).sum()) for clusters in gold)),
        labelled_morphemes=max(1, sum(int(np.count_nonzero(b.labels)) for e in examples for b in e.blocks)),
    )


def _divergence(teacher: Tensor, student: Tensor, temperature: float) -> Tensor:
    """Equation 6 for each head. T² keeps the size of its gradient the same at any temperature (Hinton et al. 2015)."""
    teacher, student = ((side.float() / temperature).log_softmax(-1) for side in (teacher, student))
    return temperature**2 * (teacher.exp() * (teacher - student)).sum(-1)


def _distillation_loss(output: Any, examples: Sequence[Example], mask: Tensor, settings: Distillation) -> Tensor:
    taught = [scores for example in examples if example.teacher for scores in read_teacher(example.teacher)]
    teacher_links = pad([scores.links for scores in taught], mask.device, MASKED)
    teacher_starts = pad([scores.starts for scores in taught], mask.device, MASKED)
    # Where the teacher sees no mention it has never learned a start, and has none to teach.
    is_mention = 1 - teacher_links[..., 0].float().exp()
    link_loss = _divergence(teacher_links, output.links, settings.temperature)
    mention_loss = _divergence(teacher_starts, output.starts, settings.temperature)
    traits = [scores.traits for scores in taught if scores.traits is not None]
    if traits and output.traits is not None:
        mention_loss = mention_loss + _divergence(pad(traits, mask.device), output.traits, settings.temperature)
    return (mask * (settings.gamma * link_loss + (1 - settings.gamma) * is_mention * mention_loss)).sum()


def step_loss(network: Any, examples: Sequence[Example], totals: Totals, recipe: Recipe, model: Any) -> Tensor:
    """These examples' share of the step's loss. `network` is `model` as Accelerate has wrapped it."""
    batch, settings = Batch.of([example.blocks for example in examples], model.device), recipe.training
    output = network(batch)
    nearest = settings.antecedents == "nearest"
    right = [block_targets(block, e.gold, model.config, nearest) for e in examples for block in e.blocks]
    targets = TargetBatch.of(right, model.device)
    loss = pointer_loss(output, batch, targets, totals, settings.alpha, model.config.use_discourse)
    if (distillation := recipe.distillation) is not None:
        taught = _distillation_loss(output, examples, batch.read.head_mask, distillation)
        own_share = 1 - distillation.beta if distillation.form == "mix" else 1
        loss = own_share * loss + distillation.beta * taught / totals.heads
    return loss + settings.tagging_weight * tagging_loss(output, batch, totals)


def ranking_step_loss(network: Any, examples: Sequence[Example], totals: Totals, recipe: Recipe, model: Any) -> Tensor:
    """The same for a span ranker."""
    documents = [(example.blocks, example.gold) for example in examples]
    return ranking_loss(network, documents, model.device) / totals.labelled_heads
