"""The whole way from passages to results."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..blocks.layout import Layout, lay_out
from ..clusters.decoding import Pointers, find_scored_clusters
from ..clusters.results import Result, describe
from ..rewriting.chunks import Chunk, cut_chunks
from ..rewriting.rewriter import DEFAULT_CONFIDENCE, Rewriter
from ..text.analysis import Passage, Span, analyse
from ..text.edits import apply_edits
from ..text.names import NO_NAMES, Names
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


@dataclass(frozen=True)
class Options:
    """What a call may choose; `docs/usage.md` explains each."""

    scheme: str | None = None
    threshold: float | None = None
    singletons: bool = False
    names: Names = NO_NAMES
    rewrite: bool = False
    confidence: float = DEFAULT_CONFIDENCE


class Resolver:
    def __init__(self, scorer: Scorer, threads: int | None = None) -> None:
        self.scorer, self.config = scorer, scorer.config
        self.threads = threads or allowed_cores()
        self.stopwatch = Stopwatch()

    def lay_out(self, passages: Sequence[Passage], names: Names = NO_NAMES) -> list[Layout]:
        with self.stopwatch("analysis"):
            return [
                lay_out(analysis, self.config)
                for analysis in analyse(passages, self.threads, names, self.config.language)
            ]

    def point(self, layouts: Sequence[Layout], scheme: str | None) -> Iterator[Pointers]:
        return self.scorer.point(layouts, scheme)

    def decode(self, layout: Layout, pointers: Pointers, options: Options) -> Result:
        with self.stopwatch("decoding"):
            clusters = find_scored_clusters(
                layout, pointers, self.config, options.scheme, options.threshold, options.singletons
            )
            result = describe(layout.analysis, clusters)
        if options.rewrite:
            edits = Rewriter.of_result(layout.analysis, result, options.confidence).edits()
            result["rewritten"], result["edits"] = apply_edits(layout.analysis.clean.source, edits), edits
        return result

    def __call__(self, passages: Sequence[Passage], options: Options) -> list[Result]:
        layouts = self.lay_out(passages, options.names)
        pointers = self.point(layouts, options.scheme)
        return [self.decode(*document, options) for document in zip(layouts, pointers, strict=True)]

    def chunks(self, passage: Passage, spans: Sequence[Span], options: Options) -> list[Chunk]:
        [layout] = self.lay_out([passage], options.names)
        result = self.decode(layout, next(self.point([layout], options.scheme)), replace(options, rewrite=False))
        return cut_chunks(Rewriter.of_result(layout.analysis, result, options.confidence), spans)
