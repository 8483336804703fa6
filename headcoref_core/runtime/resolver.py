"""The whole way from passages to results."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import tee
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

    def _layouts(self, passages: Sequence[Passage], names: Names) -> Iterator[Layout]:
        analyses = analyse(passages, self.threads, names, self.config)
        for _ in passages:
            with self.stopwatch("analysis"):
                layout = lay_out(next(analyses), self.config)
            yield layout

    def lay_out(self, passages: Sequence[Passage], names: Names = NO_NAMES) -> list[Layout]:
        return list(self._layouts(passages, names))

    def point(self, layouts: Iterable[Layout], scheme: str | None) -> Iterator[Pointers]:
        return self.scorer.point(layouts, scheme)

    def decode(self, layout: Layout, pointers: Pointers, options: Options) -> Result:
        with self.stopwatch("decoding"):
            result = find_result(layout, pointers, self.config, options)
        if options.rewrite:
            edits = Rewriter(layout.analysis, result, self.threads).edits(options.confidence, options.expand)
            result["rewritten"], result["edits"] = apply_edits(layout.analysis.clean.source, edits), edits
        return result

    def _read(self, passages: Sequence[Passage], options: Options) -> Iterator[tuple[Layout, Pointers]]:
        """Stages are lazy, so the network reads some texts while later ones are analysed and earlier ones decoded."""
        # Each text's morphemes [morphemes] and candidate heads [heads], cut into blocks.
        layouts, to_point = tee(self._layouts(passages, options.all_names()))
        # The network's answer for each head: where it starts [heads, offsets], what it links to [heads, candidates].
        return zip(layouts, self.point(to_point, options.scheme), strict=True)

    def __call__(self, passages: Sequence[Passage], options: Options) -> list[Result]:
        """The whole way from text to entities."""
        # Links become named entities in the caller's own offsets, and then edits.
        return [self.decode(layout, pointers, options) for layout, pointers in self._read(passages, options)]

    def for_chunks(self, passages: Sequence[Passage], options: Options) -> list[tuple[Rewriter, dict[int, str]]]:
        """Each text's rewriter, which knows the entities named once and the speakers too, and its nouns' types."""
        options = replace(options, rewrite=False, singletons=True, speakers=self.config.use_speakers)
        return [
            (
                Rewriter(layout.analysis, self.decode(layout, pointers, options), self.threads),
                proper_noun_types(layout, pointers) if self.config.use_types else {},
            )
            for layout, pointers in self._read(passages, options)
        ]
