"""The whole way from passages to results."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ..blocks.layout import Layout, lay_out
from ..clusters.decoding import Pointers
from ..clusters.options import Options
from ..clusters.results import Result, find_result
from ..rewriting.chunks import Chunk, cut_chunks
from ..rewriting.rewriter import Rewriter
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


class Resolver:
    def __init__(self, scorer: Scorer, threads: int | None = None) -> None:
        self.scorer, self.config = scorer, scorer.config
        self.threads = threads or allowed_cores()
        self.stopwatch = Stopwatch()

    def lay_out(self, passages: Sequence[Passage], names: Names = NO_NAMES) -> list[Layout]:
        with self.stopwatch("analysis"):
            return [lay_out(analysis, self.config) for analysis in analyse(passages, self.threads, names, self.config)]

    def point(self, layouts: Sequence[Layout], scheme: str | None) -> Iterator[Pointers]:
        return self.scorer.point(layouts, scheme)

    def decode(self, layout: Layout, pointers: Pointers, options: Options) -> Result:
        with self.stopwatch("decoding"):
            result = find_result(layout, pointers, self.config, options)
        if options.rewrite:
            edits = Rewriter.of_result(layout.analysis, result, options.confidence).edits()
            result["rewritten"], result["edits"] = apply_edits(layout.analysis.clean.source, edits), edits
        return result

    def __call__(self, passages: Sequence[Passage], options: Options) -> list[Result]:
        """The whole way from text to entities."""
        # Each text's morphemes [morphemes] and candidate heads [heads], cut into blocks.
        layouts = self.lay_out(passages, options.all_names())
        # The network's answer for each head: where it starts [heads, offsets], what it links to [heads, candidates].
        pointers = self.point(layouts, options.scheme)
        # Links become named entities in the caller's own offsets, and then edits.
        return [self.decode(*document, options) for document in zip(layouts, pointers, strict=True)]

    def chunks(self, passage: Passage, spans: Sequence[Span], options: Options) -> list[Chunk]:
        [layout] = self.lay_out([passage], options.all_names())
        result = self.decode(layout, next(self.point([layout], options.scheme)), replace(options, rewrite=False))
        return cut_chunks(Rewriter.of_result(layout.analysis, result, options.confidence), spans)
