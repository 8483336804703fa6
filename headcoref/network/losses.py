"""The loss of equation 7, with the terms for what asks "who?", for types and for the tagging heads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from headcoref_core.blocks.inputs import MASKED
from headcoref_core.blocks.targets import BlockTargets
from headcoref_core.text.pronouns import HeadKind

from .batching import Batch, pad
from .layers import LABEL_KINDS

# Pronouns, dropped subjects and speakers are few, and they are what users look at.
_QUESTION_WEIGHT = 2.0
_TRAIT_WEIGHT = 0.5


@dataclass
class TargetBatch:
    """The fields of `BlockTargets`, padded, with the blocks as a first axis."""

    links: Tensor
    starts: Tensor
    ends: Tensor
    types: Tensor
    roles: Tensor
    known: Tensor

    @classmethod
    def of(cls, targets: Sequence[BlockTargets], device: torch.device) -> "TargetBatch":
        return cls(*(pad(masks, device) for masks in zip(*targets, strict=True)))


class Totals(NamedTuple):
    """What a whole step holds, over all processes. Dividing by it makes the update independent of the split."""

    heads: int
    labelled_heads: int
    mentions: int
    labelled_morphemes: int


def _log_sum(log_probabilities: Tensor, chosen: Tensor) -> Tensor:
    return log_probabilities.masked_fill(~chosen, MASKED).logsumexp(-1)


def _summed_probability_loss(log_probabilities: Tensor, right: Tensor) -> Tensor:
    return -(_log_sum(log_probabilities, right) * right.any(-1)).sum()


def _question_loss(links: Tensor, right: Tensor, among: Tensor) -> Tensor:
    return ((_log_sum(links, among) - _log_sum(links, right)) * right.any(-1)).sum()


def _discourse_link_loss(links: Tensor, targets: TargetBatch, batch: Batch) -> Tensor:
    """A question must also pick its entity among the nouns alone, or a chain of 그 would learn only to hold on."""
    asks = batch.link.head_places[..., -1] != HeadKind.NOUN
    loss = _summed_probability_loss(links, targets.links & ~asks[..., None])
    block, head = asks.nonzero(as_tuple=True)
    answers, right = links.flatten(0, 1).index_select(0, block * links.shape[1] + head), targets.links[block, head]
    nouns = functional.pad(batch.link.candidate_places[..., -1] == HeadKind.NOUN, (1, 0))[block] & targets.known[block]
    loss = loss + _QUESTION_WEIGHT * _question_loss(answers, right, targets.known[block])
    return loss + _question_loss(answers, right & nouns, nouns)


def _tagging_loss(tags: dict[str, Tensor], labels: Tensor) -> Tensor | float:
    return sum(
        functional.cross_entropy(
            tags[kind].flatten(0, 1).float(), given.flatten() - 1, ignore_index=-1, reduction="sum"
        )
        for kind, given in zip(LABEL_KINDS, labels.unbind(-1), strict=True)
        if kind in tags
    )


def pointer_loss(
    output: Any, batch: Batch, targets: TargetBatch, totals: Totals, alpha: float, by_kind: bool
) -> Tensor:
    """`output` is a `HeadCorefOutput`, and `by_kind` the model's `use_discourse`."""
    if by_kind:
        links = _discourse_link_loss(output.links, targets, batch)
    else:
        links = _summed_probability_loss(output.links, targets.links)
    if output.traits is not None:
        traits = (_summed_probability_loss(output.traits, right) for right in (targets.types, targets.roles))
        links = links + _TRAIT_WEIGHT * sum(traits)
    loss = alpha * links / totals.labelled_heads
    loss += (1 - alpha) * _summed_probability_loss(output.starts, targets.starts) / totals.mentions
    if output.ends is not None:
        loss += (1 - alpha) * _summed_probability_loss(output.ends, targets.ends) / totals.mentions
    return loss


def tagging_loss(output: Any, batch: Batch, totals: Totals) -> Tensor | float:
    return _tagging_loss(output.tags or {}, batch.read.labels) / totals.labelled_morphemes
