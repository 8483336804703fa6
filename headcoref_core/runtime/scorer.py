"""Run a back end over documents, a bounded number of blocks at a time."""

import time
import zlib
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from itertools import islice
from threading import Lock
from typing import Any

import numpy as np

from ..blocks.inputs import BlockInput, BlockScores, Reading, block_input
from ..blocks.layout import Block, Layout
from ..blocks.subwords import SubwordCutter
from ..clusters.decoding import Pointers, gather_pointers
from ..settings import Settings

BLOCKS_AT_ONCE = 16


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
    """Gives the scores of every block of every layout, in order."""

    config: Settings

    @abstractmethod
    def score(self, layouts: Sequence[Layout], scheme: str | None) -> Iterator[BlockScores]: ...

    def point(self, layouts: Sequence[Layout], scheme: str | None) -> Iterator[Pointers]:
        scores = self.score(layouts, scheme)
        return (gather_pointers(layout, islice(scores, len(layout.blocks)), self.config) for layout in layouts)

    @abstractmethod
    def fingerprint(self) -> str:
        """Changes with the weights and with how they are run."""


class Backend(Scorer):
    """A scorer that runs one network."""

    def __init__(self, config: Settings, tokenizer: Any) -> None:
        self.config = config
        self.cutter = SubwordCutter(tokenizer, config)
        self.stopwatch = Stopwatch()

    @abstractmethod
    def read(self, blocks: Sequence[tuple[Layout, Block]], scheme: int) -> list[tuple[BlockInput, Reading]]:
        """Prepare each block and run the network up to the antecedent pointer."""

    @abstractmethod
    def link(self, blocks: Sequence[tuple[BlockInput, np.ndarray, np.ndarray]]) -> list[np.ndarray]:
        """Run the antecedent pointer on each block's sources and its candidates' targets."""

    def prepare(self, layout: Layout, block: Block, scheme: int) -> BlockInput:
        with self.stopwatch("subwords and pairs"):
            return block_input(layout, block, self.cutter, self.config, scheme)

    def score(self, layouts: Sequence[Layout], scheme: str | None) -> Iterator[BlockScores]:
        pending = ((layout, block) for layout in layouts for block in layout.blocks)
        targets = np.empty((0, 0), np.float32)
        while group := list(islice(pending, BLOCKS_AT_ONCE)):
            read = self.read(group, self.config.scheme_index(scheme))
            jobs = []
            for (layout, block), (inputs, reading) in zip(group, read, strict=True):
                if block.heads.start == 0:
                    targets = np.empty((len(layout.heads), reading.targets.shape[1]), reading.targets.dtype)
                targets[block.heads] = reading.targets
                jobs.append((inputs, reading.sources, targets[block.candidates]))
            for (_, reading), links in zip(read, self.link(jobs), strict=True):
                yield BlockScores(reading.starts, links, reading.ends, reading.traits)
