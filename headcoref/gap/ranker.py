"""The paper's mention ranker: a feed-forward scorer of a pronoun and a name, against a "neither" that scores 0."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from headcoref_core.blocks.inputs import MASKED
from headcoref_core.errors import InputError

from ..baselines.antecedents import with_no_antecedent
from .answers import answer_for, by_name
from .passages import SETTINGS, Excerpt, Extent, Ranking, Row
from .ranker_features import MEASURES, VECTORS_A_MENTION, measures, word_weights
from .system import Base, Schedule, TrainedSystem
from .toolkit import Toolkit

_HIDDEN_SIZES, _DROPOUT = (1000, 500, 500), 0.6


@dataclass
class _Input:
    candidates: list[Extent]
    vectors: Tensor  # [words, width]
    weights: Tensor  # [1 + candidates, vectors, words], the pronoun first
    measures: Tensor  # [candidates, MEASURES]


# In each setting: the input, and which of "neither" and the candidates give the gold answer.
_Lesson = list[tuple[_Input, Tensor]]


class _MentionRanker(TrainedSystem):
    schedule = Schedule(epochs=10, batch_size=100, learning_rate=1e-3)

    def __init__(self, toolkit: Toolkit, width: int) -> None:
        super().__init__(toolkit)
        first, second, third = _HIDDEN_SIZES
        # The first layer is in parts, so that the pronoun's is worked out once for all its candidates.
        self.pronoun, self.candidate = (nn.Linear(VECTORS_A_MENTION * width, first) for _ in range(2))
        self.measures = nn.Linear(MEASURES, first)
        self.layers = nn.Sequential()
        for inputs, outputs in ((first, second), (second, third), (third, 1)):
            self.layers.extend([nn.ReLU(), nn.Dropout(_DROPOUT), nn.Linear(inputs, outputs)])

    def word_vectors(self, passages: Sequence[Excerpt], documents: Sequence[Any]) -> list[Tensor]:
        raise NotImplementedError

    def _inputs(self, passages: Sequence[Excerpt]) -> list[_Input]:
        finder = self.toolkit.finder
        documents, candidates = finder.parse(passages), finder.candidates(passages)
        return [
            _Input(
                names,
                functional.layer_norm(vectors, vectors.shape[1:]).half(),
                torch.from_numpy(word_weights(document, [passage.pronoun, *names])),
                torch.from_numpy(measures(passage, document, names)),
            )
            for passage, document, names, vectors in zip(
                passages, documents, candidates, self.word_vectors(passages, documents), strict=True
            )
        ]

    def forward(self, batch: Sequence[_Input]) -> Tensor:
        """[passages, 1 + candidates], log-probabilities"""
        mentions = [self.tensor((each.weights @ each.vectors.float()).flatten(1)) for each in batch]
        counts = [len(each.candidates) for each in batch]
        hidden = self.pronoun(torch.stack([own[0] for own in mentions])).repeat_interleave(self.tensor(counts), 0)
        hidden = hidden + self.candidate(torch.cat([own[1:] for own in mentions]))
        hidden = hidden + self.measures(self.tensor(torch.cat([each.measures for each in batch])))
        scores = self.layers(hidden)[:, 0].float().split(counts)
        return with_no_antecedent(pad_sequence(list(scores), batch_first=True, padding_value=MASKED))

    def lessons(self, rows: Sequence[Row]) -> Callable[[Random], Sequence[_Lesson]]:
        lessons: list[_Lesson] = [[] for _ in rows]
        for setting in SETTINGS:
            inputs = self._inputs([row.passage.as_in(setting) for row in rows])
            for lesson, row, each in zip(lessons, rows, inputs, strict=True):
                right = [answer_for(row.passage, name, setting) == row.gold for name in [None, *each.candidates]]
                right[0] |= not any(right)
                lesson.append((each, torch.tensor(right)))
        return lambda random: lessons

    def loss(self, examples: Sequence[_Lesson]) -> Tensor:
        inputs, right = zip(*(pair for lesson in examples for pair in lesson), strict=True)
        wrong = ~self.tensor(pad_sequence(list(right), batch_first=True))
        return -self(inputs).masked_fill(wrong, MASKED).logsumexp(-1).sum()

    def rank(self, passages: Sequence[Excerpt]) -> list[Ranking]:
        inputs, size, rankings = self._inputs(passages), self.schedule.batch_size, []
        for first in range(0, len(inputs), size):
            with torch.no_grad():
                chances = self(batch := inputs[first : first + size]).exp().tolist()
            rankings += [
                Ranking(each.candidates, own[1 : 1 + len(each.candidates)], own[0])
                for each, own in zip(batch, chances, strict=True)
            ]
        return list(map(by_name, passages, rankings))


class StaticRanker(_MentionRanker):
    def __init__(self, toolkit: Toolkit) -> None:
        if not (width := toolkit.finder.full_model().vocab.vectors_length):
            raise InputError(f"{toolkit.finder.model_name}: this spaCy model has no word vectors")
        super().__init__(toolkit, width)

    def base(self) -> Base:
        return Base.of(self.toolkit.finder.model_name, self.toolkit.finder.full_model().vocab.vectors.data)

    def word_vectors(self, passages: Sequence[Excerpt], documents: Sequence[Any]) -> list[Tensor]:
        return [torch.stack([torch.tensor(word.vector) for word in document]) for document in documents]


class BertRanker(_MentionRanker):
    def __init__(self, toolkit: Toolkit) -> None:
        toolkit.finder.full_model()
        super().__init__(toolkit, toolkit.encoder_config.hidden_size)

    def word_vectors(self, passages: Sequence[Excerpt], documents: Sequence[Any]) -> list[Tensor]:
        return [
            encoding.mean_states([Extent(word.idx, word.idx + len(word)) for word in document])
            for encoding, document in zip(self.toolkit.encode(passages), documents, strict=True)
        ]
