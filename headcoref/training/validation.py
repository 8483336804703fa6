"""Score the dev sets during training, and choose each scheme's threshold."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import gather_object

from headcoref_core.blocks.layout import Layout
from headcoref_core.calibration import Calibration
from headcoref_core.clusters.decoding import Pointers, find_clusters, source_spans
from headcoref_core.clusters.options import Options
from headcoref_core.clusters.results import find_result
from headcoref_core.corpora import Document
from headcoref_core.runtime.resolver import Resolver
from headcoref_core.scoring.breakdown import kinds_in
from headcoref_core.scoring.lists import as_spans
from headcoref_core.scoring.matching import count_response
from headcoref_core.scoring.meant import Judge, Tally, summarise_meant
from headcoref_core.scoring.metrics import COUNTS_SHAPE, conll_f1

from ..hub.backends import choose_backend
from .calibration import fit_calibration, judged_links
from .recipe import Corpus

# The middle comes first, so that it wins a tie.
THRESHOLDS = (0.4, 0.3, 0.5, 0.2, 0.6)
_NOISE = 0.5


@dataclass(frozen=True)
class DevScores:
    by_corpus: dict[str, float]
    thresholds: dict[str, float]
    # The measures of who is meant, over all the corpora, for a model that decides by entity.
    measures: dict[str, float]

    def entry(self) -> dict[str, Any]:
        """For the run's history. The epoch is chosen by `mean`: half CoNLL F1, and half the other measures."""
        mean = fmean(fmean(scores.values()) for scores in (self.by_corpus, self.measures) if scores)
        return {"mean": mean, "dev": self.by_corpus, "thresholds": self.thresholds, "measures": self.measures}


class Validator:
    """Each process scores its own share of the documents."""

    def __init__(
        self, corpora: list[tuple[Corpus, list[Document]]], model: Any, tokenizer: Any, accelerator: Accelerator
    ) -> None:
        self.model, self.accelerator = model, accelerator
        self.resolver = Resolver(choose_backend(model, tokenizer, "torch", None), threads=1)
        self.corpora = [corpus for corpus, _ in corpora]
        self.documents = [documents[accelerator.process_index :: accelerator.num_processes] for _, documents in corpora]
        self.layouts = [self.resolver.lay_out(documents) for documents in self.documents]

    def _pointed(self, index: int) -> Iterator[tuple[Document, Layout, Pointers]]:
        pointers = self.resolver.point(self.layouts[index], self.corpora[index].scheme)
        return zip(self.documents[index], self.layouts[index], pointers, strict=True)

    def calibrations(self) -> dict[str, Calibration | None]:
        """For each scheme that has a dev corpus. All processes must call this together."""
        self.model.eval()
        if self.model.config.use_discourse:
            return {}  # The choice among entities is fitted to how often it is right.
        links: dict[str, list[tuple[float, bool, bool]]] = {}
        for index, corpus in enumerate(self.corpora):
            links.setdefault(corpus.scheme, []).extend(gather_object(judged_links(self._pointed(index))))
        return {scheme: fit_calibration(judged) for scheme, judged in links.items()}

    def _judge(self, index: int, tallies: list[Tally]) -> np.ndarray:
        """The counts for each threshold. The other measures are added to `tallies`."""
        counts = np.zeros((len(THRESHOLDS), *COUNTS_SHAPE))
        config, scheme = copy.copy(self.model.config), self.corpora[index].scheme
        options = Options(scheme, dropped=config.use_dropped, speakers=config.use_speakers)
        for document, layout, pointers in self._pointed(index):
            kind_of = kinds_in(layout.analysis)
            for row, threshold in enumerate(THRESHOLDS):
                if config.use_discourse:
                    config.thresholds = {scheme: threshold}
                    result = find_result(layout, pointers, config, options)
                    tallies[row].update(Judge(document, result, kind_of).tally())
                    spans = as_spans(result)
                else:
                    spans = source_spans(layout, find_clusters(layout, pointers, threshold, singletons=False))
                counts[row] += count_response(document, spans)
        return counts

    def _best_threshold(self, scores: np.ndarray) -> int:
        """In deciding by entity a doubtful link misleads later choices, so a gain within noise counts as a tie."""
        return int((scores >= scores.max() - _NOISE * self.model.config.use_discourse).argmax())

    def __call__(self) -> DevScores:
        self.model.eval()
        tallies = {corpus.scheme: [Tally() for _ in THRESHOLDS] for corpus in self.corpora}
        judged = [self._judge(index, tallies[corpus.scheme]) for index, corpus in enumerate(self.corpora)]
        self.model.train()
        counts = torch.tensor(np.array(judged), dtype=torch.float32, device=self.accelerator.device)
        scores = conll_f1(self.accelerator.reduce(counts, "sum").cpu().numpy())
        schemes = np.array([corpus.scheme for corpus in self.corpora])
        best = {
            corpus.scheme: self._best_threshold(scores[schemes == corpus.scheme].mean(0)) for corpus in self.corpora
        }
        tally = sum(gather_object([tallies[scheme][column] for scheme, column in best.items()]), Tally())
        return DevScores(
            {corpus.path: float(row[best[corpus.scheme]]) for corpus, row in zip(self.corpora, scores, strict=True)},
            {scheme: THRESHOLDS[column] for scheme, column in best.items()},
            {name: measure["score"] for name, measure in summarise_meant(tally).items()},
        )
