"""The encoder fine-tuned to point from the pronoun to the subwords of its antecedent."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from headcoref_core.blocks.inputs import MASKED

from ..network.batching import pad
from ..network.torch_backend import weights_fingerprint
from .answers import WORD, by_name
from .passages import Excerpt, Extent, Ranking, Row
from .renaming import Renamer, with_other_gender
from .system import SIGNED_BUCKETS, Schedule, TrainedSystem, signed_buckets
from .tokens import Tokens, encoder_inputs
from .toolkit import Toolkit

# Shares of the encoder's layers. The top one is given over to predicting words.
_FROZEN_SHARE, _KEPT_SHARE = 4 / 12, 11 / 12
_ENCODER_LEARNING_RATE = 6e-5
# Shares of the training rows. Those whose names are not marked teach the found setting.
_RENAMED_SHARE, _MARKED_SHARE = 0.5, 0.5
_POINTER_SIZE = 256
_PLAIN, _PRONOUN, _GIVEN_NAME = range(3)


@dataclass
class _Input:
    tokens: Tokens
    roles: np.ndarray  # [subwords]

    def __len__(self) -> int:
        return len(self.tokens)


@dataclass
class _Lesson(_Input):
    right: np.ndarray  # [subwords]


def _subwords_of_names(passage: Excerpt, tokens: Tokens) -> np.ndarray:
    """[names, subwords]: each given name, and wherever else a word stands that only this name has."""
    words = [Extent(*word.span()) for word in WORD.finditer(passage.text) if word[0][0].isupper() and len(word[0]) > 1]
    own = [set(WORD.findall(passage[name])) for name in passage.names]
    elsewhere = [
        tokens.inside([word for word in words if [passage[word] in each for each in own] == only]).any(0)
        for only in np.eye(len(own), dtype=bool).tolist()
    ]
    return tokens.inside(passage.names) | np.array(elsewhere)


class FineTuned(TrainedSystem):
    """The lower layers stay frozen. Above them, the pronoun and any given names are marked by a learnt vector."""

    schedule = Schedule(epochs=3, batch_size=16, learning_rate=1e-3, weight_decay=0.01)

    def __init__(self, toolkit: Toolkit) -> None:
        super().__init__(toolkit)
        config = toolkit.encoder_config
        depth, width = round(config.num_hidden_layers * _KEPT_SHARE), config.hidden_size
        self.encoder = toolkit.load_encoder(depth)
        layers, frozen = self.encoder.encoder.layer, round(config.num_hidden_layers * _FROZEN_SHARE)
        self.encoder.requires_grad_(False)
        layers[frozen:].requires_grad_(True)
        self.first_tuned = frozen
        self.roles = nn.Parameter(torch.zeros(3, width))
        self.dropout = nn.Dropout(0.1)
        self.own, self.pronoun, self.product = (nn.Linear(width, _POINTER_SIZE) for _ in range(3))
        self.distance = nn.Parameter(torch.zeros(SIGNED_BUCKETS, _POINTER_SIZE))
        self.output = nn.Linear(_POINTER_SIZE, 1)
        self.heads = nn.Parameter(torch.zeros(2 * depth * config.num_attention_heads))

    def parameter_groups(self) -> Iterable[dict[str, Any]]:
        tuned = [weight for weight in self.encoder.parameters() if weight.requires_grad]
        own = [weight for name, weight in self.named_parameters() if not name.startswith("encoder.")]
        return [{"params": tuned, "lr": _ENCODER_LEARNING_RATE}, {"params": own}]

    def _input(self, passage: Excerpt) -> _Input:
        tokens = self.toolkit.tokens(passage)
        roles = np.where(tokens.inside(passage.names).any(0), _GIVEN_NAME, _PLAIN)
        roles[tokens.pronoun] = _PRONOUN
        return _Input(tokens, roles)

    def forward(self, batch: Sequence[_Input]) -> Tensor:
        """[passages, subwords], log-probabilities"""
        device = self.toolkit.device
        inputs = encoder_inputs([each.tokens for each in batch], device)
        # Plain indexing would sum the gradient in the order that threads happen to run, and no run could be repeated.
        marks = nn.functional.embedding(pad([each.roles for each in batch], device), self.roles)
        layer = self.encoder.encoder.layer[self.first_tuned]
        with layer.register_forward_pre_hook(lambda _, given: (given[0] + marks, *given[1:])):
            output = self.encoder(**inputs, output_attentions=True)
        rows, pronouns = np.arange(len(batch)), np.array([each.tokens.pronoun for each in batch])
        states = self.dropout(output.last_hidden_state)
        pronoun = states[rows, pronouns][:, None]
        distances = self.tensor(signed_buckets(np.arange(states.shape[1]) - pronouns[:, None]))
        hidden = self.own(states) + self.pronoun(pronoun) + self.product(states * pronoun)
        hidden = hidden + nn.functional.embedding(distances, self.distance)
        # Some heads already follow coreference, and scoring their attention directly trains them from the first step.
        both_ways = [way for maps in output.attentions for way in (maps[rows, :, pronouns], maps[rows, :, :, pronouns])]
        attention = ((torch.cat(both_ways, 1).float() + 1e-4).log() * self.heads[:, None]).sum(1)
        scores = self.output(nn.functional.gelu(hidden))[..., 0].float() + attention
        return scores.masked_fill(inputs["attention_mask"] == 0, MASKED).log_softmax(-1)

    def lessons(self, rows: Sequence[Row]) -> Callable[[Random], Sequence[_Lesson]]:
        rename = Renamer(rows)

        def lesson(row: Row, random: Random) -> _Lesson:
            if random.random() < _RENAMED_SHARE:
                # Where neither name is right, the antecedent would keep a name of the old gender.
                row = rename(with_other_gender(row) if row.antecedent else row, random)
            given = self._input(row.passage.as_in("given" if random.random() < _MARKED_SHARE else "found"))
            names = _subwords_of_names(row.passage, given.tokens)
            # Where neither is right, the antecedent is some other word or is not in the text.
            right = names[list(row.labels)].any(0) if row.antecedent else ~names.any(0)
            return _Lesson(given.tokens, given.roles, np.asarray(right))

        return lambda random: [lesson(row, random) for row in rows]

    def loss(self, examples: Sequence[_Lesson]) -> Tensor:
        right = pad([example.right for example in examples], self.toolkit.device).bool()
        return -self(examples).masked_fill(~right, MASKED).logsumexp(-1)[right.any(-1)].sum()

    def _chances(self, batch: Sequence[_Input]) -> list[dict[str, Tensor]]:
        return [{"chances": row[: len(each)].exp()} for row, each in zip(self(batch), batch, strict=True)]

    def rank(self, passages: Sequence[Excerpt]) -> list[Ranking]:
        inputs = [self._input(passage) for passage in passages]
        # What half-trained weights give is not worth keeping.
        fingerprint = None if self.roles.requires_grad else lambda: weights_fingerprint(self)
        results = self.toolkit.run(self._chances, inputs, lambda each: (each.tokens.ids, each.roles), fingerprint)
        rankings = []
        for passage, each, candidates, result in zip(
            passages, inputs, self.toolkit.finder.candidates(passages), results, strict=True
        ):
            inside = _subwords_of_names(passage, each.tokens) if passage.names else each.tokens.inside(candidates)
            chances = result["chances"].numpy()
            ranking = Ranking(candidates, (inside @ chances).tolist(), float(chances[~inside.any(0)].sum()))
            rankings.append(by_name(passage, ranking))
        return rankings
