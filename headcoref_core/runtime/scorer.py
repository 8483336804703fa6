"""Run a back end over documents, a bounded number of blocks at a time."""

import time
import zlib
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from itertools import islice, tee
from threading import Lock
from typing import Any

import numpy as np

from ..blocks.inputs import BlockInput, BlockScores, Reading, block_input
from ..blocks.layout import Block, Layout
from ..blocks.subwords import SubwordCutter
from ..clusters.decoding import Pointers, gather_pointers
from ..settings import Settings


def checksum(parts: Iterable[bytes]) -> str:
    return f"{reduce(lambda so_far, part: zlib.crc32(part, so_far), parts, 0):08x}"


class Stopwatch:
    """Seconds spent in each stage, summed over threads. The benchmarks read it."""

    def __init__(self) -> None:
        self.seconds: Counter[str] = Counter()
        self._lock = Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy starts at zero, so a pipeline can go to another process, and hashes the same however it was used."""
        return Stopwatch, ()

    @contextmanager
    def __call__(self, stage: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        with self._lock:
            self.seconds[stage] += time.perf_counter() - started  # type: ignore[assignment]


class Scorer(ABC):
    """Gives the scores of every block of every layout, in order. It takes each layout only when it nears it."""

    config: Settings

    @abstractmethod
    def score(self, layouts: Iterable[Layout], scheme: str | None) -> Iterator[BlockScores]: ...

    def point(self, layouts: Iterable[Layout], scheme: str | None) -> Iterator[Pointers]:
        layouts, to_score = tee(layouts)
        scores = self.score(to_score, scheme)
        return (gather_pointers(layout, islice(scores, len(layout.blocks)), self.config) for layout in layouts)

    @abstractmethod
    def fingerprint(self) -> str:
        """Changes with the weights and with how they are run."""


class KeptTargets:
    """The targets of a document's heads, each held only until the last block that lists it as a candidate."""

    def __init__(self, layout: Layout) -> None:
        self.rows: dict[int, np.ndarray] = {}
        self._needed_until = np.zeros(len(layout.heads), np.int32)
        for block in layout.blocks:
            self._needed_until[block.candidates] = block.heads.stop

    def of_candidates(self, block: Block, own: np.ndarray) -> np.ndarray:
        """[candidates, width], given the block's own. Blocks must ask in order."""
        earlier = block.candidates[: -len(own)]
        rows = np.array([self.rows[head] for head in earlier.tolist()], own.dtype).reshape(-1, own.shape[1])
        for head in earlier[self._needed_until[earlier] == block.heads.stop].tolist():
            del self.rows[head]
        for at in np.flatnonzero(self._needed_until[block.heads] > block.heads.stop).tolist():
            self.rows[block.heads.start + at] = own[at].copy()  # A view would keep its whole block alive.
        return np.concatenate([rows, own])


def _blocks_of(layouts: Iterable[Layout]) -> Iterator[tuple[Layout, Block, KeptTargets]]:
    for layout in layouts:
        kept = KeptTargets(layout)
        yield from ((layout, block, kept) for block in layout.blocks)


class Backend(Scorer):
    """A scorer that runs one network."""

    def __init__(self, config: Settings, tokenizer: Any) -> None:
        self.config = config
        self.cutter = SubwordCutter(tokenizer, config)
        self.stopwatch = Stopwatch()

    @abstractmethod
    def read(self, blocks: Iterator[BlockInput]) -> Iterator[list[tuple[BlockInput, Reading]]]:
        """Run the network up to the antecedent pointer, in order, in batches of the back end's choosing."""

    @abstractmethod
    def link(self, batch: Sequence[tuple[BlockInput, np.ndarray, np.ndarray]]) -> list[np.ndarray]:
        """Run the antecedent pointer on each block's sources and its candidates' targets."""

    def prepare(self, layout: Layout, block: Block, scheme: int) -> BlockInput:
        with self.stopwatch("subwords and pairs"):
            return block_input(layout, block, self.cutter, self.config, scheme)

    def score(self, layouts: Iterable[Layout], scheme: str | None) -> Iterator[BlockScores]:
        to_read, to_link = tee(_blocks_of(layouts))
        index = self.config.scheme_index(scheme)
        for batch in self.read(self.prepare(layout, block, index) for layout, block, _ in to_read):
            jobs = [
                (inputs, reading.sources, kept.of_candidates(block, reading.targets))
                for (inputs, reading), (_, block, kept) in zip(batch, to_link, strict=False)
            ]
            for (_, reading), links in zip(batch, self.link(jobs), strict=True):
                yield BlockScores(reading.starts, links, reading.ends, reading.traits, reading.targets)
