"""The network's parts, one for each equation of Park et al. 2020."""

from functools import reduce

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from headcoref_core.blocks.features import BUCKET_OF_DISTANCE, BUCKETS, active_columns, feature_sizes
from headcoref_core.blocks.inputs import MASKED
from headcoref_core.blocks.matching import relation_count
from headcoref_core.settings import Settings
from headcoref_core.text.labels import DEPENDENCIES, ENTITIES, ROLES, TYPES
from headcoref_core.text.pronouns import HeadKind

from .batching import LinkBatch, ReadBatch

LABEL_KINDS = {"dependency": DEPENDENCIES, "entity": ENTITIES}
DISTANCE_KINDS = 3
_DISCOURSE_DISTANCE_KINDS = 5
_FARTHEST = len(BUCKET_OF_DISTANCE) - 1


def select(states: Tensor, positions: Tensor) -> Tensor:
    """[batch, steps, width] at [batch, n] gives [batch, n, width]."""
    return states.gather(1, positions[..., None].expand(-1, -1, states.shape[-1]))


class FeatureEmbedding(nn.Module):
    """h^f of section 3.2.1. A tagging head stands in for each label that the input lacks."""

    def __init__(self, config: Settings) -> None:
        super().__init__()
        self.columns = active_columns(config)
        self.table = nn.Embedding(sum(feature_sizes(config).values()), config.feature_size)
        self.schemes = nn.Embedding(len(config.schemes), config.feature_size)
        used = {kind: len(labels) for kind, labels in LABEL_KINDS.items() if getattr(config, f"use_{kind}")}
        self.labels = nn.ModuleDict({kind: nn.Embedding(count, config.feature_size) for kind, count in used.items()})
        width = config.encoder_config.hidden_size
        self.taggers = nn.ModuleDict(
            {kind: nn.Linear(width, count - 1) for kind, count in used.items() if config.use_tagging_heads}
        )

    def forward(self, states: Tensor, batch: ReadBatch) -> tuple[Tensor, dict[str, Tensor]]:
        """The embedding [blocks, morphemes, width], and each tagging head's logits."""
        embedded = self.table(batch.features[..., self.columns]).sum(2) + self.schemes(batch.schemes)[:, None]
        logits = {kind: tagger(states) for kind, tagger in self.taggers.items()}
        for kind, given in zip(LABEL_KINDS, batch.labels.unbind(-1), strict=True):
            if kind in self.labels:
                label = self.labels[kind](given)
                if kind in logits:
                    guessed = logits[kind].detach().softmax(-1) @ self.labels[kind].weight[1:]  # type: ignore[index]
                    label = torch.where(given[..., None] > 0, label, guessed)
                embedded = embedded + label
        return embedded, logits


class GatedSelfAttention(nn.Module):
    """Equation 3: [blocks, heads, width] to [blocks, heads, 2 · width]."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.bilinear = nn.Linear(width, width, bias=False)
        self.gate = nn.Linear(2 * width, 2 * width, bias=False)

    def forward(self, states: Tensor, mask: Tensor | None) -> Tensor:
        scores = self.bilinear(states) @ states.transpose(1, 2) * self.bilinear.in_features**-0.5
        context = (scores if mask is None else scores.masked_fill(~mask[:, None], MASKED)).softmax(-1) @ states
        joined = torch.cat([states, context], dim=-1)
        return torch.sigmoid(self.gate(joined)) * joined


class DeepBiaffine(nn.Module):
    """Equations 4 and 5, factored: the score of a pair is `query · key`, with the linear term as the query's bias."""

    def __init__(self, width: int, size: int) -> None:
        super().__init__()
        self.source = nn.Linear(width, size)
        self.target = nn.Linear(width, size)
        self.bilinear = nn.Linear(size, size)

    def queries(self, states: Tensor) -> Tensor:
        return self.bilinear(functional.elu(self.source(states))) * self.bilinear.in_features**-0.5

    def keys(self, states: Tensor) -> Tensor:
        return functional.elu(self.target(states))


class EdgePointer(nn.Module):
    """Where each head's mention starts, or ends. `offsets` are the morphemes that the edge may lie before the head."""

    def __init__(self, width: int, offsets: range, config: Settings) -> None:
        super().__init__()
        self.offsets = offsets
        self.biaffine = DeepBiaffine(width, config.start_pointer_size)
        self.length = nn.Linear(width, len(self.offsets))

    def forward(self, heads: Tensor, morphemes: Tensor, positions: Tensor, mask: Tensor) -> Tensor:
        """Log-probabilities [blocks, heads, offsets]."""
        scores = self.biaffine.queries(heads) @ self.biaffine.keys(morphemes).transpose(1, 2)
        offsets = torch.arange(self.offsets.start, self.offsets.stop, self.offsets.step, device=heads.device)
        edges = (positions[..., None] - offsets).clamp(0, morphemes.shape[1] - 1)
        scores = scores.gather(2, edges) + self.length(heads)
        return scores.float().masked_fill(~mask, MASKED).log_softmax(-1)


class Traits(nn.Module):
    """The type of what each head stands for, and whether a predicate lacks a subject or an owner."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.output = nn.Linear(width, len(TYPES) + len(ROLES))

    def forward(self, heads: Tensor) -> Tensor:
        """Log-probabilities [blocks, heads, types + roles]."""
        types, roles = self.output(heads).float().split([len(TYPES), len(ROLES)], dim=-1)
        return torch.cat([types.log_softmax(-1), roles.log_softmax(-1)], dim=-1)


def _distance_columns(size: int, use_discourse: bool) -> np.ndarray:
    """[kinds, gaps from -64 to 64]: the column of a head's source vector that holds its weight for each gap.

    Those for earlier heads lie before the `size` columns for matches. Discourse adds the others after them.
    """
    kinds = _DISCOURSE_DISTANCE_KINDS if use_discourse else DISTANCE_KINDS
    earlier = np.arange(kinds)[:, None] * BUCKETS + BUCKET_OF_DISTANCE
    later = earlier[:, :0:-1] + kinds * BUCKETS * use_discourse
    columns = np.concatenate([later, earlier], axis=1)
    return columns + size * (columns >= DISTANCE_KINDS * BUCKETS)


class PairFeatures(nn.Module):
    """Scores for a pair's distances and relations, each weighted by what kind of head is asking."""

    def __init__(self, width: int, config: Settings) -> None:
        super().__init__()
        self.size = size = config.match_size
        self.columns = _distance_columns(size, config.use_discourse)
        self.source = nn.Linear(width, max(int(self.columns.max()) + 1, DISTANCE_KINDS * BUCKETS + size))
        self.target = nn.Linear(width, size)
        self.relations = nn.Linear(relation_count(config), size)
        self.distance = nn.Embedding(BUCKETS, size)
        self.output = nn.Linear(size, 1)

    def _distance_scores(self, sources: Tensor, batch: LinkBatch) -> Tensor:
        # ONNX Runtime copies whole rows quickly, and single numbers slowly.
        scores, by_column = [], sources.transpose(1, 2)
        own, others = (batch.head_places + _FARTHEST).unbind(-1), batch.candidate_places.unbind(-1)
        for kind, columns in enumerate(torch.as_tensor(self.columns, device=sources.device)):
            gaps = (own[kind][:, :, None] - others[kind][:, None]).clamp(0, 2 * _FARTHEST)
            scores.append(by_column.index_select(1, columns).transpose(1, 2).gather(2, gaps))
        return reduce(torch.add, scores)

    def forward(self, sources: Tensor, targets: Tensor, batch: LinkBatch) -> Tensor:
        """Scores [blocks, heads, candidates], from the outputs of `source` and `target`."""
        scores = self._distance_scores(sources.float(), batch)
        block, head, candidate, bits = batch.matches.unbind(1)
        relations = bits[:, None].bitwise_and(2 ** torch.arange(self.relations.in_features, device=bits.device)) > 0
        gaps = _rows(batch.head_places, block, head)[:, 1] - _rows(batch.candidate_places, block, candidate)[:, 1]
        buckets = torch.as_tensor(BUCKET_OF_DISTANCE, device=sources.device)[gaps.abs().clamp(max=_FARTHEST)]
        hidden = self.relations(relations.to(sources.dtype)) + self.distance(buckets)
        own = sources.narrow(2, DISTANCE_KINDS * BUCKETS, self.size)
        hidden = hidden + _rows(own, block, head) + _rows(targets, block, candidate)
        matched = self.output(hidden.relu())[:, 0].to(scores.dtype)
        return scores.index_put((block, head, candidate), matched, accumulate=True)


def _rows(states: Tensor, block: Tensor, row: Tensor) -> Tensor:
    # Unlike plain indexing, this sums its gradient in a fixed order on a CPU, which exact resuming relies on.
    return states.flatten(0, 1).index_select(0, block * states.shape[1] + row)


def _may_point(batch: LinkBatch) -> Tensor:
    """A noun points back to nouns. What asks "who?" points back to any head, and ahead to nouns."""
    is_earlier = batch.candidate_places[:, None, :, 0] <= batch.head_places[:, :, None, 0]
    to_noun = batch.candidate_places[:, None, :, -1] == int(HeadKind.NOUN)
    asks = batch.head_places[:, :, None, -1] != int(HeadKind.NOUN)
    return (is_earlier & (to_noun | asks)) | (to_noun & asks)


class AntecedentPointer(nn.Module):
    """Points from each head to "no mention", to itself, or to an earlier head."""

    def __init__(self, width: int, config: Settings) -> None:
        super().__init__()
        self.size = config.link_pointer_size
        self.masks_later_heads, self.targets_heads_only = config.use_attention_masking, config.use_head_targets
        self.tells_kinds = config.use_discourse
        self.biaffine = DeepBiaffine(width, self.size)
        self.no_mention = nn.Linear(self.size, 1)
        self.pairs = PairFeatures(width, config) if config.use_pair_features else None

    def project(self, heads: Tensor, morphemes: Tensor, batch: ReadBatch) -> tuple[Tensor, Tensor]:
        """Each head as a source and as a target. Only targets outlive their block."""
        queries = self.biaffine.queries(heads)
        no_mention = self.no_mention(queries)
        if self.targets_heads_only:
            keys = self.biaffine.keys(heads)
        else:
            # Every morpheme is a target, and pointing to one that is no head finds no mention.
            all_keys = self.biaffine.keys(morphemes)
            keys = select(all_keys, batch.heads)
            is_head = torch.zeros_like(batch.morpheme_mask).scatter(1, batch.heads.cummax(1).values, True)
            others = (queries @ all_keys.transpose(1, 2)).masked_fill((is_head | ~batch.morpheme_mask)[:, None], MASKED)
            no_mention = torch.cat([no_mention, others], dim=-1).logsumexp(-1, keepdim=True)
        sources, targets = [no_mention, queries], [keys]
        if self.pairs is not None:
            sources.append(self.pairs.source(heads))
            targets.append(self.pairs.target(heads))
        return torch.cat(sources, dim=-1), torch.cat(targets, dim=-1)

    def forward(self, sources: Tensor, targets: Tensor, batch: LinkBatch) -> Tensor:
        """Log-probabilities [blocks, heads, 1 + candidates]."""
        scores = (sources[..., 1 : 1 + self.size] @ targets[..., : self.size].transpose(1, 2)).float()
        if self.pairs is not None:
            scores = scores + self.pairs(sources[..., 1 + self.size :], targets[..., self.size :], batch)
        allowed = batch.candidate_mask[:, None]
        if self.tells_kinds:
            allowed = allowed & _may_point(batch)
        elif self.masks_later_heads:
            allowed = allowed & (batch.candidate_places[:, None, :, 0] <= batch.head_places[:, :, None, 0])
        return torch.cat([sources[..., :1].float(), scores.masked_fill(~allowed, MASKED)], dim=-1).log_softmax(-1)
