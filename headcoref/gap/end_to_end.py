"""The span ranker of `headcoref.baselines` on frozen BERT. It finds its own names and links every span that it keeps.

GAP says only whether the pronoun is in A's cluster and in B's. So the loss is the probability of that, summed over all
the ways to link the other spans.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from headcoref_core.blocks.inputs import MASKED

from ..baselines.antecedents import AntecedentRanker
from ..baselines.inputs import SpanDocument
from ..baselines.spans import SpanScorer, best_spans
from ..hub.span_ranker_config import SpanRankerConfig
from .answers import by_name, given_name_of
from .passages import PRONOUNS, Answer, Excerpt, Extent, Ranking, Row
from .system import Schedule, TrainedSystem
from .toolkit import Encoding, Toolkit

_WIDTH, _MOST_WORDS, _SPANS_A_WORD, _DROPOUT = 256, 10, 0.15, 0.3
_PRIOR_LOG_ODDS = -4.0
# Most names carry no label, so a span that is not known to be a mention counts only a little against being one.
_UNLABELLED_WEIGHT = 0.1
_OTHER_NAME_WEIGHT = 0.3
# The least probability of an answer, chosen on GAP's validation file.
_LEAST_CHANCE = 0.3


@dataclass
class _Input:
    passage: Excerpt
    words: list[Extent]
    states: Tensor  # [words, width]

    @classmethod
    def of(cls, passage: Excerpt, encoding: Encoding) -> "_Input":
        words = encoding.tokens.word_spans()
        return cls(passage, words, encoding.mean_states(words).half())

    def __len__(self) -> int:
        return len(self.words)

    def place(self, span: Extent) -> tuple[int, int] | None:
        """A span's first and last word. One that is too wide keeps its beginning."""
        inside = [index for index, word in enumerate(self.words) if word.overlaps(span)]
        return (inside[0], inside[:_MOST_WORDS][-1]) if inside else None

    def span(self, place: tuple[int, int]) -> Extent:
        return Extent(self.words[place[0]].start, self.words[place[1]].end)

    def sentences(self) -> np.ndarray:
        words = [self.passage[word] for word in self.words]
        # A stop after a short capitalised word is taken for an initial or a title.
        ends = [
            word in ("?", "!") or (word == "." and not (len(before) < 4 and before.istitle()))
            for before, word in zip(["", *words], words, strict=False)
        ]
        return np.cumsum([0, *ends[:-1]])


@dataclass
class _Lesson(_Input):
    gold: Answer


class _Output(NamedTuple):
    mention_scores: Tensor  # [starts, widths]
    places: list[tuple[int, int]]
    with_pronoun: Tensor  # [places], the probability of being in the pronoun's cluster


def _is_name(passage: Excerpt, span: Extent) -> bool:
    text = passage[span]
    return text != text.lower() and text.lower() not in PRONOUNS and not span.overlaps(passage.pronoun)


def same_cluster(links: Tensor) -> Tensor:
    """From the probability that each span links to each earlier one, to that of sharing a cluster. [spans, spans]

    Each span chooses alone, so it is with an earlier span exactly when the antecedent that it chooses is.
    """
    same = links.new_ones(1, 1)
    for span in range(1, len(links)):
        row = (links[span, :span, None] * same).sum(0)
        same = torch.cat([torch.cat([same, row[:, None]], 1), functional.pad(row, (0, 1), value=1)[None]])
    return same


class EndToEnd(TrainedSystem):
    schedule = Schedule(epochs=5, batch_size=16, learning_rate=1e-3, weight_decay=0.01)

    def __init__(self, toolkit: Toolkit) -> None:
        super().__init__(toolkit)
        config = SpanRankerConfig(max_mention_length=_MOST_WORDS, use_pair_features=False, dropout=_DROPOUT)
        self.narrow = nn.Sequential(nn.Dropout(_DROPOUT), nn.Linear(toolkit.encoder_config.hidden_size, _WIDTH))
        self.spans = SpanScorer(_WIDTH, config)
        self.antecedents = AntecedentRanker(self.spans.size, config)

    def forward(self, given: _Input) -> _Output:
        """The pronoun and any given names are kept, whatever their scores."""
        states = self.narrow(self.tensor(given.states).float())
        scores = self.spans.scores(states, torch.zeros_like(states[:, 0])) + _PRIOR_LOG_ODDS
        passage = given.passage
        known = [place for span in (passage.pronoun, *passage.names) if (place := given.place(span))]
        best = zip(
            *(edges.tolist() for edges in best_spans(scores, math.ceil(_SPANS_A_WORD * len(given)))), strict=True
        )
        apart = [place for place in best if not any(place[0] <= end and start <= place[1] for start, end in known)]
        places = sorted({*known, *apart})
        starts, ends = self.tensor(places).unbind(1)
        nothing = starts.new_zeros(1)
        document = SpanDocument(self.tensor(given.sentences()), nothing, nothing, nothing, nothing)
        spans = self.spans.represent(states, starts, ends)
        earlier, links = self.antecedents(spans, scores[starts, ends - starts], ends, document)
        chances = links.new_zeros(len(places), len(places)).scatter_add(1, earlier, links[:, 1:].exp())
        return _Output(scores, places, same_cluster(chances)[places.index(known[0])])

    def _inputs(self, passages: Sequence[Excerpt]) -> list[_Input]:
        return list(map(_Input.of, passages, self.toolkit.encode(passages)))

    def lessons(self, rows: Sequence[Row]) -> Callable[[Random], Sequence[_Lesson]]:
        inputs = self._inputs([row.passage for row in rows])
        lessons = [_Lesson(**vars(each), gold=row.labels) for each, row in zip(inputs, rows, strict=True)]
        return lambda random: lessons

    def _mention_loss(self, lesson: _Lesson, scores: Tensor) -> Tensor:
        passage, targets, weights = lesson.passage, np.zeros(scores.shape), np.full(scores.shape, _UNLABELLED_WEIGHT)
        starts = np.arange(len(lesson))[:, None]
        known = [place for span in passage.names if (place := lesson.place(span))]
        known += [(at, at) for at, word in enumerate(lesson.words) if passage[word].lower() in PRONOUNS]
        for start, end in known:
            weights[(starts <= end) & (starts + np.arange(_MOST_WORDS) >= start)] = 1
            targets[start, end - start] = 1
        losses = functional.binary_cross_entropy_with_logits(scores, self.tensor(targets).float(), reduction="none")
        return (losses * self.tensor(weights).float())[scores > MASKED].sum()

    def _passage_loss(self, lesson: _Lesson) -> Tensor:
        output, passage, gold = self(lesson), lesson.passage, lesson.gold
        loss = self._mention_loss(lesson, output.mention_scores) / 2
        for name, right in zip(passage.names, gold, strict=True):
            if place := lesson.place(name):
                chance = output.with_pronoun[output.places.index(place)]
                loss = loss - ((chance if right else 1 - chance).clamp(min=0) + 1e-6).log()
        if any(gold):
            # A name that shares no words with A or B is most likely somebody else.
            others = [
                index
                for index, place in enumerate(output.places)
                if _is_name(passage, span := lesson.span(place)) and given_name_of(passage, span) is None
            ]
            loss = loss - _OTHER_NAME_WEIGHT * (1 - output.with_pronoun[others]).clamp(min=1e-6).log().sum()
        return loss

    def loss(self, examples: Sequence[_Lesson]) -> Tensor:
        return torch.stack([self._passage_loss(example) for example in examples]).sum()

    def _rank(self, given: _Input) -> Ranking:
        output, passage = self(given), given.passage
        chances = dict(zip(output.places, output.with_pronoun.tolist(), strict=True))
        if passage.names:
            return Ranking(
                list(passage.names),
                [chances[place] if (place := given.place(name)) else 0.0 for name in passage.names],
                _LEAST_CHANCE,
            )
        names = {span: chance for place, chance in chances.items() if _is_name(passage, span := given.span(place))}
        return by_name(passage, Ranking(list(names), list(names.values()), _LEAST_CHANCE), shares=False)

    def rank(self, passages: Sequence[Excerpt]) -> list[Ranking]:
        inputs = self._inputs(passages)
        with torch.no_grad():
            return list(map(self._rank, inputs))
