"""The whole way from passages to results."""

import os
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from .analysis import Passage, analyse
from .decoding import Pointers, find_clusters, gather_pointers
from .layout import Layout, lay_out
from .results import Result, describe
from .scorer import Scorer, Stopwatch


def allowed_cores(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """The cores that this process may use, counting its affinity and a container's CPU quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        try:
            quota, period = map(int, " ".join((cgroup / name).read_text() for name in files).split())
        except (OSError, ValueError):
            continue
        if quota > 0:
            cores = min(cores, max(1, round(quota / period)))
    return cores


class Resolver:
    def __init__(self, scorer: Scorer, threads: int | None = None) -> None:
        self.scorer, self.config = scorer, scorer.config
        self.threads = threads or allowed_cores()
        self.stopwatch = Stopwatch()

    def lay_out(self, passages: Sequence[Passage]) -> list[Layout]:
        with self.stopwatch("analysis"):
            return [lay_out(analysis, self.config) for analysis in analyse(passages, self.threads)]

    def point(self, layouts: Sequence[Layout], scheme: str | None) -> Iterator[Pointers]:
        scores = self.scorer.score(layouts, scheme)
        return (gather_pointers(layout, islice(scores, len(layout.blocks)), self.config) for layout in layouts)

    def decode(self, layout: Layout, pointers: Pointers, threshold: float, singletons: bool = False) -> Result:
        with self.stopwatch("decoding"):
            return describe(layout.analysis, find_clusters(layout, pointers, threshold, singletons))

    def __call__(
        self,
        passages: Sequence[Passage],
        scheme: str | None = None,
        threshold: float | None = None,
        singletons: bool = False,
    ) -> list[Result]:
        if threshold is None:
            threshold = self.config.default_threshold(scheme)
        layouts = self.lay_out(passages)
        pointers = self.point(layouts, scheme)
        return [self.decode(*document, threshold, singletons) for document in zip(layouts, pointers, strict=True)]
