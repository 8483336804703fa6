"""Documents as the arrays that a training step needs."""

import multiprocessing
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from headcoref_core.blocks.inputs import BlockInput, block_input
from headcoref_core.blocks.layout import lay_out
from headcoref_core.blocks.subwords import SubwordCutter
from headcoref_core.blocks.targets import UNKNOWN, Gold, find_gold
from headcoref_core.corpora import Document
from headcoref_core.text.analysis import analyse

from ..hub.configuration_headcoref import HeadCorefConfig

_DOCUMENTS_A_TASK = 16


@dataclass(frozen=True)
class Example:
    """A document. It has no blocks if it has no noun, and no `gold` if it is unlabelled."""

    blocks: list[BlockInput]
    gold: Gold | None
    teacher: Path | None = None

    def partly_labelled(self) -> "Example":
        """What its labels leave out is then unknown, and not "no mention"."""
        if (gold := self.gold) is None:
            return self
        clusters = np.where(gold.clusters < 0, UNKNOWN, gold.clusters)
        return replace(self, gold=replace(gold, clusters=clusters, is_partial=True))


class ExampleMaker:
    def __init__(self, config: HeadCorefConfig, tokenizer: Any) -> None:
        self.config, self.cutter = config, SubwordCutter(tokenizer, config)

    def __call__(self, documents: Sequence[Document], scheme: int) -> list[Example]:
        examples = []
        for document, analysis in zip(documents, analyse(documents, config=self.config), strict=True):
            layout = lay_out(analysis, self.config)
            blocks = [block_input(layout, block, self.cutter, self.config, scheme) for block in layout.blocks]
            examples.append(Example(blocks, None if document.clusters is None else find_gold(layout, document)))
        return examples


_workers_maker: list[ExampleMaker] = []


def _make_in_worker(documents: Sequence[Document], scheme: int) -> list[Example]:
    return _workers_maker[-1](documents, scheme)


def make_examples(
    maker: ExampleMaker, corpora: Sequence[tuple[list[Document], int]], workers: int
) -> list[list[Example]]:
    """One example for each document of each (documents, scheme)."""
    tasks = [
        (documents[at : at + _DOCUMENTS_A_TASK], scheme)
        for documents, scheme in corpora
        for at in range(0, len(documents), _DOCUMENTS_A_TASK)
    ]
    if workers > 1 and "fork" in multiprocessing.get_all_start_methods():
        with multiprocessing.get_context("fork").Pool(workers, _workers_maker.append, (maker,)) as pool:
            done = pool.starmap(_make_in_worker, tasks, chunksize=1)
    else:
        done = [maker(*task) for task in tasks]
    examples = (example for part in done for example in part)
    return [[next(examples) for _ in documents] for documents, _ in corpora]
