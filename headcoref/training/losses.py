"""A training step's loss: the pointers' own, and what the teachers add."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from torch import Tensor

from headcoref_core.blocks.inputs import MASKED
from headcoref_core.blocks.targets import block_targets
from headcoref_core.text.pronouns import HeadKind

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


def _question_divergence(teacher: Tensor, student: Tensor, batch: Batch, temperature: float) -> Tensor:
    """As with labels, what asks "who?" counts again, and once more for its choice among the nouns alone."""
    block, head = (batch.link.head_places[..., -1] != HeadKind.NOUN).nonzero(as_tuple=True)
    nouns = (batch.link.candidate_places[..., -1] == HeadKind.NOUN) & batch.link.candidate_mask
    teacher, student = (side.flatten(0, 1).index_select(0, block * side.shape[1] + head) for side in (teacher, student))
    of_teacher, of_student = (side[:, 1:].masked_fill(~nouns[block], MASKED) for side in (teacher, student))
    naming = _divergence(of_teacher, of_student, temperature)
    return (_divergence(teacher, student, temperature) + (1 - teacher[:, 0].float().exp()) * naming).sum()


def _hint_loss(teacher: Tensor, student: Tensor, mask: Tensor) -> Tensor:
    """For each head, the share of the teacher's variance that the student misses (Romero et al. 2015)."""
    teacher, student = teacher[mask].float(), student[mask].float()
    return (student - teacher).square().sum() / teacher.var(0, correction=0).sum().clamp(min=1)


def _distillation_loss(
    output: Any, examples: Sequence[Example], batch: Batch, settings: Distillation, by_kind: bool
) -> Tensor:
    taught = [scores for example in examples if example.teacher for scores in read_teacher(example.teacher)]
    mask, temperature = batch.read.head_mask, settings.temperature

    def teachers(name: str, fill: float = 0) -> Tensor:
        return pad([getattr(scores, name) for scores in taught], mask.device, fill)

    links = teachers("links", MASKED)
    # Where the teacher sees no mention it has never learned a start, and has none to teach.
    is_mention = 1 - links[..., 0].float().exp()
    mention_loss = is_mention * _divergence(teachers("starts", MASKED), output.starts, temperature)
    if taught[0].traits is not None and output.traits is not None:
        # Labels give no type to what is named once, but a teacher can tell it.
        mention_loss = mention_loss + _divergence(teachers("traits"), output.traits, temperature)
    link_loss = (mask * _divergence(links, output.links, temperature)).sum()
    if by_kind:
        link_loss = link_loss + _question_divergence(links, output.links, batch, temperature)
    loss = settings.gamma * link_loss + (1 - settings.gamma) * (mask * mention_loss).sum()
    return loss + settings.hint * _hint_loss(teachers("targets"), output.targets, mask) if settings.hint else loss


def step_loss(network: Any, examples: Sequence[Example], totals: Totals, recipe: Recipe, model: Any) -> Tensor:
    """These examples' share of the step's loss. `network` is `model` as Accelerate has wrapped it."""
    batch, settings = Batch.of([example.blocks for example in examples], model.device), recipe.training
    output = network(batch)
    nearest = settings.antecedents == "nearest"
    right = [block_targets(block, e.gold, model.config, nearest) for e in examples for block in e.blocks]
    targets = TargetBatch.of(right, model.device)
    loss = pointer_loss(output, batch, targets, totals, settings.alpha, model.config.use_discourse)
    if (distillation := recipe.distillation) is not None:
        taught = _distillation_loss(output, examples, batch, distillation, model.config.use_discourse)
        own_share = 1 - distillation.beta if distillation.form == "mix" else 1
        loss = own_share * loss + distillation.beta * taught / totals.heads
    return loss + settings.tagging_weight * tagging_loss(output, batch, totals)


def ranking_step_loss(network: Any, examples: Sequence[Example], totals: Totals, recipe: Recipe, model: Any) -> Tensor:
    """The same for a span ranker."""
    documents = [(example.blocks, example.gold) for example in examples]
    return ranking_loss(network, documents, model.device) / totals.labelled_heads
