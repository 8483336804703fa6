"""Fit the choice among entities, on documents that the network has not seen.

On its own training documents the pointer is too often right for anything to be learned about its errors.
"""

import copy
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn

from headcoref_core.blocks.inputs import MASKED
from headcoref_core.blocks.layout import Layout
from headcoref_core.blocks.targets import NO_MENTION, UNKNOWN, find_gold
from headcoref_core.clusters.chooser import NOBODY, SOMEONE_NEW, Choose, Chooser
from headcoref_core.clusters.decoding import Pointers
from headcoref_core.clusters.entities import STAGES, cluster_nouns, stored_choosers
from headcoref_core.clusters.nouns import NounClusters
from headcoref_core.clusters.options import Options
from headcoref_core.clusters.referents import Referents
from headcoref_core.corpora import Document
from headcoref_core.runtime.resolver import Resolver
from headcoref_core.settings import Settings

from ..hub.backends import choose_backend

_UNITS, _EPOCHS, _BATCH, _RATE, _DECAY, _DROPOUT = 48, 8, 128, 4e-3, 0.1, 0.3
# Each round learns from the states that the last one's choices led to.
_ROUNDS = 2
# One early choice can name a long chain, so a single fit swings with its seed.
_MEMBERS = 3
_FEWEST_CHOICES = 300


class Pointed(NamedTuple):
    """A labelled document, as the network scored it."""

    layout: Layout
    pointers: Pointers
    gold: np.ndarray  # [heads], as `Gold.clusters`
    scheme: str


def point_at(corpora: Sequence[tuple[str, list[Document]]], model: Any, tokenizer: Any) -> Iterator[Pointed]:
    """For each (scheme, documents)."""
    resolver = Resolver(choose_backend(model.eval(), tokenizer, "torch", None), threads=1)
    for scheme, documents in corpora:
        layouts = resolver.lay_out(documents)
        for document, layout, pointers in zip(documents, layouts, resolver.point(layouts, scheme), strict=True):
            yield Pointed(layout, pointers, find_gold(layout, document).clusters, scheme)


class Choice(NamedTuple):
    features: np.ndarray  # [options, features]
    right: np.ndarray  # [options]


class Recorder:
    """Chooses as `choose` does, and keeps what it was asked."""

    def __init__(self, choose: Choose) -> None:
        self.choose, self.asked = choose, list[tuple[int, Sequence[int], np.ndarray]]()

    def __call__(self, head: int, options: Sequence[int], features: np.ndarray) -> np.ndarray:
        self.asked.append((head, options, features))
        return self.choose(head, options, features)


def _stands_for(nouns: NounClusters, gold: np.ndarray, entity: int, before: int) -> int:
    heads = [head for head in nouns.entities[entity].scores if head < before] if entity in nouns.entities else [entity]
    votes = Counter(int(gold[head]) for head in heads if gold[head] >= 0)
    return max(votes, key=votes.__getitem__, default=NO_MENTION)


def _judged(recorder: Recorder, nouns: NounClusters, gold: np.ndarray, are_nouns: bool) -> list[Choice]:
    choices = []
    for head, options, features in recorder.asked:
        if gold[head] == UNKNOWN:
            continue
        before = head if are_nouns else len(gold)
        right = {o for o in options if o >= 0 and gold[head] >= 0 and _stands_for(nouns, gold, o, before) == gold[head]}
        # An entity that has a noun can be named, and one of pronouns alone cannot.
        right = {entity for entity in right if not nouns.talk.kinds[entity]} or right
        right = right or {SOMEONE_NEW if gold[head] >= 0 and SOMEONE_NEW in options else NOBODY}
        choices.append(Choice(features, np.array([option in right for option in options])))
    return choices


def _choices(document: Pointed, config: Settings, stage: str) -> list[Choice]:
    recorders = {name: Recorder(choose) for name, choose in stored_choosers(config).items()}
    nouns = cluster_nouns(document.layout, document.pointers, config, Options(document.scheme), recorders["noun"])
    if stage == "question":
        list(Referents(nouns).resolve(recorders[stage]))
    return _judged(recorders[stage], nouns, document.gold, stage == "noun")


def _fit(choices: list[Choice], seed: int) -> Chooser:
    features = [torch.from_numpy(choice.features) for choice in choices]
    padded = nn.utils.rnn.pad_sequence(features, batch_first=True)
    right = nn.utils.rnn.pad_sequence([torch.from_numpy(choice.right) for choice in choices], batch_first=True)
    is_option = torch.arange(padded.shape[1]) < torch.tensor(list(map(len, features)))[:, None]
    mean, spread = padded[is_option].mean(0), padded[is_option].std(0).clamp(min=0.3)
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.manual_seed(seed)
        hidden, output = nn.Linear(padded.shape[2], _UNITS), nn.Linear(_UNITS, 1, bias=False)
        network = nn.Sequential(hidden, nn.ReLU(), nn.Dropout(_DROPOUT), output)
        optimizer = torch.optim.AdamW(network.parameters(), _RATE, weight_decay=_DECAY)
        batches = [batch for _ in range(_EPOCHS) for batch in torch.randperm(len(choices)).split(_BATCH)]
        schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, len(batches))
        for batch in batches:
            scores = padded[batch, :, 0] + network((padded[batch] - mean) / spread)[..., 0]
            scores = scores.masked_fill(~is_option[batch], MASKED).log_softmax(1)
            optimizer.zero_grad()
            (-scores.masked_fill(~right[batch], MASKED).logsumexp(1).mean()).backward()
            optimizer.step()
            schedule.step()
    weights = hidden.weight.detach() / spread
    return Chooser(
        weights.T.numpy(), (hidden.bias.detach() - weights @ mean).numpy(), output.weight.detach()[0].numpy()
    )


def _fit_member(documents: Sequence[Pointed], config: Settings, seed: int) -> dict[str, str]:
    """A stage with too little to learn from is left to the pointer."""
    stored: dict[str, str] = {}
    config = copy.copy(config)
    config.choosers = [stored]
    for stage, names in STAGES.items():
        for _ in range(_ROUNDS):
            choices = [choice for document in documents for choice in _choices(document, config, stage)]
            if len(choices) >= _FEWEST_CHOICES:
                stored |= _fit(choices, seed).stored(stage, names)
    return stored


def fit_choosers(documents: Sequence[Pointed], config: Settings, seed: int) -> list[dict[str, str]]:
    """The value for `Settings.choosers`."""
    return [_fit_member(documents, config, seed + member) for member in range(_MEMBERS)]
