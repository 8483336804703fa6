"""The whole way from passages to results."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ..blocks.layout import Layout, lay_out
from ..clusters.decoding import Pointers
from ..clusters.entities import proper_noun_types
from ..clusters.options import Options
from ..clusters.results import Result, find_result
from ..rewriting.rewriter import Rewriter
from ..text.analysis import Passage, analyse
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
            edits = Rewriter(layout.analysis, result, self.threads).edits(options.confidence, options.expand)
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

    def for_chunks(self, passages: Sequence[Passage], options: Options) -> Iterator[tuple[Rewriter, dict[int, str]]]:
        """Each text's rewriter, which knows the entities named once and the speakers too, and its nouns' types."""
        layouts = self.lay_out(passages, options.all_names())
        options = replace(options, rewrite=False, singletons=True, speakers=self.config.use_speakers)
        for layout, pointers in zip(layouts, self.point(layouts, options.scheme), strict=True):
            rewriter = Rewriter(layout.analysis, self.decode(layout, pointers, options), self.threads)
            yield rewriter, proper_noun_types(layout, pointers) if self.config.use_types else {}
