"""Score the dev sets during training, and choose each scheme's threshold."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import gather_object

from headcoref_core.blocks.layout import Layout
from headcoref_core.calibration import Calibration
from headcoref_core.clusters.decoding import Pointers, find_clusters, source_spans
from headcoref_core.corpora import Document
from headcoref_core.runtime.resolver import Resolver
from headcoref_core.scoring.matching import count_response
from headcoref_core.scoring.metrics import COUNTS_SHAPE, conll_f1

from ..hub.backends import choose_backend
from .calibration import fit_calibration, judged_links
from .recipe import Corpus

# The middle comes first, so that it wins a tie.
THRESHOLDS = (0.4, 0.3, 0.5, 0.2, 0.6)


@dataclass(frozen=True)
class DevScores:
    by_corpus: dict[str, float]
    thresholds: dict[str, float]

    @property
    def mean(self) -> float:
        return float(np.mean(list(self.by_corpus.values())))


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
        links: dict[str, list[tuple[float, bool, bool]]] = {}
        for index, corpus in enumerate(self.corpora):
            links.setdefault(corpus.scheme, []).extend(gather_object(judged_links(self._pointed(index))))
        return {scheme: fit_calibration(judged) for scheme, judged in links.items()}

    def _counts(self, index: int) -> np.ndarray:
        counts = np.zeros((len(THRESHOLDS), *COUNTS_SHAPE))
        for document, layout, pointers in self._pointed(index):
            for row, threshold in enumerate(THRESHOLDS):
                spans = source_spans(layout, find_clusters(layout, pointers, threshold, singletons=False))
                counts[row] += count_response(document, spans)
        return counts

    def __call__(self) -> DevScores:
        self.model.eval()
        counts = torch.tensor(
            np.array([self._counts(index) for index in range(len(self.corpora))]), dtype=torch.float32
        )
        self.model.train()
        scores = conll_f1(self.accelerator.reduce(counts.to(self.accelerator.device), "sum").cpu().numpy())
        schemes = np.array([corpus.scheme for corpus in self.corpora])
        best = {corpus.scheme: int(scores[schemes == corpus.scheme].sum(0).argmax()) for corpus in self.corpora}
        return DevScores(
            {corpus.path: float(row[best[corpus.scheme]]) for corpus, row in zip(self.corpora, scores, strict=True)},
            {scheme: THRESHOLDS[column] for scheme, column in best.items()},
        )
